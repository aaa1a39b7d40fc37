package cmdline

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
)

// Line is the flags of one command line, in order.
type Line []Flag

// Parse returns the flags among the words of a command. A value that is a word of its own is joined to its flag.
func Parse(words []string) Line {
	var line Line
	for i, word := range words {
		if !strings.HasPrefix(word, "--") {
			continue
		}
		awaitsValue := !strings.Contains(word, "=") && i+1 < len(words)
		if awaitsValue && isValue(words[i+1]) {
			word += "=" + words[i+1]
		}
		line = append(line, Flag(word))
	}
	return line
}

func isValue(word string) bool { return word == "-" || !strings.HasPrefix(word, "-") }

// All returns each flag that has one of the names.
func (l Line) All(names ...string) Line {
	return slices.DeleteFunc(slices.Clone(l), func(f Flag) bool { return !slices.Contains(names, f.Name()) })
}

// Last returns the flag that counts if the program takes one value, or "".
func (l Line) Last(name string) Flag {
	for _, flag := range slices.Backward(l) {
		if flag.Name() == name {
			return flag
		}
	}
	return ""
}

// Has reports whether the flag is given, with any value.
func (l Line) Has(name string) bool { return l.Last(name) != "" }

// Value returns the last value of a flag, or "".
func (l Line) Value(name string) string { return l.Last(name).Value() }

// Items returns the items of a list flag. Kubernetes adds up those of a flag that is repeated.
func (l Line) Items(name string) []string {
	var items []string
	for _, flag := range l.All(name) {
		items = append(items, flag.Items()...)
	}
	return items
}

// Listing returns the last flag of a name that has the item, or "".
func (l Line) Listing(name, item string) Flag {
	for _, flag := range slices.Backward(l.All(name)) {
		if slices.Contains(flag.Items(), item) {
			return flag
		}
	}
	return ""
}

// Items splits the value as Kubernetes splits a list, which is as a record of CSV.
func (f Flag) Items() []string {
	if f.Value() == "" {
		return nil
	}
	items, err := csv.NewReader(strings.NewReader(f.Value())).Read()
	if err != nil {
		return strings.Split(f.Value(), ",")
	}
	return items
}

// Is reports whether this is a boolean flag that is set to want. One with no value is true.
func (f Flag) Is(want bool) bool {
	if f != "" && !strings.Contains(string(f), "=") {
		return want
	}
	value, err := strconv.ParseBool(f.Value())
	return err == nil && value == want
}

// HasVariable reports whether the kubelet fills in a part of a container's flag, which is then not known offline.
func (f Flag) HasVariable() bool {
	return strings.Contains(strings.ReplaceAll(string(f), "$$", ""), "$(")
}
