package diag

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Follow moves down a path as Path writes it, such as rules[0].level.
func (r Report) Follow(path string) Report {
	for part := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' || c == '[' }) {
		index, err := strconv.Atoi(strings.TrimSuffix(part, "]"))
		if err == nil && strings.HasSuffix(part, "]") {
			r = r.Index(index)
		} else {
			r = r.At(strings.TrimSuffix(part, "]"))
		}
	}
	return r
}

// AddWithin records a diagnostic whose position is within the text that this field holds. It points at that line if
// the text is a literal block, whose lines are the document's own, and otherwise at the field.
func (r Report) AddWithin(d Diagnostic) {
	node := r.Node()
	if node != nil {
		node = Dealias(node)
	}
	isBlock := node != nil && node.Kind == yaml.ScalarNode && node.Style&yaml.LiteralStyle != 0
	if !isBlock || d.Line < 1 {
		r.record(d.Warning, d.Message)
		return
	}
	inner := strings.Split(strings.TrimRight(node.Value, "\n"), "\n")
	offset := min(d.Line, len(inner))
	line := node.Line + offset
	column := max(d.Column, 1)
	in := r.doc.fileAt(node.Line)
	if outer := line - in.offset; outer <= len(in.lines) {
		column += max(indentation(in.lines[outer-1])-indentation(inner[offset-1]), 0)
	}
	r.appendIn(in, Diagnostic{Warning: d.Warning, Message: d.Message}, line, column, 1)
}
