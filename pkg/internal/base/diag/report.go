package diag

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Report collects the diagnostics of one YAML document. It is a cursor: At and Index return a Report
// for a field below this one that adds to the same list. It drops repeats, drops whatever follows from
// a value that was rejected, and stops at a limit. It is not safe for concurrent use.
type Report struct {
	doc  *document
	path *step
}

// document is the state that all Reports on one tree of nodes share.
type document struct {
	root     *yaml.Node
	rejected map[string]bool
	*findings
}

// findings is the list of diagnostics. Documents that were read together share one.
type findings struct {
	files       []file
	diagnostics Diagnostics
	seen        map[Diagnostic]bool
	errors      int
}

// step is one key or index of a path, linked to the steps before it.
type step struct {
	parent *step
	key    string
	index  int // -1 for a key
}

// NewReport starts a report on the file called name. Root is the document parsed
// from text, and is nil if it did not parse. With no text there are no excerpts,
// which suits a file that may hold secrets.
func NewReport(name string, text []byte, root *yaml.Node) Report {
	isDocument := root != nil && root.Kind == yaml.DocumentNode
	if isDocument && len(root.Content) > 0 {
		root = root.Content[0]
	}
	found := &findings{
		files: []file{{name: name, lines: strings.Split(string(text), "\n"), root: root}},
		seen:  map[Diagnostic]bool{},
	}
	return found.reportOn(root)
}

func (f *findings) reportOn(root *yaml.Node) Report {
	return Report{doc: &document{root: root, rejected: map[string]bool{}, findings: f}}
}

// At moves down to a key of a mapping.
func (r Report) At(keys ...string) Report {
	for _, key := range keys {
		r.path = &step{parent: r.path, key: key, index: -1}
	}
	return r
}

// Index moves down to an item of a list.
func (r Report) Index(i int) Report {
	r.path = &step{parent: r.path, index: i}
	return r
}

// Add records err, unless it is nil, as an error at this field.
func (r Report) Add(err error) {
	if err != nil {
		r.Errorf("%v", err)
	}
}

// Errorf records an error at this field.
func (r Report) Errorf(format string, args ...any) {
	r.record(false, fmt.Sprintf(format, args...))
}

// Warnf records a warning at this field.
func (r Report) Warnf(format string, args ...any) {
	r.record(true, fmt.Sprintf(format, args...))
}

// Reject records err, unless it is nil, as the reason why this field could not be read.
// Later diagnostics at or below the field are dropped, since they would only follow from this one.
func (r Report) Reject(err error) {
	if err == nil {
		return
	}
	r.Add(err)
	if !r.Full() {
		r.doc.rejected[r.Path()] = true
	}
}

// Rejected reports whether this field, or one that holds it, could not be read.
func (r Report) Rejected() bool {
	if len(r.doc.rejected) == 0 {
		return false
	}
	for s := r.path; s != nil; s = s.parent {
		if r.doc.rejected[s.String()] {
			return true
		}
	}
	return r.doc.rejected[""]
}

// NodeErrorf records an error for this field that points at one node, such as a key.
func (r Report) NodeErrorf(node *yaml.Node, format string, args ...any) {
	r.append(Diagnostic{Message: fmt.Sprintf(format, args...)}, node.Line, node.Column, widthOf(node))
}

// KeyErrorf is NodeErrorf for a key that is not known, and whose value may therefore be a secret.
func (r Report) KeyErrorf(key *yaml.Node, format string, args ...any) {
	before := len(r.doc.diagnostics)
	r.NodeErrorf(key, format, args...)
	if len(r.doc.diagnostics) > before {
		d := &r.doc.diagnostics[before]
		text := []rune(d.excerpt)
		d.excerpt = string(text[:min(d.start+d.width+len(":"), len(text))])
	}
}

// LineErrorf records an error at a place in the text, for a file that did not parse.
func (r Report) LineErrorf(line, column int, format string, args ...any) {
	r.append(Diagnostic{Message: fmt.Sprintf(format, args...)}, line, column, 1)
}

// Node returns this field's value as it is written, or nil if it is absent.
func (r Report) Node() *yaml.Node {
	_, value := r.path.locate(r.doc.root)
	return value
}

// Written reports whether the document sets this field, as opposed to a default.
func (r Report) Written() bool {
	value := r.Node()
	return value != nil && value.Tag != "!!null"
}

// Blank reports whether the document has this key with nothing after it.
func (r Report) Blank() bool {
	value := r.Node()
	return value != nil && value.Tag == "!!null"
}

// Path returns the field's name as messages show it.
func (r Report) Path() string { return r.path.String() }

// Position returns where the field is, or the nearest one that holds it.
func (r Report) Position() Position {
	if node, _ := r.path.locate(r.doc.root); node != nil {
		return r.NodePosition(node)
	}
	return r.doc.files[0].position(1, 1)
}

// NodePosition returns where a node of the document is.
func (r Report) NodePosition(node *yaml.Node) Position {
	return r.doc.fileAt(node.Line).position(node.Line, node.Column)
}

// Diagnostics returns all that was recorded for the document, in line order.
func (r Report) Diagnostics() Diagnostics { return r.doc.diagnostics.Sorted() }

// HasErrors reports whether any error was recorded.
func (r Report) HasErrors() bool { return r.doc.errors > 0 }

// Full reports whether the limit on errors has been passed, so that a check can stop looking for more.
func (r Report) Full() bool { return r.doc.errors > maxErrors }

// These limits keep the output for a very wrong file short, and quick to produce.
const (
	maxErrors   = 100
	maxWarnings = 100
)

func (r Report) record(warning bool, message string) {
	warnings := len(r.doc.diagnostics) - r.doc.errors
	overLimit := r.Full() || warning && warnings >= maxWarnings
	if overLimit || r.Rejected() {
		return
	}
	shown, value := r.path.locate(r.doc.root)
	if !warning && value != nil {
		message = WithTypography(message, r.suspectText(Dealias(value)))
	}
	d := Diagnostic{Warning: warning, Message: message}
	if shown == nil {
		r.append(d, 1, 1, 1)
		return
	}
	r.append(d, shown.Line, shown.Column, widthOf(shown))
}

// suspectText returns the text in which a typographic character could explain an error at this field.
func (r Report) suspectText(value *yaml.Node) string {
	switch {
	case r.path != nil && Typography(r.path.key) != "":
		return r.path.key
	case value.Style == 0:
		return value.Value
	}
	return ""
}

func (r Report) append(d Diagnostic, line, column, width int) {
	r.appendIn(r.doc.fileAt(line), d, line, column, width)
}

// appendIn takes the file, since the last lines of a block of text may lie beyond the file's last node.
func (r Report) appendIn(in file, d Diagnostic, line, column, width int) {
	d.Position = in.position(line, column)
	d.Path = r.Path()
	if r.Full() || r.doc.seen[d] {
		return
	}
	r.doc.seen[d] = true
	if !d.Warning {
		r.doc.errors++
	}
	inText := d.Line >= 1 && d.Line <= len(in.lines)
	switch {
	case r.Full():
		d = Diagnostic{
			Position: Position{File: in.name, Line: len(in.lines)},
			Message:  fmt.Sprintf("there are more than %d errors; the rest are not shown", maxErrors),
		}
	case inText && !insideSecret(in.lines, d.Line-1):
		d.excerpt, d.start, d.width = excerpt(in.lines[d.Line-1], max(column-1, 0), width)
	}
	r.doc.diagnostics = append(r.doc.diagnostics, d)
}

func (s *step) String() string {
	switch {
	case s == nil:
		return ""
	case s.index >= 0:
		return s.parent.String() + "[" + strconv.Itoa(s.index) + "]"
	case s.parent == nil:
		return s.key
	}
	return s.parent.String() + "." + s.key
}
