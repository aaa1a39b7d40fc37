// Package diag describes what is wrong with a user's input, in a form that
// editors follow. A check names only a field path; the line, column and excerpt
// are found afterwards.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Position is a place in a user's file. Line and Column count from 1, and are 0
// when unknown.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Diagnostic is one error or warning about the input.
type Diagnostic struct {
	Position
	Warning bool
	Path    string // the field, such as pools[0].name; may be empty
	Message string

	excerpt      string
	start, width int // what to underline, in characters of excerpt
}

func (f Diagnostic) String() string { return f.Format(false) }

// maxMessage keeps a huge value that a message quotes from filling the screen.
const maxMessage = 1000

// Format returns the fault as it is printed, in colour or without.
func (f Diagnostic) Format(colour bool) string {
	paint := func(style, text string) string {
		if !colour {
			return text
		}
		return "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	style, level := "1;31", "error"
	if f.Warning {
		style, level = "1;33", "warning"
	}
	var b strings.Builder
	if f.File != "" {
		b.WriteString(paint("1", f.Position.String()+":") + " ")
	}
	b.WriteString(paint(style, level+":") + " ")
	if f.Path != "" {
		b.WriteString(printable(shortened(f.Path)) + ": ")
	}
	b.WriteString(printable(shortened(maskPasswords(f.Message))))
	if f.excerpt != "" {
		gutter := fmt.Sprintf("%5d", f.Line)
		fmt.Fprintf(&b, "\n%s | %s\n%s | %s%s", gutter, f.excerpt,
			strings.Repeat(" ", utf8.RuneCountInString(gutter)), strings.Repeat(" ", f.start), paint(style, strings.Repeat("^", f.width)))
	}
	return b.String()
}

func shortened(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessage/2]+" … "+text[len(text)-maxMessage/2:], "")
}

// Diagnostics is an error that means "bad input": retrying will not help.
type Diagnostics []Diagnostic

// Errorf returns a bad-input error that has no position.
func Errorf(format string, args ...any) error {
	return Diagnostics{{Message: fmt.Sprintf(format, args...)}}
}

// Errorf returns a bad-input error at p, without an excerpt.
func (p Position) Errorf(format string, args ...any) Diagnostics {
	return Diagnostics{{Position: p, Message: fmt.Sprintf(format, args...)}}
}

// As returns the faults in err, if it is a bad-input error.
func As(err error) (Diagnostics, bool) {
	return errors.AsType[Diagnostics](err)
}

func (fs Diagnostics) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the faults in line order and without repeats, or nil if all of
// them are warnings.
func (fs Diagnostics) Err() error {
	if !slices.ContainsFunc(fs, func(f Diagnostic) bool { return !f.Warning }) {
		return nil
	}
	return fs.Sorted()
}

// Sorted returns the faults without repeats, in line order within each file.
// Files keep the order in which they first appear.
func (fs Diagnostics) Sorted() Diagnostics {
	rank := map[string]int{}
	seen := map[Diagnostic]bool{}
	var sorted Diagnostics
	for _, f := range fs {
		if _, ok := rank[f.File]; !ok {
			rank[f.File] = len(rank)
		}
		if !seen[f] {
			seen[f] = true
			sorted = append(sorted, f)
		}
	}
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(rank[a.File]-rank[b.File], a.Line-b.Line, a.Column-b.Column)
	})
	return sorted
}
