package object

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Document is one document of a file, which need not be a whole object: a patch is not.
type Document struct {
	// Value is made of map[string]any, []any, string, int64, float64, bool and nil.
	Value any
	Node  *yaml.Node
}

// Documents returns the documents of a YAML or JSON file that are neither empty nor
// faulty. Diagnostics have no excerpt, because any line may belong to a Secret.
func Documents(file string, text []byte) ([]Document, diag.Diagnostics) {
	text = diag.UTF8(text)
	nodes, isJSON := diag.JSONNodes(text)
	var diagnostics diag.Diagnostics
	if !isJSON {
		nodes, diagnostics = yamlNodes(file, text)
	}
	var documents []Document
	budget := maxAliased
	for _, node := range nodes {
		r := reader{file: file, budget: &budget}
		if value := r.value(node); len(r.diagnostics) > 0 {
			diagnostics = append(diagnostics, r.diagnostics...)
		} else if value != nil {
			documents = append(documents, Document{value, node})
		}
	}
	return documents, diagnostics
}

func yamlNodes(file string, text []byte) ([]*yaml.Node, diag.Diagnostics) {
	var nodes []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nodes, nil
		case err != nil:
			return nodes, syntaxFault(file, err)
		}
		nodes = append(nodes, document.Content...)
	}
}

func syntaxFault(file string, err error) diag.Diagnostics {
	at, message := diag.Position{File: file, Line: 1}, err.Error()
	if cause, ok := errors.AsType[*yaml.LoadError](err); ok {
		at.Line, at.Column, message = max(cause.Mark.Line, 1), cause.Mark.Column, cause.Message
	}
	if strings.Contains(message, "anchor") {
		// An unquoted password that starts with * would be named as the anchor.
		message = regexp.MustCompile(` '.*'`).ReplaceAllString(message, "")
	}
	return at.Errorf("not valid YAML: %s", message)
}
