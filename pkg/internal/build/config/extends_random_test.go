package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// settable has keys that do not depend on each other, each with values that it may have. A step such as
// pools:name=a is an item of a list. A path to a file stands for the file beside the config that holds it.
var settable = []struct {
	key    string
	values []any
}{
	{"network mtu", []any{1300, 1400}},
	{"network policy", []any{true, false}},
	{"pki adminGeneration", []any{0, 3}},
	{"api extraSANs", []any{"a.test", []any{"b.test", "c.test"}, []any{}}},
	{"controlPlane featureGates WatchList", []any{true, false}},
	{"machineDefaults labels a", []any{"no", "1.40", "", "null"}},
	{"machineDefaults labels b", []any{"x", "y"}},
	{"machineDefaults kubelet maxPods", []any{50, 60}},
	{"machineDefaults containerd a b", []any{1, "1", []any{"x"}}},
	{"machineDefaults containerd a c", []any{true, "two\n lines\n"}},
	{"pools:name=a arch", []any{"amd64", "arm64"}},
	{"pools:name=a labels a", []any{"x", "y"}},
	{"pools:name=a files:path=/a mode", []any{"0600", "0755"}},
	{"pools:name=a files:path=/a contents", []any{"text", beside(fileKey), beside(secretFileKey)}},
	{"pools:name=b nodes", []any{map[string]any{"name": "w1"}, []any{map[string]any{"name": "w2", "os": "ubuntu"}}}},
	{"pools:name=b taints", []any{"a:NoSchedule", []any{}}},
	{"pools:name=b units:name=a.timer enabled", []any{true, false}},
	{"pools:name=b units:name=a.timer dropins:name=a.conf contents", []any{"[Unit]\n", "[Timer]\n"}},
}

// beside is a value from the file "text" in a config's own directory.
type beside string

// document is a config that a test builds.
type document map[string]any

// reach returns the mapping that holds a key, making what is missing on the way, and the key's last step.
func (d document) reach(key string) (document, string) {
	step, rest, more := strings.Cut(key, " ")
	if !more {
		return d, step
	}
	name, item, isList := strings.Cut(step, ":")
	if !isList {
		if d[name] == nil {
			d[name] = document{}
		}
		return d[name].(document).reach(rest)
	}
	field, value, _ := strings.Cut(item, "=")
	items, _ := d[name].([]document)
	if i := slices.IndexFunc(items, func(d document) bool { return d[field] == value }); i >= 0 {
		return items[i].reach(rest)
	}
	added := document{field: value}
	d[name] = append(items, added)
	return added.reach(rest)
}

func (d document) set(key string, value any, dir string) {
	if kind, isFile := value.(beside); isFile {
		value = map[string]any{string(kind): filepath.Join(dir, "text")}
	}
	parent, last := d.reach(key)
	parent[last] = value
}

// save returns a document in one of the forms in which people keep a config.
func (d document) save(t *testing.T, random *rand.Rand) string {
	text, err := json.MarshalIndent(d, "", " ")
	succeed(t, err)
	if random.IntN(3) > 0 {
		text, err = yaml.JSONToYAML(text)
		succeed(t, err)
	}
	saved := strings.Repeat("\n", random.IntN(9)) + string(text)
	if random.IntN(3) == 0 {
		return "\ufeff" + strings.ReplaceAll(saved, "\n", "\r\n")
	}
	return saved
}

// scattered is one config spread over several files, the lowest first.
type scattered struct {
	names []string
	parts []document
	whole document
}

// scatter gives each key to some of the files. The last of those decides, and may take the key back.
func scatter(t *testing.T, random *rand.Rand) scattered {
	s := scattered{whole: document{}}
	for i := range 2 + random.IntN(4) {
		dir := []string{".", "a", "a/b", "c"}[random.IntN(4)]
		part := document{}
		var bases []string
		for below, name := range s.names {
			if below == i-1 || random.IntN(2) == 0 { // all but the nearest make diamonds
				path, err := filepath.Rel(dir, name)
				succeed(t, err)
				bases = append(bases, path)
			}
		}
		random.Shuffle(len(bases), func(a, b int) { bases[a], bases[b] = bases[b], bases[a] })
		part[extendsKey] = bases
		s.names = append(s.names, filepath.Join(dir, fmt.Sprint(i, ".yaml")))
		s.parts = append(s.parts, part)
	}
	for key, value := range map[string]any{
		"apiVersion": apiVersion, "kind": kind, "name": "demo", "kubernetes": "1.34",
		"controlPlane nodes": map[string]any{"name": "m0", "address": "192.0.2.10"},
	} {
		s.parts[len(key)%len(s.parts)].set(key, value, ".")
		s.whole.set(key, value, ".")
	}
	for _, choice := range settable {
		s.scatterKey(random, choice.key, choice.values)
	}
	return s
}

func (s scattered) scatterKey(random *rand.Rand, key string, values []any) {
	var last any
	lastDir := ""
	for i, part := range s.parts {
		if random.IntN(2) == 0 {
			continue
		}
		mayTakeBack := last != nil && !strings.Contains(key, "dropins") // a drop-in is replaced whole
		last = values[random.IntN(len(values))]
		lastDir = filepath.Dir(s.names[i])
		if mayTakeBack && random.IntN(3) == 0 {
			last = nil
		}
		part.set(key, last, ".")
	}
	if last != nil {
		s.whole.set(key, last, lastDir)
	} else if item := strings.LastIndex(key, "="); lastDir != "" && item >= 0 { // the list's item stays
		s.whole.reach(key[:item+strings.Index(key[item:], " ")] + " any")
	}
}

func (s scattered) save(t *testing.T, random *rand.Rand) repository {
	files := repository{"whole.yaml": s.whole.save(t, random)}
	for i, name := range s.names {
		files[name] = s.parts[i].save(t, random)
		files[filepath.Join(filepath.Dir(name), "text")] = "in " + filepath.Dir(name)
	}
	return files
}

func forEachSeed(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func TestAConfigMeansTheSameHoweverItIsScattered(t *testing.T) {
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		s := scatter(t, random)
		s.save(t, random).enter(t)
		wantSame(t, s.names[len(s.names)-1], "whole.yaml")
	})
}

func TestAMistakeIsFoundInWhicheverFileHasIt(t *testing.T) {
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		s := scatter(t, random)
		guilty := random.IntN(len(s.parts))
		places := []string{"machineDefaults os", "pools:name=b os", "pools:name=a files:path=/a WRONG", "name2WRONG"}
		s.parts[guilty].set(places[random.IntN(len(places))], "WRONG", ".")
		files := s.save(t, random)
		files.enter(t)

		_, err := loadFile(t, s.names[len(s.names)-1])
		found, _ := diag.As(err)
		found = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Warning })
		before, _, _ := strings.Cut(files[s.names[guilty]], "WRONG")
		line := 1 + strings.Count(before, "\n")
		if len(found) != 1 || found[0].File != s.names[guilty] || found[0].Line != line {
			t.Fatalf("want one error at %s:%d, got:\n%v", s.names[guilty], line, err)
		}
		if _, excerpt, _ := strings.Cut(found.Error(), fmt.Sprint(line, " | ")); !strings.Contains(excerpt, "WRONG") {
			t.Errorf("the excerpt is of another line:\n%v", found)
		}
	})
}

func TestFilesAndUnitsMergeAsMachineSettingsDo(t *testing.T) {
	keys := map[string][2]any{
		"files:path=/N mode":                              {"0600", "0755"},
		"files:path=/N owner":                             {"1", "2:2"},
		"files:path=/N contents":                          {"", "text"},
		"units:name=N.timer enabled":                      {true, false},
		"units:name=N.timer contents":                     {"", "[Timer]"},
		"units:name=a.timer dropins:name=N.conf contents": {"", "[Unit]"},
	}
	forEachSeed(t, func(t *testing.T, random *rand.Rand) {
		files := repository{"base": base, "top": "extends: [base, 0, 1, 2]"}
		var layers []Machine
		for i := range 3 {
			settings := document{"os": "flatcar"}
			for range random.IntN(8) {
				key := slices.Sorted(maps.Keys(keys))[random.IntN(len(keys))]
				name := []string{"a", "b"}[random.IntN(2)]
				settings.set(strings.Replace(key, "N", name, 1), keys[key][random.IntN(2)], ".")
			}
			if random.IntN(5) == 0 {
				settings[[]string{"files", "units"}[random.IntN(2)]] = []any{}
			}
			files[fmt.Sprint(i)] = document{"machineDefaults": settings}.save(t, random)
			alone, err := Load("alone", []byte(base+"machineDefaults: "+string(toJSON(settings))), Files{})
			succeed(t, err)
			layers = append(layers, alone.MachineDefaults)
		}
		files.enter(t)
		c, err := loadFile(t, "top")
		succeed(t, err)
		want := string(toJSON(Layered(layers...)))
		if diff := cmp.Diff(want, string(toJSON(Layered(c.MachineDefaults)))); diff != "" {
			t.Errorf("-as layers +as bases:\n%s", diff)
		}
	})
}
