// Package filecheck validates the files that the control plane reads as it starts: the audit policy, the files for
// authentication, authorization, admission and encryption, the scheduler's config, and those that these name.
//
// A file is decoded as its program decodes it, with Kubernetes' own types. The audit, Pod Security and tracing
// validators are Kubernetes' too. The others would link CEL, so only their commonest rules are here, and
// `validate --binaries` asks the programs for the rest. Nothing is read from the host: a file that names another gets
// a Reference, for the caller to look up among the machine's files.
package filecheck

import (
	"fmt"
	"path"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// File is one file, as a program finds it.
type File struct {
	// Path is where it is in the pod. It is empty for the text of a key in the config.
	Path string
	Data []byte
	// Secret keeps all of its text out of the messages.
	Secret bool
}

// Reader is the program that reads a file.
type Reader struct {
	Release release.Release
	Flags   cmdline.Line
	// SystemIsPrivileged is true if kube-system is labelled so that Pod Security lets any pod in.
	SystemIsPrivileged bool
}

// Result is all that was found in a file.
type Result struct {
	// Diagnostics have their positions within the file.
	Diagnostics diag.Diagnostics
	// FlagProblems are those of the flags that do not go with this file.
	FlagProblems flagcheck.Problems
	References   []Reference
}

// Reference is a file that another one names, and that the program cannot start without.
type Reference struct {
	// Path is absolute, in the pod.
	Path string
	// Field is the one that names it, and Position its place.
	Field    string
	Position diag.Position
	// Format is nil if the contents go unchecked.
	Format Format
}

// Format checks one kind of document. That may be a part of a file, whose place is then r.
type Format func(c *check, r diag.Report, data []byte)

// ForFlag returns the format of the file that a flag names, or nil if the contents go unchecked.
func ForFlag(program, flag string) Format {
	if program == staticpod.Scheduler && flag == "config" {
		return scheduler
	}
	switch flag {
	case "admission-control-config-file":
		return admission
	case "audit-policy-file":
		return auditPolicy
	case "authentication-config":
		return authentication
	case "authorization-config":
		return authorization
	case "egress-selector-config-file":
		return egressSelector
	case "encryption-provider-config":
		return encryption
	case "tracing-config-file":
		return tracing
	case "audit-webhook-config-file", "authentication-token-webhook-config-file", "authorization-webhook-config-file":
		return kubeconfig
	}
	return nil
}

// check is the state of checking one file.
type check struct {
	Reader
	Result
	file File
	root diag.Report
	// syntax is why the file is not YAML. It is reported only if the program's own decoder refuses the file.
	syntax *yamldoc.ParseError
}

// Check validates a file.
func (f Format) Check(file File, reader Reader) Result {
	roots, syntax := yamldoc.Parse(file.Data)
	var first *yaml.Node // the programs read no further
	if len(roots) > 0 {
		first = roots[0]
		syntax = nil
	}
	c := &check{Reader: reader, file: file, root: diag.NewReport("", nil, first), syntax: syntax}
	f(c, c.root, file.Data)
	c.Diagnostics = c.root.Diagnostics()
	return c.Result
}

// quote returns a value of the file for a message.
func (c *check) quote(value string) string {
	if c.file.Secret {
		return "a value that is not shown"
	}
	return fmt.Sprintf("%q", value)
}

// refer notes that the field at r names a file. The program takes a relative name from dir.
func (c *check) refer(r diag.Report, dir, name string, format Format) {
	if name == "" {
		return
	}
	if !path.IsAbs(name) {
		name = path.Join(dir, name)
	}
	c.References = append(c.References, Reference{path.Clean(name), r.Path(), r.Position(), format})
}

// referAbsolute is refer for a field that has to hold an absolute path.
func (c *check) referAbsolute(r diag.Report, name string, format Format) {
	if !path.IsAbs(name) {
		r.Errorf("got %s, expected an absolute path, such as one in %s/", c.quote(name), c.dir())
		return
	}
	c.refer(r, workingDir, name, format)
}

// workingDir is that of the programs' images.
const workingDir = "/"

func (c *check) dir() string { return path.Dir(c.file.Path) }
