package yamldoc

import (
	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Expand returns a copy of a node that has no alias, merge key or repeated key, and shares no node with anything.
// What an alias stood for takes the alias's position. The copy is incomplete if r gets an error.
func (d *Decoder) Expand(r diag.Report, node *yaml.Node) *yaml.Node {
	written := diag.Dealias(node)
	expanded := *written
	expanded.Line = node.Line
	expanded.Column = node.Column
	expanded.Content = nil
	if !d.Enter(r, written) {
		return &expanded
	}
	defer d.Leave()
	switch {
	case written.Kind == yaml.ScalarNode:
	case hasTag(written):
		r.Reject(errTag)
	case written.Kind == yaml.MappingNode:
		for _, e := range d.Entries(r, written) {
			expanded.Content = append(expanded.Content, new(*e.Key), d.Expand(r.At(e.Key.Value), e.Value))
		}
	default:
		for i, item := range written.Content {
			expanded.Content = append(expanded.Content, d.Expand(r.Index(i), item))
		}
	}
	return &expanded
}

// Format returns an expanded node as YAML in block style, without comments or anchors. Text keeps its quotes, or its
// lack of them, since that may decide its type.
func Format(expanded *yaml.Node) ([]byte, error) {
	const neverFold = -1
	return yaml.Dump(bare(expanded),
		yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(neverFold))
}

func bare(node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	if node.Kind == yaml.ScalarNode {
		copied.Style = node.Style
	}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, bare(child))
	}
	return copied
}
