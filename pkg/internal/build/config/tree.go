package config

// These work on nodes whose aliases are expanded, and change none of them.

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// entriesOf returns the entries of a mapping, and none for nil or any other node.
func entriesOf(node *yaml.Node) []yamldoc.Entry {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	var entries []yamldoc.Entry
	for pair := range slices.Chunk(node.Content, 2) {
		entries = append(entries, yamldoc.Entry{Key: pair[0], Value: pair[1]})
	}
	return entries
}

// withEntries returns a mapping at the position of another, with those of the entries that have a key.
func withEntries(mapping *yaml.Node, entries []yamldoc.Entry) *yaml.Node {
	changed := *mapping
	changed.Content = nil
	for _, e := range entries {
		if e.Key != nil {
			changed.Content = append(changed.Content, e.Key, e.Value)
		}
	}
	return &changed
}

func without(mapping *yaml.Node, key string) *yaml.Node {
	isKey := func(e yamldoc.Entry) bool { return e.Key.Value == key }
	return withEntries(mapping, slices.DeleteFunc(entriesOf(mapping), isKey))
}

// textAt returns the text of a mapping's key, or "" if it has none.
func textAt(mapping *yaml.Node, key string) string {
	for _, e := range entriesOf(mapping) {
		if e.Key.Value == key {
			return e.Value.Value
		}
	}
	return ""
}

func isEmptyCollection(node *yaml.Node) bool {
	return node.Kind != yaml.ScalarNode && len(node.Content) == 0
}

// isBlank tells a key with nothing after it from a null that is spelt out.
func isBlank(node *yaml.Node) bool { return yamldoc.IsNull(node) && node.Value == "" }

func isTakenBack(node *yaml.Node) bool { return yamldoc.IsNull(node) && !isBlank(node) }
