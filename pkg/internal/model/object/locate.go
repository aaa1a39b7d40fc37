package object

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// history says where an object's fields were written: in a file, or in the changes made to an earlier object.
type history struct {
	// node parses the file again. Few objects ever need their nodes, which take far more memory than the text.
	node func() *yaml.Node

	before  *Object
	after   map[string]any
	changes []Change
}

// Change is a step of a kustomization that has acted on an object.
type Change struct {
	At diag.Position
	// Patch is a merge patch or a JSON patch. Its Value is nil for another kind of step, and its Node is nil if
	// its lines are not lines of At's file.
	Patch Document
	// LineOffset is how many lines of the file come before the patch's text.
	LineOffset int
}

// ChangedFrom returns the object with a note of what it was made from, and by which changes, for Locate.
func (o Object) ChangedFrom(before Object, changes []Change) Object {
	// Both are kept, and most of a large object is the same in both.
	o.content = maps.Clone(o.content)
	for key, value := range before.content {
		if _, isKept := o.content[key]; isKept && reflect.DeepEqual(o.content[key], value) {
			o.content[key] = value
		}
	}
	o.history = &history{before: &before, after: o.content, changes: changes}
	return o
}

// Replacing returns the object with all that is known of another, from which the renderer has made it.
func (o Object) Replacing(other Object) Object {
	other.content = o.content
	return other
}

// Locate returns the user's line that wrote a field, or the nearest field that holds it. The field is spelt as the
// API server spells it in a refusal. The position is zero for an object that is the renderer's own.
func (o Object) Locate(field string) diag.Position { return o.locate(resolve(o.content, field)) }

func (o Object) locate(path Path) diag.Position {
	switch {
	case !o.IsUsers() || o.history == nil || len(path) == 0:
		return o.Origin
	case o.history.node != nil:
		return lineOf(path, o.history.node(), o.Origin.File)
	}
	return cmp.Or(o.history.locateChanged(path), o.Origin)
}

func lineOf(path Path, root *yaml.Node, file string) diag.Position {
	return diag.Position{File: file, Line: path.In(diag.NewReport(file, nil, root)).Position().Line}
}

// locateChanged looks for the field in the earlier object if it is the same there, and otherwise in the changes.
func (h *history) locateChanged(path Path) diag.Position {
	existing, now := counterpart(path, h.after, h.after)
	earlier, then := counterpart(path, h.after, h.before.content)
	isMissing := len(existing) < len(path)
	isAsDeep := len(earlier) == len(existing)
	if isAsDeep && (isMissing || reflect.DeepEqual(now, then)) {
		return h.before.locate(earlier)
	}
	for _, change := range slices.Backward(h.changes) {
		if inPatch, sets := change.find(existing, h.after); sets {
			return change.lineOf(inPatch)
		}
	}
	if isAsDeep && !isScalar(now) { // such as the labels, to which a transformer has added one
		return h.before.locate(earlier)
	}
	for _, change := range slices.Backward(h.changes) {
		if change.Patch.Value == nil {
			return change.At
		}
	}
	return diag.Position{}
}

func isScalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

func (c Change) lineOf(inPatch Path) diag.Position {
	if c.Patch.Node == nil {
		return c.At
	}
	at := lineOf(inPatch, c.Patch.Node, c.At.File)
	at.Line += c.LineOffset
	return at
}

// find returns the part of the patch that sets a field of the patched object.
func (c Change) find(path Path, patched map[string]any) (Path, bool) {
	operations, isJSONPatch := c.Patch.Value.([]any)
	if !isJSONPatch {
		inPatch, _ := counterpart(path, patched, c.Patch.Value)
		return inPatch, c.Patch.Value != nil && len(inPatch) == len(path)
	}
	for i, operation := range slices.Backward(operations) {
		depth, overlaps := overlap(TextAt(operation, "path"), path)
		if !overlaps || TextAt(operation, "op") == "test" {
			continue
		}
		_, target := counterpart(path[:depth], patched, patched)
		value := ValueAt(operation, "value")
		differs := nameOf(target) != nameOf(value) || isScalar(target) && isScalar(value) && target != value
		isOtherItem := depth > 0 && path[depth-1].index >= 0 && differs
		if isOtherItem && strings.HasSuffix(TextAt(operation, "path"), "/-") {
			continue
		}
		inValue, _ := counterpart(path[depth:], target, value)
		return slices.Concat(Path{{index: i}, {"value", -1}}, inValue), true
	}
	return nil, false
}

// overlap reports whether a JSON pointer leads to a field, into it or to one that holds it, and how many steps
// the two have in common.
func overlap(pointer string, path Path) (int, bool) {
	parts := SplitPointer(pointer)
	depth := min(len(parts), len(path))
	for i, s := range path[:depth] {
		isItem := s.index >= 0 && (parts[i] == "-" || parts[i] == strconv.Itoa(s.index))
		isKey := s.index < 0 && parts[i] == s.key
		if !isItem && !isKey {
			return 0, false
		}
	}
	return depth, true
}

// counterpart follows a path of one value through another, as far as the other goes. It returns the path there
// and the value at its end.
func counterpart(path Path, own, other any) (Path, any) {
	var followed Path
	for _, s := range path {
		if s.index < 0 {
			fields, _ := other.(map[string]any)
			value, exists := fields[s.key]
			if !exists {
				break
			}
			own, other = ValueAt(own, s.key), value
		} else {
			ownItems, _ := own.([]any)
			otherItems, _ := other.([]any)
			i := sameItem(ownItems, s.index, otherItems)
			if i < 0 {
				break
			}
			own, other = ownItems[s.index], otherItems[i]
			s.index = i
		}
		followed = append(followed, s)
	}
	return followed, other
}

// sameItem returns where another list has an item of a list, or -1. A merge patch reorders the items that have names.
func sameItem(items []any, index int, others []any) int {
	if index >= len(items) {
		return -1
	}
	name := nameOf(items[index])
	isEqual := func(other any) bool { return reflect.DeepEqual(other, items[index]) }
	hasName := func(other any) bool { return nameOf(other) == name }
	switch {
	case index < len(others) && isEqual(others[index]):
		return index
	case slices.ContainsFunc(others, isEqual):
		return slices.IndexFunc(others, isEqual)
	case index < len(others) && hasName(others[index]):
		return index
	case name == "":
		return -1
	}
	return slices.IndexFunc(others, hasName)
}

func nameOf(item any) string { return TextAt(item, "name") }
