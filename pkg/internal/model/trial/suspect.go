package trial

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// Suspect is an argument, or else the setting at Keys in a YAML file.
type Suspect struct {
	Arg  string
	File string
	Keys []string
	// Value is the setting's, as JSON.
	Value json.RawMessage `json:",omitempty"`
}

// Flag returns its argument as a flag, which is empty for a setting.
func (s Suspect) Flag() cmdline.Flag { return cmdline.Flag(s.Arg) }

// Without returns the program as it would be if the user had not written a suspect.
func (p Program) Without(s Suspect) (Program, error) {
	if s.Arg != "" {
		isSuspect := func(arg string) bool { return arg == s.Arg }
		p.Args = slices.DeleteFunc(slices.Clone(p.Args), isSuspect)
		p.StandaloneArgs = slices.DeleteFunc(slices.Clone(p.StandaloneArgs), isSuspect)
		return p, nil
	}
	text, err := yaml.YAMLToJSON(p.Files[s.File])
	if err != nil {
		return p, err
	}
	p.Files = maps.Clone(p.Files)
	p.Files[s.File], err = withoutSetting(text, s.Keys)
	return p, err
}

func withoutSetting(value json.RawMessage, keys []string) (json.RawMessage, error) {
	table, _ := settings.Table(value)
	below, found := table[keys[0]]
	if !found {
		return value, nil
	}
	delete(table, keys[0])
	if len(keys) > 1 {
		rest, err := withoutSetting(below, keys[1:])
		if err != nil {
			return nil, err
		}
		table[keys[0]] = rest
	}
	return json.Marshal(table)
}

// Likeliest returns the indexes of the suspects, with those first that a message says most about. The first named
// of them are mentioned in it at all.
func Likeliest(suspects []Suspect, message string) (order []int, named int) {
	said := wordsOf(message)
	scores := make([]int, len(suspects))
	for i, s := range suspects {
		order = append(order, i)
		scores[i] = s.score(said)
		if scores[i] > 0 {
			named++
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order, named
}

// A name counts for more than any number of values, which may be as common as "true".
const nameScore, valueScore = 2, 1

func (s Suspect) score(said []string) int {
	names := []string{s.Flag().Name()}
	value := s.Flag().Value()
	if s.Arg == "" {
		names = s.Keys
		value = string(s.Value)
	}
	if path.IsAbs(value) { // its directories are those of many files
		value = path.Base(value)
	}
	isSaid := func(word string) bool { return slices.Contains(said, word) }
	score := 0
	for _, name := range names {
		if isSaid(fold(name)) {
			score += nameScore
		}
	}
	if slices.ContainsFunc(wordsOf(value), isSaid) {
		score += valueScore
	}
	return score
}

var word = regexp.MustCompile(`\w[\w-]*`)

func wordsOf(text string) []string {
	words := word.FindAllString(text, -1)
	for i, w := range words {
		words[i] = fold(w)
	}
	return words
}

// fold makes one word of max-pods, maxPods and MaxPods, as the programs use all three for one setting.
func fold(word string) string { return strings.ToLower(strings.ReplaceAll(word, "-", "")) }
