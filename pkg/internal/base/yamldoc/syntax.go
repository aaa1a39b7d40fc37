package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
)

// ParseError says where and why a file could not be parsed.
type ParseError struct {
	Line, Column int
	Message      string
	// TooDeep is set if the nesting passed the parser's limit, so that a caller can name a lower one of its own.
	TooDeep bool
}

// syntaxError explains an error of the parser in the user's terms.
func syntaxError(text []byte, damage []textfile.Damage, err error) *ParseError {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &ParseError{Line: 1, Column: 1, Message: "not valid YAML: " + err.Error()}
	}
	e := &ParseError{Line: syntax.Mark.Line, Column: syntax.Mark.Column}
	if e.Line == 0 { // for a forbidden character, the parser knows only the offset
		e.Line = 1 + bytes.Count(text[:min(syntax.Mark.Index, len(text))], []byte("\n"))
		e.Column = 1
	}
	lines := strings.Split(string(text), "\n")
	start := syntax.ContextMark.Line
	// The parser may stop a line after the cause.
	for _, suspect := range []int{e.Line, start, e.Line - 1} {
		if suspect < 1 || suspect > len(lines) {
			continue
		}
		if cause := hiddenCause(lines[suspect-1], len(damage) > 0); cause != "" {
			return &ParseError{Line: suspect, Column: 1, Message: cause}
		}
	}
	e.TooDeep = strings.Contains(syntax.Message, "depth")
	switch {
	case strings.Contains(syntax.Message, "anchor"):
		// The parser's message would show an unquoted password that starts with * as the anchor's name.
		e.Message = "not valid YAML: unknown anchor; if this is text that starts with *, put it in quotes"
	case strings.Contains(syntax.Message, "cannot start any token"):
		e.Message = "not valid YAML: text that starts with this character goes in quotes"
	case start > 0 && start != e.Line:
		e.Message = fmt.Sprintf("not valid YAML: %s, %s that starts on line %d",
			syntax.Message, syntax.ContextMsg, start)
	default:
		e.Message = "not valid YAML: " + syntax.Message
	}
	return e
}

var (
	conflictMarker = regexp.MustCompile(`^(<{7}|={7}|>{7})`)
	// A curly quote matters only where it opens a key or value. An apostrophe within a word is ordinary text.
	openingCurlyQuote = regexp.MustCompile(`(^|: +|[\[{,] *)[“”‘’]`)
)

// hiddenCause names what is wrong with a line and hard to see, or returns "".
func hiddenCause(line string, fileIsDamaged bool) string {
	line, _, _ = strings.Cut(line, "#")
	rest := strings.TrimLeft(line, " -")
	switch {
	case fileIsDamaged && strings.Contains(line, "\ufffd"):
		return textfile.ErrDamaged.Error()
	case strings.HasPrefix(rest, "\t"):
		return "this line is indented with a tab; YAML takes only spaces"
	case conflictMarker.MatchString(line):
		return "this is the marker of a merge conflict"
	case strings.HasPrefix(line, "```"):
		return "this is a fence of Markdown, copied with the text; remove the line"
	case openingCurlyQuote.MatchString(rest):
		return "this line has a curly quote, which YAML takes for text; use straight quotes"
	}
	return diag.Typography(rest)
}
