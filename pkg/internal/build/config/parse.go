package config

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// parse returns the one document in a config file, or nil after reporting why there is none.
func parse(name string, data []byte) (*yaml.Node, diag.Report) {
	if err := checkSize(data); err != nil {
		r := diag.NewReport(name, nil, nil)
		r.Add(err)
		return nil, r
	}
	if err := ciphertext.Refuse(data); err != nil {
		r := diag.NewReport(name, nil, nil)
		r.Errorf("this file %v", err)
		return nil, r
	}
	text := textfile.Decode(data)
	if textfile.NULLine(text) > 0 {
		text = nil // no excerpts: secrets cannot be found and masked in a misread file
	}
	roots, problem := yamldoc.Parse(data)
	documents := slices.DeleteFunc(yamldoc.WithColumns(data, roots), yamldoc.IsNull)
	r := diag.NewReport(name, text, nil)
	switch {
	case problem != nil && problem.TooDeep:
		r.LineErrorf(problem.Line, problem.Column, "the config nests deeper than the limit of %d levels", maxDepth)
	case problem != nil:
		r.LineErrorf(problem.Line, problem.Column, "%s", problem.Message)
	case len(documents) == 0:
		r.Errorf("the config is empty; `render init` prints one to start from")
	case len(documents) > 1:
		r.NodeErrorf(documents[1], "a second YAML document starts here, but a config describes one cluster; "+
			"remove the --- before it, or give it a file of its own")
	default:
		return documents[0], diag.NewReport(name, text, documents[0])
	}
	return nil, r
}
