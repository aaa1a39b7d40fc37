package systemd

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed directives.txt
var directivesText string

// directives has, by section and key, the form of each value.
var directives = sync.OnceValue(func() map[string]map[string]form {
	table := map[string]map[string]form{}
	var sections []string
	for line := range strings.Lines(directivesText) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0] == "#":
		case fields[0] == "in":
			sections = fields[1:]
		default:
			for _, section := range sections {
				if table[section] == nil {
					table[section] = map[string]form{}
				}
				for _, key := range fields[1:] {
					table[section][key] = form(fields[0])
				}
			}
		}
	}
	return table
})

func (u *Unit) checkAssignment(a assignment) {
	valueForm, known := directives()[a.section][a.key]
	switch {
	case !known:
		u.reportUnknownKey(a)
	case a.value == "": // this clears a list, or restores a default
	case valueForm == commandForm:
		u.checkCommandLine(a)
	case valueForm == environmentForm:
		u.checkEnvironment(a)
	default:
		if expected := valueForm.check(a.value); expected != "" {
			u.errorf(a.place, "%s: got %s, which systemd ignores; expected %s%s",
				a.key, a.quote(a.value), expected, commentHint(a.value))
		}
	}
}

func commentHint(value string) string {
	if strings.Contains(value, " #") {
		return "; a comment needs a line of its own"
	}
	return ""
}

// reportUnknownKey only warns of a key that is like no known one, since a later systemd may have it.
func (u *Unit) reportUnknownKey(a assignment) {
	for _, section := range u.sections() {
		if _, known := directives()[section][a.key]; !known {
			continue
		}
		changesNothing := a.key == "Description" || a.key == "Documentation"
		u.report(a.place, changesNothing, "systemd ignores "+a.key+" in ["+a.section+"]; move it to ["+section+"]")
		return
	}
	keys := slices.Sorted(maps.Keys(directives()[a.section]))
	if meant := misspelt(a.key, keys); meant != "" {
		u.errorf(a.place, "systemd ignores the unknown key %s; did you mean %s?", a.quote(a.key), meant)
		return
	}
	switch {
	case belongsToAnotherType(a.key):
		u.errorf(a.place, "a %s has no key %s, so systemd ignores it; remove it, or move it to the unit that it is for",
			u.kind(), a.key)
	case !keyName().MatchString(a.key):
		u.errorf(a.place, `systemd ignores this line, which starts with no key; `+
			`a variable goes after Environment=, and a line that is continued ends with \`)
	default:
		u.warnf(a.place, "the key %s is not known in [%s]; systemd ignores it, unless a recent release added it",
			a.quote(a.key), a.section)
	}
}

// keyName has a small letter, as every key of systemd's has and few variables do.
var keyName = lazyRegexp(`^[A-Z][A-Za-z0-9]*[a-z][A-Za-z0-9]*$`)

// lazyRegexp puts off compiling, which would slow every start of the program.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func belongsToAnotherType(key string) bool {
	for _, keys := range directives() {
		if _, known := keys[key]; known {
			return true
		}
	}
	return false
}

// misspelt returns the key that differs least from a word, if that is in letter case, in one run of at most two
// letters, or in the suffix Sec. diag.Nearest is too generous here, where a match turns a warning into an error.
func misspelt(word string, keys []string) string {
	if slices.Contains(keys, word+"Sec") {
		return word + "Sec"
	}
	best := ""
	least := min(2, len(word)/2) + 1
	for _, key := range keys {
		if d := difference(strings.ToLower(word), strings.ToLower(key)); d < least {
			best = key
			least = d
		}
	}
	return best
}

// difference returns how many letters are left of the longer word, without the start and the end that both have.
func difference(a, b string) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b))
}
