package systemd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// place is a line of a file, or with line 0 the whole file.
type place struct {
	file *File
	line int
}

func (p place) isUsers() bool { return p.file != nil && !p.file.Builtin }

// assignment is one Key=value, with its continuation lines.
type assignment struct {
	place
	section, key, value string
}

// quote returns a text from the assignment as a message may show it.
func (a assignment) quote(text string) string {
	if a.file != nil && a.file.Secret {
		return "a text that is not shown"
	}
	return strconv.Quote(text)
}

const whitespace = " \t\r\n"

// logicalLine is a line with its continuations, and the number of its first part.
type logicalLine struct {
	number int
	text   string
}

// logicalLines leaves out comments and blank lines. A comment does not end a continuation, and a blank line does.
func logicalLines(text string) []logicalLine {
	var lines []logicalLine
	continues := false
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSuffix(line, "\r")
		if isComment(line) {
			continue
		}
		if !continues {
			lines = append(lines, logicalLine{number: i + 1})
		}
		continues = isContinued(line)
		if continues {
			line = line[:len(line)-1] + " "
		}
		lines[len(lines)-1].text += line
	}
	return slices.DeleteFunc(lines, func(l logicalLine) bool { return strings.Trim(l.text, whitespace) == "" })
}

func isComment(line string) bool {
	return strings.IndexAny(strings.TrimLeft(line, whitespace), "#;") == 0
}

// isContinued reports whether a line ends with a backslash that no other escapes.
func isContinued(line string) bool {
	backslashes := len(line) - len(strings.TrimRight(line, `\`))
	return backslashes%2 == 1
}

// parse adds the assignments of a file that systemd would look at.
func (u *Unit) parse(f *File) {
	section := ""
	skipping := false // the lines of a section that is not read, or that has been reported
	for _, line := range logicalLines(f.Text) {
		at := place{f, line.number}
		text := strings.Trim(line.text, whitespace)
		key, value, isAssignment := strings.Cut(text, "=")
		key = strings.Trim(key, whitespace)
		switch {
		case strings.HasPrefix(text, "["):
			section = u.readHeader(at, text)
			skipping = section == ""
		case skipping:
		case section == "":
			u.errorf(at, "systemd ignores a line that is in no section; put %s above it", u.headerFor(key))
			skipping = true
		case !isAssignment || key == "":
			u.errorf(at, `systemd ignores this line, which is not Key=value; `+
				`to continue the line before, end that one with \ and nothing after it`)
		case !strings.HasPrefix(key, "X-"):
			u.assignments = append(u.assignments, assignment{at, section, key, strings.Trim(value, whitespace)})
		}
	}
}

// readHeader returns the name of a section, or "" if systemd does not read it.
func (u *Unit) readHeader(at place, text string) string {
	name, closed := strings.CutSuffix(text[1:], "]")
	sections := u.sections()
	switch {
	case !closed:
		u.errorf(at, "invalid unit content: a section's header has to end with ], with no comment after it")
	case slices.Contains(sections, name):
		return name
	case strings.HasPrefix(name, "X-"): // for other programs
	default:
		u.errorf(at, "a %s has no section %s, so systemd ignores all of it; expected [%s]%s",
			u.kind(), assignment{place: at}.quote(name), strings.Join(sections, "], ["), diag.Suggest(name, sections))
	}
	return ""
}

func (u *Unit) sections() []string { return []string{"Unit", u.section(), "Install"} }

// headerFor returns the header that a key belongs under.
func (u *Unit) headerFor(key string) string {
	for _, section := range u.sections() {
		if _, known := directives()[section][key]; known {
			return "[" + section + "]"
		}
	}
	return "a header such as [" + u.section() + "]"
}

// splitWords splits a value at the spaces outside quotes, and drops the quotes. Escapes stay as they are written.
// It reports whether every quote is closed.
func splitWords(value string) (words []word, balanced bool) {
	var current word
	var quote byte
	inWord := false
	for i := 0; i < len(value); i++ {
		c := value[i]
		if quote == 0 && strings.IndexByte(whitespace, c) >= 0 {
			if inWord {
				words = append(words, current)
			}
			current = word{}
			inWord = false
			continue
		}
		inWord = true
		switch {
		case c == '\\' && i+1 < len(value):
			current.text += value[i : i+2]
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
			current.quoted = true
		default:
			current.text += value[i : i+1]
		}
	}
	if inWord {
		words = append(words, current)
	}
	return words, quote == 0
}

type word struct {
	text   string
	quoted bool
}
