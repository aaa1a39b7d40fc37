// Package settings holds the contents of another program's config file, such as the kubelet's, and merges
// layers of them. A merge never changes its inputs.
package settings

import (
	"encoding/json"
	"maps"
)

// Values are keys of another program's config file, each with its value as JSON.
type Values map[string]json.RawMessage

// With returns s with top laid over it. Mappings merge by key, and all else is replaced.
// A nil top inherits everything, and an empty one clears it.
func (s Values) With(top Values) Values {
	if top == nil {
		return s
	}
	if len(top) == 0 || len(s) == 0 {
		return top
	}
	merged := maps.Clone(s)
	for key, value := range top {
		below, isTable := Table(s[key])
		above, alsoTable := Table(value)
		if isTable && alsoTable {
			value, _ = json.Marshal(below.With(above)) // both were just parsed
		}
		merged[key] = value
	}
	return merged
}

// Text returns a setting that is text, and "" for any other.
func (s Values) Text(key string) string {
	var text string
	_ = json.Unmarshal(s[key], &text) // leaves text empty if it fails
	return text
}

// Table returns a setting's own keys, if it is a mapping.
func Table(value json.RawMessage) (Values, bool) {
	var table Values
	err := json.Unmarshal(value, &table)
	return table, err == nil
}
