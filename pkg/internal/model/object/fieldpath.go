package object

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// otherNames has the fields that the API server names after its internal types, and where a manifest has them.
var otherNames = map[string]string{
	"additionalPrinterColumns": "versions[0].additionalPrinterColumns",
	"annotations":              "metadata.annotations",
	"clusterIPs":               "clusterIP",
	"labels":                   "metadata.labels",
	"subresources":             "versions[0].subresources",
	"validation":               "versions[0].schema",
}

// resolve reads a field's name, such as spec.ports[0].name, data[key] or .spec.ports[port=53].name. It goes by the
// value, since a key may hold dots. The path ends with the first step that the value lacks.
func resolve(value any, field string) Path {
	var path Path
	if inData, isData := strings.CutPrefix(field, "data["); isData {
		key := strings.TrimSuffix(inData, "]")
		for _, holder := range []string{"stringData", "binaryData"} {
			if ValueAt(value, holder, key) != nil {
				return Path{{holder, -1}, {key, -1}}
			}
		}
	}
	for field != "" {
		field = strings.TrimPrefix(field, ".")
		switch within := value.(type) {
		case map[string]any:
			key, rest := cutKey(within, field)
			child, exists := within[key]
			if other, hasOther := otherNames[key]; !exists && hasOther {
				field = other + rest
				continue
			}
			path = append(path, step{key, -1})
			if !exists {
				return path
			}
			value, field = child, rest
		case []any:
			index, rest := cutIndex(within, field)
			if index < 0 {
				return path
			}
			path = append(path, step{index: index})
			value, field = within[index], rest
		default:
			return path
		}
	}
	return path
}

// findText returns the first field that holds a text, or nil.
func findText(value any, text string) Path {
	below := func(s step, child any) Path {
		if child == text {
			return Path{s}
		}
		if rest := findText(child, text); rest != nil {
			return append(Path{s}, rest...)
		}
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if path := below(step{key, -1}, value[key]); path != nil {
				return path
			}
		}
	case []any:
		for i, item := range value {
			if path := below(step{index: i}, item); path != nil {
				return path
			}
		}
	}
	return nil
}

// cutKey takes the longest start of a field's name that is a key of the mapping, or else its first word.
func cutKey(mapping map[string]any, field string) (key, rest string) {
	if inside, isBracketed := strings.CutPrefix(field, "["); isBracketed {
		key, rest, _ = strings.Cut(inside, "]")
		return key, rest
	}
	end := len(field)
	for {
		_, exists := mapping[field[:end]]
		shorter := strings.LastIndexAny(field[:end], ".[")
		if exists || shorter < 0 {
			return field[:end], field[end:]
		}
		end = shorter
	}
}

// cutIndex takes [2] or [name="a",port=53] off a field's name. The index is -1 if the list has no such item.
func cutIndex(items []any, field string) (index int, rest string) {
	inside, rest, _ := strings.Cut(strings.TrimPrefix(field, "["), "]")
	if index, err := strconv.Atoi(inside); err == nil && index < len(items) {
		return index, rest
	}
	hasKeys := func(item any) bool {
		matches := 0
		for pair := range strings.SplitSeq(inside, ",") {
			key, wanted, _ := strings.Cut(pair, "=")
			value := ValueAt(item, key)
			if key == "" { // an item of a set is its own key
				value = item
			}
			switch {
			case value == nil: // the server has filled in a default
			case fmt.Sprint(value) == strings.Trim(wanted, `"`):
				matches++
			default:
				return false
			}
		}
		return matches > 0
	}
	for i, item := range slices.Backward(items) { // of two with one key, the later is the mistake
		if hasKeys(item) {
			return i, rest
		}
	}
	return -1, rest
}
