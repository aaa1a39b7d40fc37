package diag

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// file is one of the files that a report is on. The lines of their nodes are numbered as if each file followed the
// one before, as go/token numbers positions. So a node, and any copy of it, says by its Line which file it is from.
type file struct {
	name  string
	lines []string
	root  *yaml.Node
	// offset is what has been added to the Line of each of its nodes.
	offset int
}

func (f file) position(line, column int) Position {
	return Position{File: f.name, Line: line - f.offset, Column: column}
}

func (f *findings) fileAt(line int) file {
	for _, candidate := range slices.Backward(f.files) {
		if line > candidate.offset {
			return candidate
		}
	}
	return f.files[0]
}

// Include takes over the file of a new report, and returns a report on that file which adds to this one's list.
// It changes the Line of the file's nodes, so from then on only NodePosition says where one is.
func (r Report) Include(other Report) Report {
	last := r.doc.files[len(r.doc.files)-1]
	included := other.doc.files[0]
	included.offset = lastLine(last.root)
	shiftLines(included.root, included.offset)
	r.doc.files = append(r.doc.files, included)
	return r.On(included.root)
}

// On returns a report that adds to this one's list, on a tree made from the nodes of its files.
func (r Report) On(root *yaml.Node) Report { return r.doc.reportOn(root) }

// Included returns the names of the files that were given to Include.
func (r Report) Included() []string {
	var names []string
	for _, f := range r.doc.files[1:] {
		names = append(names, f.name)
	}
	return names
}

// IncludedFrom returns the name of the included file that has this field, or "" if the first file has it.
func (r Report) IncludedFrom() string {
	shown, _ := r.path.locate(r.doc.root)
	if shown == nil {
		return ""
	}
	if in := r.doc.fileAt(shown.Line); in.offset > 0 {
		return in.name
	}
	return ""
}

func lastLine(node *yaml.Node) int {
	last := node.Line
	for _, child := range node.Content {
		last = max(last, lastLine(child))
	}
	return last
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}
