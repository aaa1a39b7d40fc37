// Package yamldoc reads and writes YAML and JSON files, and knows nothing of what they describe.
// Parse turns a file into nodes, a Decoder fills Go values from them, and Marshal writes values back.
//
// Text stays as it was written, in both directions. Every error has a line, and no error from Parse
// quotes the file, which may hold secrets.
package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/textfile"
)

// Parse returns the root node of each document in a file, in any encoding that textfile reads.
// After a syntax error it also returns the documents that came before.
func Parse(data []byte) ([]*yaml.Node, *ParseError) {
	text := textfile.Decode(data)
	if line := textfile.NULLine(text); line > 0 {
		return nil, &ParseError{Line: line, Column: 1, Message: textfile.ErrEncoding.Error()}
	}
	var damage []textfile.Damage
	if bytes.Contains(text, []byte("\ufffd")) { // which is what damage is decoded to
		damage = textfile.FindDamage(data)
	}
	roots, err := parseText(text)
	if err != nil {
		return roots, syntaxError(text, damage, err)
	}
	if line := damagedLine(text, damage, roots); line > 0 {
		return nil, &ParseError{Line: line, Column: 1, Message: textfile.ErrDamaged.Error()}
	}
	return roots, nil
}

func parseText(text []byte) ([]*yaml.Node, error) {
	if roots, isJSON := jsonNodes(text); isJSON {
		return roots, nil
	}
	return yamlNodes(text)
}

func yamlNodes(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return roots, err
		}
		roots = append(roots, document.Content...)
	}
}

// damagedLine returns the first line on which decoding damaged a key or value, or 0. To tell those from
// comments, and from a U+FFFD that the user wrote or escaped, it parses the text again with another
// character at each damaged place, and looks for a node that has changed.
func damagedLine(text []byte, damage []textfile.Damage, roots []*yaml.Node) int {
	if len(damage) == 0 {
		return 0
	}
	altered := slices.Clone(text)
	for _, d := range damage {
		copy(altered[d.Offset:], "\ufffc")
	}
	others, _ := parseText(altered) // a failure leaves documents out, which counts as a change
	changed := firstChanged(roots, others)
	if changed == nil {
		return 0
	}
	first := changed.Line
	if changed.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		first++ // only a comment can follow the | or >
	}
	for _, d := range damage {
		if d.Line >= first {
			return d.Line
		}
	}
	return changed.Line
}

func firstChanged(nodes, others []*yaml.Node) *yaml.Node {
	for i, node := range nodes {
		if i >= len(others) || node.Value != others[i].Value {
			return node
		}
		if changed := firstChanged(node.Content, others[i].Content); changed != nil {
			return changed
		}
	}
	return nil
}

// WithColumns returns the documents of a file that Parse has accepted, with a column on every node where
// that is possible. Parse gives only lines for JSON, which it reads with a JSON parser.
func WithColumns(data []byte, roots []*yaml.Node) []*yaml.Node {
	if len(roots) == 0 || roots[0].Column > 0 {
		return roots
	}
	if asYAML, err := yamlNodes(textfile.Decode(data)); err == nil {
		return asYAML
	}
	return roots
}

// CountItems estimates the keys and items in a file from its punctuation. The parser's memory grows
// with this count and not with the file's size, so a caller can set a limit before it parses.
func CountItems(data []byte) int {
	count := 0
	for i, c := range data {
		switch c {
		case ',', '[', '{', ':':
			count++
		case '-', '?':
			if i+1 == len(data) || data[i+1] <= ' ' {
				count++
			}
		}
	}
	return count
}

// IsNull reports whether a node is null, or was left empty.
func IsNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
