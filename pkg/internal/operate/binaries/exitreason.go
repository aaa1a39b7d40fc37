package binaries

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// klogLine has the severity, and the text after the header.
	klogLine = regexp.MustCompile(`^([IWEF])\d{4} [\d:.]+ +\d+ \S+\] (.*)`)
	// klogError has the message of a structured line, and its error: quoted, or < for one on the lines below.
	klogError = regexp.MustCompile(`^("(?:[^"\\]|\\.)*") err=("(?:[^"\\]|\\.)*"|<)`)
	// chatter is what a program prints with no header, and goes on.
	chatter = regexp.MustCompile(`^(Flag --\S+ has been deprecated|\s|>|$)`)
)

// entry is one message of a log.
type entry struct {
	text     string
	severity severity
}

// severity ranks messages by how surely they are the reason for an exit.
type severity int

const (
	information severity = iota
	failure
	// plain is a line with no header, such as the complaint about a flag before the logger is set up.
	plain
	fatal
)

// exitReason returns the reason for its exit that a program has logged, on one line.
func exitReason(log string) string {
	lines := strings.Split(log, "\n")
	var best entry
	for i, line := range lines {
		e := parse(line, lines[i+1:])
		// The first fatal or plain line is followed by a stack or the usage. Of the errors, it is the last.
		if e.severity > best.severity || e.severity == failure && best.severity == failure {
			best = e
		}
	}
	// The kubelet goes on to print its whole config.
	text, _, _ := strings.Cut(best.text, ", path: &")
	return strings.Join(strings.Fields(text), " ")
}

func parse(line string, below []string) entry {
	if match := klogLine.FindStringSubmatch(line); match != nil {
		return parseKlog(match[1], match[2], below)
	}
	var record struct{ Level, Msg, Err, Error string }
	if json.Unmarshal([]byte(line), &record) == nil {
		isFatal := record.Level == "fatal" || record.Level == "panic"
		return structured(record.Msg, cmp.Or(record.Err, record.Error), isFatal)
	}
	for _, prefix := range []string{"Error: ", "error: ", "panic: "} {
		if text, found := strings.CutPrefix(line, prefix); found {
			return entry{text, fatal}
		}
	}
	if chatter.MatchString(line) {
		return entry{}
	}
	return entry{line, plain}
}

func parseKlog(level, text string, below []string) entry {
	if level == "I" || level == "W" {
		return entry{}
	}
	match := klogError.FindStringSubmatch(text)
	switch {
	case match == nil && level == "F":
		return entry{text, fatal}
	case match == nil:
		return entry{text, failure}
	}
	message, _ := strconv.Unquote(match[1]) // the pattern has taken a whole quoted text
	reason, err := strconv.Unquote(match[2])
	if err != nil {
		end := slices.IndexFunc(below, func(line string) bool { return !strings.HasPrefix(line, "\t") })
		reason = strings.Join(below[:max(end, 0)], " ")
	}
	return structured(message, reason, level == "F")
}

// lastMessages are those with which the programs introduce the error that ends them.
var lastMessages = []string{"command failed", "failed to verify flags", "discovery failed", "failed to start etcd"}

func structured(message, reason string, isFatal bool) entry {
	switch {
	case slices.Contains(lastMessages, message):
		return entry{reason, fatal}
	case isFatal:
		return entry{strings.TrimSuffix(message+": "+reason, ": "), fatal}
	case reason != "":
		return entry{message + ": " + reason, failure}
	}
	return entry{}
}
