// Package systemd reads a unit and its drop-ins as systemd does, and finds what it would refuse or ignore.
//
// An error is something that keeps the unit from loading or starting, or a line that systemd would skip. What depends
// on the OS, or on the version of its systemd, is a warning. Only the user's files are blamed, and a message quotes
// nothing of a secret one. go-systemd's parser is not used, since it has no line numbers and passes over bad lines.
package systemd

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// File is a unit file or a drop-in.
type File struct {
	// Path is its place on the machine.
	Path string
	Text string
	// Builtin is true of a file that the renderer or the OS provides.
	Builtin bool
	// Secret keeps its keys and values out of messages.
	Secret bool
}

// Problem is an error or a warning about one of the user's files.
type Problem struct {
	Path string
	// Line counts from 1, and is 0 for the file as a whole.
	Line    int
	Warning bool
	Message string
}

// Unit is the assignments of a unit's files, in the order in which systemd applies them.
type Unit struct {
	name string
	// complete is false if the unit's own file is one of the OS's that is not known here.
	complete    bool
	files       []*File
	assignments []assignment
	problems    []Problem
}

// Load reads a unit. With no main file, the drop-ins amend a unit of the OS.
func Load(name string, main *File, dropins []File) *Unit {
	if main == nil {
		main = osFile(name)
	}
	u := &Unit{name: name, complete: main != nil}
	if main != nil {
		u.files = append(u.files, main)
	}
	byName := func(a, b File) int { return strings.Compare(path.Base(a.Path), path.Base(b.Path)) }
	for _, dropin := range slices.SortedStableFunc(slices.Values(dropins), byName) {
		u.files = append(u.files, &dropin)
	}
	for _, f := range u.files {
		u.parse(f)
	}
	return u
}

// Check returns the problems in the user's files.
func (u *Unit) Check() []Problem {
	for _, a := range u.assignments {
		if !a.file.Builtin {
			u.checkAssignment(a)
		}
	}
	// A line that is skipped often leaves the unit incomplete, which would only repeat the error.
	if !slices.ContainsFunc(u.problems, func(p Problem) bool { return !p.Warning }) {
		u.checkWhole()
	}
	return u.problems
}

// kind returns the unit's type, such as service.
func (u *Unit) kind() string { return strings.TrimPrefix(path.Ext(u.name), ".") }

// section returns the name of the section that belongs to the unit's type, such as Service.
func (u *Unit) section() string {
	kind := u.kind()
	if kind == "" {
		return ""
	}
	return strings.ToUpper(kind[:1]) + kind[1:]
}

// last returns the assignment that counts for a key with one value. Its value is empty if there is none.
func (u *Unit) last(section, key string) assignment {
	for _, a := range slices.Backward(u.assignments) {
		if a.section == section && a.key == key {
			return a
		}
	}
	return assignment{}
}

// list returns the assignments to keys that share one list. An empty value clears the list.
func (u *Unit) list(section string, keys ...string) []assignment {
	var items []assignment
	for _, a := range u.assignments {
		switch {
		case a.section != section || !slices.Contains(keys, a.key):
		case a.value == "":
			items = nil
		default:
			items = append(items, a)
		}
	}
	return items
}

// Dependencies returns the units that the keys of [Unit] name, such as Requires.
func (u *Unit) Dependencies(keys ...string) []string {
	var names []string
	for _, a := range u.assignments { // an empty value does not clear these
		if a.section == "Unit" && slices.Contains(keys, a.key) {
			names = append(names, strings.Fields(a.value)...)
		}
	}
	return names
}

// Value returns that of a key in the section of the unit's type, or "".
func (u *Unit) Value(key string) string { return u.last(u.section(), key).value }

func (u *Unit) errorf(at place, format string, args ...any) {
	u.report(at, false, fmt.Sprintf(format, args...))
}

func (u *Unit) warnf(at place, format string, args ...any) {
	u.report(at, true, fmt.Sprintf(format, args...))
}

func (u *Unit) report(at place, warning bool, message string) {
	if at.isUsers() {
		u.problems = append(u.problems, Problem{Path: at.file.Path, Line: at.line, Warning: warning, Message: message})
	}
}

// blame returns the first of some assignments that is the user's, or else the user's last file.
func (u *Unit) blame(suspects ...assignment) place {
	for _, a := range suspects {
		if a.isUsers() {
			return a.place
		}
	}
	for _, f := range slices.Backward(u.files) {
		if !f.Builtin {
			return place{file: f}
		}
	}
	return place{}
}
