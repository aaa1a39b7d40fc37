package e2e

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/e2e/tools"
)

// mutation is a random change to one program, in a form that suits both a config and the program itself.
type mutation struct {
	Program  string
	Flags    []string                   `json:",omitempty"`
	Settings map[string]json.RawMessage `json:",omitempty"`
	// File is the text of the file at filePath.
	File string `json:",omitempty"`
}

func (m mutation) String() string { return string(toJSON(m)) }

func (m mutation) filePath() string { return "/etc/kubernetes/pki/" + m.Program + "/user.yaml" }

func toJSON[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// config returns a whole one.
func (m mutation) config() string {
	args := "{extraArgs: " + string(toJSON(m.Flags)) + "}\n"
	files := ""
	if m.File != "" {
		files = "  files: [{path: " + m.filePath() + ", contents: " + string(toJSON(m.File)) + "}]\n"
	}
	kubelet := map[string]json.RawMessage{"extraArgs": toJSON(m.Flags)}
	maps.Copy(kubelet, m.Settings)
	return validHead + files + map[string]string{
		"etcd":                    "etcd: " + args,
		"kube-apiserver":          "  apiServer: " + args,
		"kube-controller-manager": "  controllerManager: " + args,
		"kube-scheduler":          "  scheduler: " + args,
		"kubelet":                 "pools: [{name: workers, kubelet: " + string(toJSON(kubelet)) + "}]\n",
		"kube-proxy":              "network: {kubeProxySettings: " + string(toJSON(m.Settings)) + "}\n",
	}[m.Program]
}

// vocabulary is testdata/mutations.yaml.
type vocabulary struct {
	Values   map[string][]string
	Leaves   []json.RawMessage
	Programs map[string]struct {
		Count    int
		Flags    map[string][]string
		Settings map[string][]json.RawMessage
		Files    []struct {
			Flag string
			With []string
			Text json.RawMessage
		}
	}
}

type mutator struct {
	*rand.Rand
	vocabulary
}

func pick[T any](m mutator, items []T) T { return items[m.IntN(len(items))] }

func pickKey[T any](m mutator, table map[string]T) string {
	return pick(m, slices.Sorted(maps.Keys(table)))
}

// mutations returns the same for the same seed. No two are alike.
func mutations(t *testing.T, seed uint64) []mutation {
	text, err := os.ReadFile("testdata/mutations.yaml")
	tools.Check(t, err)
	m := mutator{Rand: rand.New(rand.NewPCG(seed, 0))}
	tools.Check(t, yaml.UnmarshalStrict(text, &m.vocabulary))
	var all []mutation
	seen := map[string]bool{}
	for _, program := range slices.Sorted(maps.Keys(m.Programs)) {
		typed := m.typedFlags(t, program)
		for end := len(all) + m.Programs[program].Count; len(all) < end; {
			if next := m.mutate(program, typed); !seen[next.String()] {
				seen[next.String()] = true
				all = append(all, next)
			}
		}
	}
	return all
}

// typedFlags returns values for each flag of a control-plane program whose type says what they may be.
func (m mutator) typedFlags(t *testing.T, program string) map[string][]string {
	if program == "kubelet" || program == "kube-proxy" { // many of theirs depend on the machine
		return nil
	}
	table, err := os.ReadFile("../manifests/options/" + program + ".tsv")
	tools.Check(t, err)
	flags := map[string][]string{}
	for line := range strings.Lines(string(table)) {
		row := strings.Split(line, "\t")
		isFlag := row[0] == "flag" && strings.Contains(row[3], "1.34")
		if isFlag && m.Values[row[2]] != nil {
			flags[strings.TrimPrefix(row[1], "--")] = m.Values[row[2]]
		}
	}
	return flags
}

func (m mutator) mutate(program string, typed map[string][]string) mutation {
	words := m.Programs[program]
	result := mutation{Program: program, Flags: []string{}}
	if len(words.Files) > 0 && m.IntN(5) < 2 {
		file := pick(m, words.Files)
		result.File = string(m.edit(file.Text))
		result.Flags = append([]string{"--" + file.Flag + "=" + result.filePath()}, file.With...)
		return result
	}
	flags := map[string]string{}
	for range 1 + m.IntN(2) {
		table := words.Flags
		if len(typed) > 0 && m.IntN(3) == 0 {
			table = typed
		}
		if len(table) > 0 && (words.Settings == nil || m.IntN(3) == 0) {
			name := pickKey(m, table)
			flags[name] = pick(m, table[name])
			continue
		}
		if result.Settings == nil {
			result.Settings = map[string]json.RawMessage{}
		}
		name := pickKey(m, words.Settings)
		result.Settings[name] = pick(m, words.Settings[name])
	}
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		result.Flags = append(result.Flags, "--"+name+"="+flags[name])
	}
	return result
}

// edit changes one place in a document: it drops or misspells a key, repeats an item, or replaces a value.
func (m mutator) edit(value json.RawMessage) json.RawMessage {
	var table map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case json.Unmarshal(value, &table) == nil && len(table) > 0:
		key := pickKey(m, table)
		if key == "apiVersion" || key == "kind" { // once is chance enough
			key = pickKey(m, table)
		}
		switch m.IntN(10) {
		case 0, 1:
			delete(table, key)
		case 2:
			table[key+"x"] = table[key]
			delete(table, key)
		default:
			table[key] = m.edit(table[key])
		}
		return toJSON(table)
	case json.Unmarshal(value, &list) == nil && len(list) > 0:
		i := m.IntN(len(list))
		if m.IntN(5) == 0 {
			return toJSON(append(list, list[i]))
		}
		list[i] = m.edit(list[i])
		return toJSON(list)
	}
	return pick(m, m.Leaves)
}
