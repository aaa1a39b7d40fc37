package nodeconfig

import (
	"fmt"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/filecheck"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// checkPolicyFiles checks the contents of each file that a flag of the control plane names, and of those that it
// names in turn.
func checkPolicyFiles(in Inputs, m cluster.Machine, model *machine.Machine) {
	for _, p := range programsOn(in, m, model) {
		for _, flag := range p.flags {
			// With no policy, the API server does not open the webhook's file.
			isIdle := flag.Name() == "audit-webhook-config-file" && p.flags.Value("audit-policy-file") == ""
			counts := flag == p.flags.Last(flag.Name()) && flag.Value() != "" && !isIdle
			if format := filecheck.ForFlag(p.Name, flag.Name()); format != nil && counts {
				p.checkContents(p.absolute(flag.Value()), format)
			}
		}
	}
}

// checkContents ends, since no format names a file of its own format or of one that leads to it.
func (p runningProgram) checkContents(name string, format filecheck.Format) {
	onHost, _ := p.onHost(name)
	i := indexOfFile(p.model, onHost)
	users := p.usersFile(onHost)
	isUnread := users != nil && users.Contents.IsUnopened()
	if i < 0 || isUnread || p.model.Files[i].IsLink() {
		return
	}
	file := filecheck.File{Path: name, Data: p.model.Files[i].Data, Secret: p.model.Files[i].Secret}
	result := format.Check(file, filecheck.Reader{
		Release:            p.in.Cluster.Config.Kubernetes.Release,
		Flags:              p.flags,
		SystemIsPrivileged: p.in.SystemIsPrivileged,
	})
	for _, problem := range result.FlagProblems {
		problem.Report(p.sourceOf(problem.Flags...))
	}
	for _, d := range result.Diagnostics {
		p.reportIn(onHost, d)
	}
	for _, reference := range result.References {
		if d, isMissing := p.missing(reference, file.Secret); isMissing {
			p.reportIn(onHost, d)
		} else if reference.Format != nil {
			p.checkContents(reference.Path, reference.Format)
		}
	}
}

// missing says why the program would not find a file that another one names.
func (p runningProgram) missing(reference filecheck.Reference, inSecret bool) (diag.Diagnostic, bool) {
	d := diag.Diagnostic{Position: reference.Position, Path: reference.Field}
	shown := reference.Path
	if inSecret {
		shown = "a file"
	}
	onHost, mounted := p.onHost(reference.Path)
	switch {
	case !mounted && !comesWithContainer(reference.Path):
		d.Message = fmt.Sprintf("this names %s, which the pod of %s does not mount; put the file in %s/ with files",
			shown, p.Name, p.keyDir())
	case p.lacks(onHost):
		d.Message = fmt.Sprintf("this names %s, which is not among the files of %s; %s does not start without it",
			shown, p.node.Name, p.Name)
		// A unit of the user's may write it.
		d.Warning = len(p.node.Settings.Units)+len(p.node.Settings.Merge) > 0
	}
	return d, d.Message != ""
}

// reportIn records a diagnostic about a line of a file where the config has that file. A built-in file has no such
// place, and what a key puts in one has been checked with the config.
func (p runningProgram) reportIn(onHost string, d diag.Diagnostic) {
	name := path.Base(onHost)
	if file := p.usersFile(onHost); file != nil && file.Contents != nil {
		file.Contents.ReportWithin(name, d)
		return
	}
	for _, merged := range p.node.Settings.Merge {
		files := additionsOf(p.node, merged).Files
		if slices.ContainsFunc(files, func(f machine.File) bool { return f.Path == onHost }) {
			if d.Path != "" {
				d.Message = d.Path + ": " + d.Message
			}
			message := fmt.Sprintf("in line %d of %s, %s", d.Line, name, d.Message)
			merged.Source().AddWithin(diag.Diagnostic{Warning: d.Warning, Message: message})
		}
	}
}
