package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v4"
)

const maxJSONDepth = 500

// jsonNodes reads text that is a stream of JSON values. The YAML parser would do
// for most, but refuses surrogate pairs and values with no "---" between them.
func jsonNodes(text []byte) ([]*yaml.Node, bool) {
	start := bytes.TrimSpace(text)
	if !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return nil, false
	}
	r := jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	r.decoder.UseNumber()
	var nodes []*yaml.Node
	for len(bytes.TrimSpace(text[r.decoder.InputOffset():])) > 0 {
		node, ok := r.node(0)
		if !ok {
			return nil, false
		}
		nodes = append(nodes, node)
	}
	return nodes, true
}

// jsonReader builds nodes from JSON tokens, and keeps count of the line that each is on.
type jsonReader struct {
	text    []byte
	decoder *json.Decoder
	counted int64 // how much of the text is accounted for in line
	line    int
}

func (r *jsonReader) node(depth int) (*yaml.Node, bool) {
	token, err := r.decoder.Token()
	if err != nil || depth > maxJSONDepth {
		return nil, false
	}
	r.line += bytes.Count(r.text[r.counted:r.decoder.InputOffset()], []byte("\n"))
	r.counted = r.decoder.InputOffset()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value = token
		node.Style = yaml.DoubleQuotedStyle
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.decoder.More() {
			child, ok := r.node(depth + 1)
			if !ok {
				return nil, false
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.decoder.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err == nil
}
