package object

import (
	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// Document is one document of a file, which need not be a whole object: a patch is not.
type Document struct {
	// Value is made of map[string]any, []any, string, int64, float64, bool and nil.
	Value any
	Node  *yaml.Node
}

// Documents returns the documents of a YAML or JSON file, without those that are empty or have errors.
// The diagnostics have no excerpt, because any line may belong to a Secret.
func Documents(file string, text []byte) ([]Document, diag.Diagnostics) {
	if yamldoc.CountItems(text) > maxItems {
		return nil, diag.Position{File: file}.Errorf(TooLarge)
	}
	var diagnostics diag.Diagnostics
	nodes, problem := yamldoc.Parse(text)
	if problem != nil {
		at := diag.Position{File: file, Line: problem.Line, Column: problem.Column}
		diagnostics = at.Errorf("%s", problem.Message)
	}
	var documents []Document
	budget := min(leastAliased+aliasedPerByte*len(text), maxAliased)
	for _, node := range nodes {
		r := reader{file: file, budget: &budget}
		value := r.value(node)
		diagnostics = append(diagnostics, r.diagnostics...)
		if len(r.diagnostics) == 0 && value != nil {
			documents = append(documents, Document{value, node})
		}
	}
	return documents, diagnostics
}
