package object

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	kjson "sigs.k8s.io/json"
	kyaml "sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// These stop aliases that hold themselves or multiply one another.
const (
	maxDepth   = 500
	maxAliased = 500_000
	// A small file gets less, since there may be many.
	leastAliased   = 20_000
	aliasedPerByte = 10
	// bytesPerNode is how much aliased text counts as one more node.
	bytesPerNode = 32
	// maxItems bounds the parser's memory.
	maxItems = 2_000_000
)

// TooLarge is the message for a file that passes one of those.
const TooLarge = "aliases, nesting or the number of values make the document too large"

// reader turns nodes into values. It goes by the nodes, not by a second parse with
// kubectl's library, to know each error's line.
type reader struct {
	file        string
	diagnostics diag.Diagnostics
	depth       int
	aliases     int  // how many aliases are being expanded
	budget      *int // how many more nodes the file's aliases may expand to
}

func (r *reader) errorf(node *yaml.Node, format string, args ...any) {
	at := diag.Position{File: r.file, Line: node.Line, Column: node.Column}
	r.diagnostics = append(r.diagnostics, at.Errorf(format, args...)...)
}

func (r *reader) value(node *yaml.Node) any {
	if *r.budget < 0 {
		return nil
	}
	if r.aliases > 0 {
		*r.budget -= 1 + len(node.Value)/bytesPerNode
	}
	if *r.budget < 0 || r.depth > maxDepth {
		*r.budget = -1
		r.errorf(node, TooLarge)
		return nil
	}
	r.depth++
	defer func() { r.depth-- }()
	switch node.Kind {
	case yaml.AliasNode:
		r.aliases++
		defer func() { r.aliases-- }()
		return r.value(node.Alias)
	case yaml.MappingNode:
		return r.mapping(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = r.value(item)
		}
		return items
	default:
		value, err := scalar(node)
		if err != nil { // its text may quote a secret
			r.errorf(node, "Kubernetes cannot take this value; put it in quotes, without a tag")
		}
		return value
	}
}

func (r *reader) mapping(node *yaml.Node) map[string]any {
	fields := make(map[string]any, len(node.Content)/2)
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == "<<" && pair[0].Style == 0 {
			merged = append(merged, pair[1])
			continue
		}
		key, ok := r.key(pair[0])
		if _, repeated := fields[key]; ok && repeated {
			r.errorf(pair[0], "duplicate key %q", key)
		}
		fields[key] = r.value(pair[1])
	}
	for _, source := range merged {
		r.merge(fields, source)
	}
	return fields
}

func (r *reader) key(node *yaml.Node) (string, bool) {
	switch key := r.value(node).(type) {
	case string:
		return key, true
	case bool, int64, float64:
		return fmt.Sprint(key), true
	default:
		if *r.budget >= 0 {
			r.errorf(node, "expected text as a key, found %s", describe(key))
		}
		return "", false
	}
}

// merge adds the fields behind a "<<" key that the mapping does not have yet.
func (r *reader) merge(fields map[string]any, source *yaml.Node) {
	value := r.value(source)
	sources, ok := value.([]any)
	if !ok {
		sources = []any{value}
	}
	for _, s := range sources {
		more, ok := s.(map[string]any)
		if !ok && *r.budget >= 0 {
			r.errorf(source, "<< expects a mapping, found %s", describe(s))
		}
		for key, value := range more {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
	}
}

// scalar follows YAML 1.1, as kubectl does: a bare no is false, and 010 is 8.
func scalar(node *yaml.Node) (any, error) {
	text := node.Value
	switch {
	case node.Style&yaml.TaggedStyle != 0 && strings.HasPrefix(node.Tag, "!!"):
		return asKubectl(node.Tag + " " + strconv.Quote(text))
	case node.Style != 0:
		return text, nil
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, nil //nolint:nilnil // null is a value
	case "true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON":
		return true, nil
	case "false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF":
		return false, nil
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return n, nil
	}
	if mayBeNumber(text) {
		return asKubectl(text)
	}
	return text, nil
}

func mayBeNumber(text string) bool {
	const inNumbers = "0123456789+-._abcdefABCDEFxXoOinIN"
	unsigned := strings.TrimPrefix(strings.TrimPrefix(text, "-"), "+")
	return strings.IndexAny(unsigned, "0123456789._") == 0 && strings.Trim(text, inNumbers) == ""
}

// asKubectl leaves the rare and subtle scalars to the library that kubectl uses.
func asKubectl(scalar string) (any, error) {
	text, err := kyaml.YAMLToJSON([]byte("- " + scalar))
	if err != nil {
		return nil, err
	}
	var values [1]any
	err = kjson.UnmarshalCaseSensitivePreserveInts(text, &values)
	return values[0], err
}
