package systemd

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
)

// form is what a value may be, as directives.txt writes it: alternatives with | between them. Each is a word that
// stands for itself, or the name of a syntax in capitals.
type form string

// These forms have checks of their own.
const (
	commandForm     form = "COMMAND"
	environmentForm form = "ENVIRONMENT"
)

// check returns what was expected, or "" if the value has the form.
func (f form) check(value string) string {
	var expected []string
	for alternative := range strings.SplitSeq(string(f), "|") {
		fits, description := matches(alternative, value)
		if fits {
			return ""
		}
		expected = append(expected, description)
	}
	if len(expected) > 2 {
		return "one of " + strings.Join(expected, ", ")
	}
	return strings.Join(expected, " or ")
}

// matches reports whether a value has one syntax, and describes that syntax.
func matches(syntax, value string) (fits bool, description string) {
	expands := strings.Contains(value, "%") // systemd fills in a specifier, such as %i
	switch syntax {
	case "ANY":
		return true, ""
	case "BOOLEAN":
		return isTrue(value) || isFalse(value), "yes, no"
	case "SPAN":
		return isTimeSpan(value), "a time span such as 90s, 15min or 1h 30min"
	case "TRIGGER":
		return expands || isTimeSpan(value), "a time span such as 90s, 15min or 1h 30min"
	case "CALENDAR":
		return expands || isCalendarEvent(value), "a calendar event such as daily, *:0/15 or Mon..Fri *-*-* 03:00"
	case "COUNT":
		return inRange(value, 0, 1<<63-1), "a whole number"
	case "NICE":
		return inRange(value, -20, 19), "-20 to 19"
	case "OOMSCORE":
		return inRange(value, -1000, 1000), "-1000 to 1000"
	case "WEIGHT":
		return inRange(value, 1, 10000), "1 to 10000"
	case "MODE":
		return octalMode().MatchString(value), "an octal mode such as 0755"
	case "SIZE":
		return size().MatchString(value), "a size such as 512M or 2G"
	case "PERCENT":
		return percentage().MatchString(value), "a percentage such as 50%"
	case "LIMIT":
		return isLimit(value), "a number, infinity, or soft:hard"
	case "PATH":
		return isAbsolute(value), "an absolute path"
	case "OPTIONALPATH":
		return isAbsolute(strings.TrimPrefix(value, "-")), "an absolute path"
	case "UNITS":
		return areUnitNames(value), "names of units with their types and with spaces between, such as docker.service"
	case "ADDRESS":
		return expands || isSocketAddress(value), "a port, an IP address with a port, or an absolute path"
	case "FILE":
		return isOutputFile(value), "file:PATH, append:PATH, truncate:PATH, fd:NAME"
	}
	return value == syntax, syntax
}

var (
	octalMode  = lazyRegexp(`^0*[0-7]{1,4}$`)
	size       = lazyRegexp(`^(\+?\d+(\.\d*)? *[EPTGMK] *)*(\+?\d+(\.\d*)? *B?)?$`)
	percentage = lazyRegexp(`^\+?\d+(\.\d+)?[%‰‱]$`)
	unitName   = lazyRegexp(`^[\w:.\\@-]+\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$`)
	timeSpan   = lazyRegexp(`^(\s*(\+?\d+(\.\d+)?|\.\d+)\s*` +
		`(usec|[uµμ]s|msec|ms|seconds?|sec|s|minutes?|min|m|hours?|hr|h|days?|d|weeks?|w|months?|M|years?|y)?)+$`)
)

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "yes", "y", "true", "t", "on"}, strings.ToLower(value))
}

func isFalse(value string) bool {
	return slices.Contains([]string{"0", "no", "n", "false", "f", "off"}, strings.ToLower(value))
}

func isTimeSpan(value string) bool { return value == "infinity" || timeSpan().MatchString(value) }

func inRange(value string, least, most int64) bool {
	n, err := strconv.ParseInt(value, 0, 64)
	return err == nil && least <= n && n <= most
}

// isLimit takes a size for any limit, though only some may have a suffix.
func isLimit(value string) bool {
	isOne := func(part string) bool { return part == "infinity" || part != "" && size().MatchString(part) }
	soft, hard, hasBoth := strings.Cut(value, ":")
	return isOne(soft) && (!hasBoth || isOne(hard))
}

// isAbsolute is also true of a path that starts with a specifier, such as %t.
func isAbsolute(value string) bool { return path.IsAbs(value) || strings.HasPrefix(value, "%") }

func areUnitNames(value string) bool {
	for name := range strings.FieldsSeq(value) {
		name = strings.Trim(name, `"'`) // [Install] takes quotes
		if !strings.Contains(name, "%") && !unitName().MatchString(name) {
			return false
		}
	}
	return true
}

func isSocketAddress(value string) bool {
	isLocal := strings.IndexAny(value, "/@") == 0 || strings.HasPrefix(value, "vsock")
	address, err := netip.ParseAddrPort(value)
	return isLocal || inRange(value, 1, 65535) || err == nil && address.Port() != 0
}

func isOutputFile(value string) bool {
	how, name, _ := strings.Cut(value, ":")
	return how == "fd" || slices.Contains([]string{"file", "append", "truncate"}, how) && isAbsolute(name)
}

var variable = lazyRegexp(`^[A-Za-z_%][\w%]*=`)

// checkEnvironment quotes nothing, since a value may be a password.
func (u *Unit) checkEnvironment(a assignment) {
	words, balanced := splitWords(a.value)
	if !balanced {
		u.errorf(a.place, "Environment: a quote is not closed, so systemd ignores the rest of the line")
		return
	}
	for i, w := range words {
		if variable().MatchString(w.text) {
			continue
		}
		if strings.HasPrefix(w.text, "#") && i > 0 {
			u.warnf(a.place, "Environment: systemd reads the words after # as variables; give a comment its own line")
		} else {
			u.errorf(a.place, `Environment: systemd ignores word %d, which is not NAME=value; `+
				`put a variable whose value has spaces in quotes, as in "NAME=a b"`, i+1)
		}
		return
	}
}
