package config

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/renderer/renderer/pkg/internal/diag"
)

// parse returns the one document in text, or nil after reporting why there is none.
func parse(name string, text []byte) (*yaml.Node, diag.Report) {
	if len(text) > MaxSize {
		r := diag.NewReport(name, nil, nil)
		r.Errorf("the config is larger than the limit of %d MiB", MaxSize>>20)
		return nil, r
	}
	text = toUTF8(text)
	documents, err := parseDocuments(text)
	r := diag.NewReport(name, text, nil)
	switch {
	case err != nil:
		reportSyntax(r, text, err)
	case len(documents) == 0:
		r.Errorf("the config is empty")
	case len(documents) > 1:
		r.NodeErrorf(documents[1], "a second YAML document starts here, but a config describes one cluster; remove the --- before it, or give it a file of its own")
	default:
		return documents[0], diag.NewReport(name, text, documents[0])
	}
	return nil, r
}

// toUTF8 drops a byte order mark and converts UTF-16, so that excerpts match the positions.
func toUTF8(text []byte) []byte {
	converted, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return text
	}
	return converted
}

// parseDocuments returns the documents that have content.
func parseDocuments(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for len(documents) < 2 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && !isNull(document.Content[0]) {
			documents = append(documents, document.Content[0])
		}
	}
	return documents, nil
}

func reportSyntax(r diag.Report, text []byte, err error) {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.Errorf("not valid YAML: %v", err)
		return
	}
	line, column := syntax.Mark.Line, syntax.Mark.Column
	if line == 0 { // the reader knows only the offset of a bad byte
		line, column = 1+bytes.Count(text[:min(syntax.Mark.Index, len(text))], []byte("\n")), 1
	}
	lines := strings.Split(string(text), "\n")
	if line <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t") {
		r.LineErrorf(line, column, "this line is indented with a tab; YAML takes only spaces")
		return
	}
	if context := syntax.ContextMark; context.Line > 0 && context.Line != line {
		r.LineErrorf(line, column, "not valid YAML: %s, %s that starts on line %d", syntax.Message, syntax.ContextMsg, context.Line)
		return
	}
	r.LineErrorf(line, column, "not valid YAML: %s", syntax.Message)
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
