// Package golden compares the review output of every example, and of each config in variants/, with
// the one stored here. README.md says how to read what is stored. The goldens show change, not
// correctness: that is for e2e/.
package golden

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the stored outputs")

// storedFirst are the outputs that come before the others, because many are a short diff against them.
var storedFirst = []string{"minimal", "metal", "site"}

func TestGolden(t *testing.T) {
	outputs := reviewAll(t)
	got := store(outputs)
	if *update {
		rewrite(t, got)
	}
	want := readStored(t)
	for _, name := range allNames(want, got) {
		stored, isStored := want[name]
		rendered, isRendered := got[name]
		switch {
		case !isStored:
			t.Errorf("%s is new", name)
		case !isRendered:
			t.Errorf("%s is no longer needed", name)
		case stored != rendered:
			t.Errorf("%s differs (-stored +rendered):\n%s", name, cmp.Diff(stored, rendered))
		}
	}
	if t.Failed() {
		t.Fatal("If the change is intended, run `make golden` and review the diff.")
	}

	// The stored form must lose nothing, or a change could go unnoticed.
	rebuilt, err := rebuild(want, namesOf(outputs))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(outputs, rebuilt); diff != "" {
		t.Errorf("the stored files do not give the outputs back (-rendered +rebuilt):\n%s", diff)
	}
}

// reviewAll renders every config, in the order in which they are stored.
func reviewAll(t *testing.T) []output {
	configs := map[string]string{}
	for _, config := range glob(t, "../examples/*/cluster.yaml") {
		configs[path.Base(path.Dir(config))] = config
	}
	for _, config := range glob(t, "variants/*.yaml") {
		name := strings.TrimSuffix(path.Base(config), ".yaml")
		if other, taken := configs[name]; taken {
			t.Fatalf("%s and %s have the same name", other, config)
		}
		configs[name] = config
	}
	order := slices.Clone(storedFirst)
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if !slices.Contains(storedFirst, name) {
			order = append(order, name)
		}
	}
	var outputs []output
	for _, name := range order {
		outputs = append(outputs, output{Name: name, Files: review(t, configs[name])})
	}
	return outputs
}

// review returns a review output without its two lists of files. They follow from the other files,
// and would repeat each change, so they are checked here and not stored.
func review(t *testing.T, config string) map[string]string {
	t.Helper()
	out := t.TempDir()
	run(t, "--config", config, "--out", out, "--review")
	files := read(t, out)

	journal := files[".render-journal"]
	delete(files, ".render-journal")
	if diff := cmp.Diff(journalOf(t, files), journal); diff != "" {
		t.Errorf("%s: .render-journal is not the list of files (-want +got):\n%s", config, diff)
	}
	sums := files["SHA256SUMS"]
	delete(files, "SHA256SUMS")
	if diff := cmp.Diff(sumsOf(files), sums); diff != "" {
		t.Errorf("%s: SHA256SUMS is not that of the files (-want +got):\n%s", config, diff)
	}
	return files
}

func journalOf(t *testing.T, files map[string]string) string {
	listed := slices.DeleteFunc(allNames(files), func(name string) bool { return name == "inventory.json" })
	text, err := json.MarshalIndent(struct {
		Format    int      `json:"format"`
		Review    bool     `json:"review"`
		Files     []string `json:"files"`
		Inventory bool     `json:"inventory"`
	}{Format: 1, Review: true, Files: listed, Inventory: true}, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text) + "\n"
}

func sumsOf(files map[string]string) string {
	var sums strings.Builder
	for _, name := range allNames(files) {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(files[name])), name)
	}
	return sums.String()
}

func readStored(t *testing.T) map[string]string {
	t.Helper()
	stored := map[string]string{}
	for _, dir := range []string{filesDir, diffsDir} {
		for name, text := range read(t, dir) {
			stored[path.Join(dir, name)] = text
		}
	}
	return stored
}

func rewrite(t *testing.T, stored map[string]string) {
	t.Helper()
	for _, dir := range []string{filesDir, diffsDir} {
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
	}
	write(t, ".", stored)
}

func namesOf(outputs []output) []string {
	var names []string
	for _, o := range outputs {
		names = append(names, o.Name)
	}
	return names
}

// allNames returns the names that are in any of the sets, sorted.
func allNames(sets ...map[string]string) []string {
	var names []string
	for _, set := range sets {
		names = slices.AppendSeq(names, maps.Keys(set))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
