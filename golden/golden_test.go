// Package golden holds the renderer to its expected output. Some examples have a whole
// review output in trees/. The others, and each config in variants/, have their diff against
// the minimal one in diffs/. They show change, not correctness: that is for e2e/.
package golden

import (
	"flag"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the expected files")

// expectedFolders hold nothing but what this test writes.
var expectedFolders = []string{"trees", "diffs"}

var wholeTrees = []string{"minimal", "metal", "dual-stack", "site"}

func TestGolden(t *testing.T) {
	got := map[string]string{}
	base := review(t, "../examples/minimal/cluster.yaml")
	for _, config := range glob(t, "../examples/*/cluster.yaml") {
		example := path.Base(path.Dir(config))
		if !slices.Contains(wholeTrees, example) {
			got["diffs/"+example+".diff"] = unified(t, base, review(t, config))
			continue
		}
		for name, text := range review(t, config) {
			got[path.Join("trees", example, name)] = text
		}
	}
	for _, config := range glob(t, "variants/*.yaml") {
		got["diffs/"+strings.TrimSuffix(path.Base(config), ".yaml")+".diff"] = unified(t, base, review(t, config))
	}
	if *update {
		rewrite(t, got)
	}

	want := map[string]string{}
	for _, folder := range expectedFolders {
		for name, text := range read(t, folder) {
			want[path.Join(folder, name)] = text
		}
	}
	for _, name := range names(want, got) {
		expected, wasExpected := want[name]
		rendered, wasRendered := got[name]
		switch diff := cmp.Diff(expected, rendered); {
		case !wasExpected:
			t.Errorf("%s is new", name)
		case !wasRendered:
			t.Errorf("%s is no longer rendered", name)
		case diff != "":
			t.Errorf("%s differs (-expected +rendered):\n%s", name, diff)
		}
	}
	if t.Failed() {
		t.Log("If the change is intended, run `make golden` and review the diff.")
	}
}

// review returns a review output without its two lists of files, which would only repeat each change.
func review(t *testing.T, config string) map[string]string {
	t.Helper()
	out := t.TempDir()
	run(t, "--config", config, "--out", out, "--review")
	tree := read(t, out)
	delete(tree, "SHA256SUMS")
	delete(tree, ".render-journal")
	return tree
}

func unified(t *testing.T, before, after map[string]string) string {
	t.Helper()
	var b strings.Builder
	for _, name := range names(before, after) {
		if _, kept := after[name]; !kept {
			b.WriteString("removed " + name + "\n")
			continue
		}
		diff, err := udiff.ToUnified(name, name, before[name], udiff.Lines(before[name], after[name]), 1)
		if err != nil {
			t.Fatal(err)
		}
		b.WriteString(diff)
	}
	return b.String()
}

func names(a, b map[string]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func rewrite(t *testing.T, files map[string]string) {
	t.Helper()
	for _, folder := range expectedFolders {
		if err := os.RemoveAll(folder); err != nil {
			t.Fatal(err)
		}
	}
	write(t, ".", files)
}
