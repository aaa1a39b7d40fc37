package config

import (
	"fmt"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/filecheck"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// checkFileOf checks the text of a key that becomes the data of the file which a flag of the API server names.
func (c *Config) checkFileOf(flag string, text *Text, data []byte) {
	if !text.isKnown() || !c.Kubernetes.known() {
		return
	}
	// The file gets the decoded text, in which a damaged character no longer shows.
	if _, problem := yamldoc.Parse([]byte(text.String())); problem != nil {
		at := diag.Position{Line: problem.Line, Column: problem.Column}
		text.ReportWithin("", diag.Diagnostic{Position: at, Message: problem.Message})
		return
	}
	file := filecheck.File{Data: data, Secret: text.IsSecret()}
	result := filecheck.ForFlag(staticpod.APIServer, flag).Check(file, filecheck.Reader{Release: c.Kubernetes.Release})
	for _, d := range result.Diagnostics {
		text.ReportWithin("", d)
	}
}

// ReportWithin records a diagnostic about a line of the text. The name is that of the file which the text becomes, or
// empty if its key says enough.
func (t *Text) ReportWithin(name string, d diag.Diagnostic) {
	if d.Path != "" {
		d.Message = d.Path + ": " + d.Message
	}
	if name != "" {
		d.Message = "in " + name + ", " + d.Message
	}
	if t.path != "" {
		d.Message = fmt.Sprintf("%s:%d: %s", t.path, d.Line, d.Message)
	}
	t.source.AddWithin(d)
}
