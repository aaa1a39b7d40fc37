package platform

import (
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"
)

// Tags are a cloud's labels on a machine and its disks.
type Tags map[string]string

// with merges by key, except that an empty top clears the tags of the layers below.
func (t Tags) with(top Tags) Tags {
	if len(top) == 0 {
		return top
	}
	return t.merge(top)
}

// merge lays top over t. Keys match in any letter case, since Azure and IAM take two such keys for one.
func (t Tags) merge(top Tags) Tags {
	replaced := map[string]bool{}
	for key := range top {
		replaced[strings.ToLower(key)] = true
	}
	merged := Tags{}
	maps.Copy(merged, t)
	maps.DeleteFunc(merged, func(key, _ string) bool { return replaced[strings.ToLower(key)] })
	maps.Copy(merged, top)
	return merged
}

// tagRules are a cloud's limits.
type tagRules struct {
	// added is how many tags the provider adds to a machine by itself.
	added int
	// maxKey is the length of the longest key, in characters.
	maxKey int
	// problem returns what else is wrong with a tag, or "".
	problem func(key, value string) string
}

const (
	maxTags     = 50
	maxTagValue = 256
)

func (rules tagRules) check(m Machine, tags Tags) {
	first := map[string]string{}
	for _, key := range sortedKeys(tags) {
		value := tags[key]
		other, twice := first[strings.ToLower(key)]
		first[strings.ToLower(key)] = key
		problem := rules.problem(key, value)
		switch {
		case twice:
			problem = fmt.Sprintf("%s and %s differ only in letter case, and would count as one tag; keep one",
				other, key)
		case key == "" || utf8.RuneCountInString(key) > rules.maxKey:
			problem = fmt.Sprintf("a tag's key has 1 to %d characters", rules.maxKey)
		case utf8.RuneCountInString(value) > maxTagValue:
			problem = fmt.Sprintf("a tag's value has at most %d characters", maxTagValue)
		}
		if problem != "" && !m.Layers[0].Full() {
			m.at("tags", key).Errorf("%s", problem)
		}
	}
	if capacity := maxTags - rules.added; len(tags) > capacity {
		m.at("tags").Errorf("a machine would get %d tags; it holds %d, and the provider adds %d, which leaves %d",
			len(tags), maxTags, rules.added, capacity)
	}
}
