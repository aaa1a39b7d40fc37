package golden

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// renamedByFixes has, for a name that a release gave, the one that a fix gives instead. Each entry replaces a pool's
// machines at the upgrade, so the page on moving from that release has to list that fix.
var renamedByFixes = map[string]string{}

func nameAfterFixes(name string) string {
	if fixed, isRenamed := renamedByFixes[name]; isRenamed {
		return fixed
	}
	return name
}

// frozenRender is one run of 0.1.0: a line of frozen/pools/names.txt, less the name.
type frozenRender struct{ config, kubernetes, kind string }

func TestTheFirstReleasesPoolsKeepTheirTemplateNames(t *testing.T) {
	beside := read(t, "frozen/pools")
	want := map[frozenRender][]string{}
	for line := range strings.Lines(beside["names.txt"]) {
		var r frozenRender
		var name string
		if _, err := fmt.Sscan(line, &r.config, &r.kubernetes, &r.kind, &name); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		want[r] = append(want[r], nameAfterFixes(name))
	}
	if len(want) == 0 {
		t.Fatal("names.txt is empty")
	}
	inputs, roots := frozenInputs(t)
	inFrozenTime(t, 0, func(t *testing.T) {
		for r, names := range want {
			dir := t.TempDir()
			write(t, dir, inputs)
			write(t, dir, beside)
			write(t, dir+"/secrets", roots)
			if diff := cmp.Diff(names, r.templateNames(t, dir)); diff != "" {
				t.Errorf("%v: an upgrade would replace these pools' machines (-0.1.0 +now):\n%s", r, diff)
			}
		}
	})
}

// frozenInputs returns the archive's configs with the files that they name, and the roots of its secrets.
func frozenInputs(t *testing.T) (inputs, roots map[string]string) {
	inputs = map[string]string{}
	roots = map[string]string{}
	for name, text := range frozen(t) {
		isOutput := strings.HasPrefix(name, "site/assets/") || strings.HasPrefix(name, "site/review/")
		if root, isRoot := strings.CutPrefix(name, "site/assets/secrets/roots/"); isRoot {
			roots["roots/"+root] = text
		} else if !isOutput {
			inputs[name] = text
		}
	}
	return inputs, roots
}

func (r frozenRender) templateNames(t *testing.T, dir string) []string {
	if r.kubernetes != "as-written" {
		version := regexp.MustCompile(`(?m)^kubernetes: .*`)
		config := version.ReplaceAllString(read(t, dir)[r.config], fmt.Sprintf("kubernetes: %q", r.kubernetes))
		write(t, dir, map[string]string{r.config: config})
	}
	kind := map[string]string{"real": "--secrets=" + dir + "/secrets", "review": "--review"}[r.kind]
	run(t, "--config", path.Join(dir, r.config), "--out", dir+"/out", kind)
	return templateNames(t, dir+"/out")
}

// templateNames returns the names of an output's machine templates, sorted.
func templateNames(t *testing.T, out string) []string {
	var names []string
	for _, text := range read(t, out+"/pools") {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
		}
		if err := yaml.Unmarshal([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(object.Kind, "MachineTemplate") {
			names = append(names, object.Metadata.Name)
		}
	}
	slices.Sort(names)
	return names
}
