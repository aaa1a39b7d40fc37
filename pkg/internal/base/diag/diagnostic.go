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

// LineFrom returns "line 7" for a message at here, or "line 7 of base.yaml" if that is in another file.
func (p Position) LineFrom(here Position) string {
	if p.File == here.File {
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("line %d of %s", p.Line, p.File)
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

func (d Diagnostic) String() string { return d.Format(false) }

// maxMessage keeps a huge value that a message quotes from filling the screen.
const maxMessage = 1000

// Format returns the diagnostic as it is printed, in colour or without.
func (d Diagnostic) Format(colour bool) string {
	paint := func(style, text string) string {
		if !colour {
			return text
		}
		return "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	style, level := "1;31", "error"
	if d.Warning {
		style = "1;33"
		level = "warning"
	}
	var b strings.Builder
	if d.File != "" {
		b.WriteString(paint("1", d.Position.String()+":") + " ")
	}
	b.WriteString(paint(style, level+":") + " ")
	if d.Path != "" {
		b.WriteString(Printable(shortened(d.Path)) + ": ")
	}
	b.WriteString(Printable(shortened(maskPasswords(d.Message))))
	if d.excerpt != "" {
		gutter := fmt.Sprintf("%5d", d.Line)
		fmt.Fprintf(&b, "\n%s | %s", gutter, d.excerpt)
		underline := strings.Repeat(" ", d.start) + paint(style, strings.Repeat("^", d.width))
		fmt.Fprintf(&b, "\n%s | %s", strings.Repeat(" ", len(gutter)), underline)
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

// As returns the diagnostics in err, if it is a bad-input error.
func As(err error) (Diagnostics, bool) {
	return errors.AsType[Diagnostics](err)
}

func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the diagnostics in line order and without repeats, or nil if all of
// them are warnings.
func (ds Diagnostics) Err() error {
	if !slices.ContainsFunc(ds, func(d Diagnostic) bool { return !d.Warning }) {
		return nil
	}
	return ds.Sorted()
}

// Sorted returns the diagnostics without repeats, in line order within each file.
// Files keep the order in which they first appear.
func (ds Diagnostics) Sorted() Diagnostics {
	rank := map[string]int{}
	seen := map[Diagnostic]bool{}
	var sorted Diagnostics
	for _, d := range ds {
		if _, ok := rank[d.File]; !ok {
			rank[d.File] = len(rank)
		}
		if !seen[d] {
			seen[d] = true
			sorted = append(sorted, d)
		}
	}
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(rank[a.File]-rank[b.File], a.Line-b.Line, a.Column-b.Column)
	})
	return sorted
}
