package diag

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// locate follows a path from root. It returns the node to point at, which is the
// nearest that exists, and the path's own value, which is nil if it is absent.
func (s *step) locate(root *yaml.Node) (shown, value *yaml.Node) {
	if s == nil {
		return root, root
	}
	shown, parent := s.parent.locate(root)
	if parent == nil {
		return shown, nil
	}
	parent = Dealias(parent)
	if s.index >= 0 {
		if parent.Kind != yaml.SequenceNode { // one value that stands for a list
			return shown, parent
		}
		if s.index >= len(parent.Content) {
			return shown, nil
		}
		return parent.Content[s.index], parent.Content[s.index]
	}
	key, value := lookup(parent, s.key, map[*yaml.Node]bool{})
	if value == nil {
		return shown, nil
	}
	isEmpty := value.Kind == yaml.ScalarNode && value.Value == "" && value.Style == 0
	if value.Line == key.Line && !isEmpty {
		return value, value
	}
	return key, value
}

// lookup finds a key, also through merge keys. It visits each mapping once,
// since one may merge itself, or another many times over.
func lookup(mapping *yaml.Node, name string, seen map[*yaml.Node]bool) (key, value *yaml.Node) {
	if mapping.Kind != yaml.MappingNode || seen[mapping] {
		return nil, nil
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		k, v := mapping.Content[i], mapping.Content[i+1]
		switch {
		case k.Tag == "!!merge":
			merged = append(merged, Items(v)...)
		case Dealias(k).Value == name:
			return k, v
		}
	}
	seen[mapping] = true
	for _, m := range merged {
		if key, value := lookup(Dealias(m), name, seen); key != nil {
			return key, value
		}
	}
	return nil, nil
}

// Dealias returns the node that an alias stands for, and any other node as it is.
func Dealias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode && node.Alias != nil {
		return node.Alias
	}
	return node
}

// Items returns the items of a list, or else the node as a list of one.
func Items(node *yaml.Node) []*yaml.Node {
	node = Dealias(node)
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

func widthOf(node *yaml.Node) int {
	width := utf8.RuneCountInString(node.Value)
	switch {
	case node.Kind == yaml.AliasNode:
		return width + 1
	case node.Kind != yaml.ScalarNode || strings.Contains(node.Value, "\n"):
		return 1
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return width + 2
	}
	return width
}
