package golden

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// entryPattern matches an entry of a diff: its verb, its path, its source if it has one, and its hunks.
var entryPattern = regexp.MustCompile(`(?m)^(==|new|copied|changed|removed) (\S+)(?: from (\S+))?\n((?:[-+ @].*\n)*)`)

// rebuild is the inverse of store. It takes the outputs' names in the order in which they were stored.
func rebuild(stored map[string]string, names []string) ([]output, error) {
	parts := map[string]map[string]string{} // by directory
	texts := map[string]string{}            // by full path, for each file that has an entry
	var outputs []output
	for _, outputName := range names {
		var dirs []string
		var dir string
		for _, entry := range entryPattern.FindAllStringSubmatch(stored[diffPath(outputName)], -1) {
			verb := entry[1]
			name := entry[2]
			source := entry[3]
			var text string
			switch verb {
			case "==":
				dir = name
				dirs = append(dirs, dir)
				parts[dir] = map[string]string{}
				maps.Copy(parts[dir], parts[source])
				continue
			case "removed":
				delete(parts[dir], name)
				continue
			case "new":
				text = stored[path.Join(filesDir, dir, name)]
			case "copied":
				text = texts[source]
			case "changed":
				before := parts[dir][name]
				if source != "" {
					before = texts[source]
				}
				after, err := applyHunks(before, entry[4])
				if err != nil {
					return nil, fmt.Errorf("%s/%s: %w", dir, name, err)
				}
				text = after
			}
			parts[dir][name] = text
			texts[path.Join(dir, name)] = text
		}
		files := map[string]string{}
		for _, dir := range dirs {
			for name, text := range parts[dir] {
				files[strings.TrimPrefix(path.Join(dir, name), outputName+"/")] = text
			}
		}
		outputs = append(outputs, output{Name: outputName, Files: files})
	}
	return outputs, nil
}

// The texts have few distinct lines, so that they repeat, and some are empty or lack the last newline.
func TestAnyOutputsAreRebuiltFromWhatIsStored(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a\n", "a\n", "b\n", "  c\n", "\n", "-d\n", "@@\n", "new e\n", "f"}
	names := []string{"x", "pools/p.yaml", "pools/q.yaml", "machines/m/x", "machines/m/y", "machines/n/x"}
	for range 300 {
		var outputs []output
		for _, outputName := range []string{"one", "two", "three"} {
			files := map[string]string{}
			for _, name := range names {
				if random.IntN(4) == 0 {
					continue
				}
				files[name] = ""
				for range random.IntN(9) {
					files[name] += pieces[random.IntN(len(pieces))]
				}
			}
			outputs = append(outputs, output{Name: outputName, Files: files})
		}
		rebuilt, err := rebuild(store(outputs), namesOf(outputs))
		if err != nil {
			t.Fatalf("%v, for %q", err, outputs)
		}
		if diff := cmp.Diff(outputs, rebuilt); diff != "" {
			t.Fatal(diff)
		}
	}
}
