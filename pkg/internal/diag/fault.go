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

// Fault is one error or warning about the input.
type Fault struct {
	Position
	Warning bool
	Path    string // the field, such as pools[0].name; may be empty
	Message string

	excerpt      string
	start, width int // what to underline, in characters of excerpt
}

func (f Fault) String() string {
	var b strings.Builder
	if f.File != "" {
		b.WriteString(f.Position.String() + ": ")
	}
	if f.Warning {
		b.WriteString("warning: ")
	} else {
		b.WriteString("error: ")
	}
	if f.Path != "" {
		b.WriteString(printable(f.Path) + ": ")
	}
	b.WriteString(maskPasswords(f.Message))
	if f.excerpt != "" {
		gutter := fmt.Sprintf("%5d", f.Line)
		fmt.Fprintf(&b, "\n%s | %s\n%s | %s%s", gutter, f.excerpt,
			strings.Repeat(" ", utf8.RuneCountInString(gutter)), strings.Repeat(" ", f.start), strings.Repeat("^", f.width))
	}
	return b.String()
}

// Faults is an error that means "bad input": retrying will not help.
type Faults []Fault

// Errorf returns a bad-input error that has no position.
func Errorf(format string, args ...any) error {
	return Faults{{Message: fmt.Sprintf(format, args...)}}
}

// Errorf returns a bad-input error at p, without an excerpt.
func (p Position) Errorf(format string, args ...any) Faults {
	return Faults{{Position: p, Message: fmt.Sprintf(format, args...)}}
}

// As returns the faults in err, if it is a bad-input error.
func As(err error) (Faults, bool) {
	return errors.AsType[Faults](err)
}

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the faults in line order and without repeats, or nil if all of
// them are warnings.
func (fs Faults) Err() error {
	if !slices.ContainsFunc(fs, func(f Fault) bool { return !f.Warning }) {
		return nil
	}
	return fs.Sorted()
}

// Sorted returns the faults without repeats, in line order within each file.
// Files keep the order in which they first appear.
func (fs Faults) Sorted() Faults {
	rank := map[string]int{}
	seen := map[Fault]bool{}
	var sorted Faults
	for _, f := range fs {
		if _, ok := rank[f.File]; !ok {
			rank[f.File] = len(rank)
		}
		if !seen[f] {
			seen[f] = true
			sorted = append(sorted, f)
		}
	}
	slices.SortStableFunc(sorted, func(a, b Fault) int {
		return cmp.Or(rank[a.File]-rank[b.File], a.Line-b.Line, a.Column-b.Column)
	})
	return sorted
}
