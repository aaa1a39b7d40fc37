package systemd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// isCalendarEvent follows systemd.time(7): weekdays, a date, a time and a zone, each of which may be left out.
func isCalendarEvent(value string) bool {
	parts := strings.Fields(value)
	if len(parts) > 1 && mayBeTimeZone(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 1 && shorthand().MatchString(parts[0]) {
		return true
	}
	for _, isPart := range []func(string) bool{areWeekdays, isDate, isTime} {
		if len(parts) > 0 && isPart(parts[0]) {
			parts = parts[1:]
		}
	}
	return len(parts) == 0
}

var (
	shorthand = lazyRegexp(`(?i)^(minutely|hourly|daily|weekly|monthly|quarterly|yearly|ann?ually|` +
		`(semi|bi)-?annually)$`)
	// timeZone goes by the shape of a name, since only the machine has the list.
	timeZone = lazyRegexp(`^((?i:utc)|[A-Z][A-Za-z]+/[A-Z][\w/+-]+|[A-Z]{3,5}([+-]?\d[A-Z]*)?|` +
		`Cuba|Egypt|Eire|Factory|GB|GB-Eire|Greenwich|Hongkong|Iceland|Iran|Israel|Jamaica|Japan|Kwajalein|Libya|` +
		`NZ|NZ-CHAT|Navajo|Poland|Portugal|Singapore|Turkey|Universal|W-SU|Zulu)$`)
	component = lazyRegexp(`^(\d+(?:\.\d+)?)(?:\.\.(\d+(?:\.\d+)?))?(?:/(\d+(?:\.\d+)?))?$`)
	date      = lazyRegexp(`^(?:([^-~]+)-)?([^-~]+)([-~])([^-~]+)$`)
	timestamp = lazyRegexp(`^@\d+$`)
)

func mayBeTimeZone(part string) bool { return timeZone().MatchString(part) && weekday(part) < 0 }

// weekday counts from Monday, and is -1 for any other word.
func weekday(name string) int {
	days := []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	return slices.IndexFunc(days, func(day string) bool {
		return strings.EqualFold(name, day) || strings.EqualFold(name, day[:3])
	})
}

func areWeekdays(part string) bool {
	for item := range strings.SplitSeq(strings.TrimSuffix(part, ","), ",") {
		first, last, isRange := strings.Cut(strings.Replace(item, "..", "-", 1), "-")
		if weekday(first) < 0 || isRange && weekday(last) < weekday(first) {
			return false
		}
	}
	return true
}

func isDate(part string) bool {
	match := date().FindStringSubmatch(part)
	if match == nil {
		return timestamp().MatchString(part)
	}
	days := field{least: 1, most: 31}
	if match[3] == "~" {
		days = field{least: 1, most: 28, backwards: true}
	}
	years := field{least: 1970, most: 2199, isYear: true}
	months := field{least: 1, most: 12}
	return years.takes(cmp.Or(match[1], "*")) && months.takes(match[2]) && days.takes(match[4])
}

func isTime(part string) bool {
	fields := []field{{most: 23}, {most: 59}, {most: 59.999999, fractions: true}}
	lists := strings.Split(part, ":")
	if len(lists) < 2 || len(lists) > len(fields) {
		return false
	}
	for i, list := range lists {
		if !fields[i].takes(list) {
			return false
		}
	}
	return true
}

// field is one number of a date or a time.
type field struct {
	least, most float64
	// backwards is for days that are counted from the end of the month.
	backwards bool
	fractions bool
	isYear    bool
}

// takes reports whether a list such as 1,5..9,10/2 fits the field.
func (f field) takes(list string) bool {
	if list == "*" {
		return true
	}
	for item := range strings.SplitSeq(list, ",") {
		if !f.takesItem(item) {
			return false
		}
	}
	return true
}

func (f field) takesItem(item string) bool {
	match := component().FindStringSubmatch(item)
	hasFraction := strings.Contains(strings.Replace(item, "..", "", 1), ".")
	if match == nil || hasFraction && !f.fractions {
		return false
	}
	start := f.number(match[1])
	step, _ := strconv.ParseFloat(match[3], 64) // 0 if there is none
	switch {
	case !f.holds(start) || match[3] != "" && step == 0:
		return false
	case match[2] != "":
		stop := f.number(match[2])
		lastReached := start + float64(int((stop-start)/max(step, 1)))*max(step, 1)
		return stop >= start && f.holds(lastReached)
	case f.backwards:
		return f.holds(start - step)
	}
	return f.holds(start + step) // a repetition has to repeat
}

func (f field) holds(n float64) bool { return f.least <= n && n <= f.most }

func (f field) number(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64) // the pattern has passed it
	switch {
	case f.isYear && n < 70:
		return n + 2000
	case f.isYear && n < 100:
		return n + 1900
	}
	return n
}
