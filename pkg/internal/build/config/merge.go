package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/fragment"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// Merged is a raw Ignition config or cloud-config for a machine.
type Merged struct {
	Text
	// Fragment is set once the config is checked. It stays nil for a secretFile in a review.
	Fragment *fragment.Fragment `json:"-"`
}

func (m *Merged) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	namesFile := len(node.Content) == 2 && slices.Contains([]string{fileKey, secretFileKey}, node.Content[0].Value)
	if node.Kind == yaml.MappingNode && !namesFile {
		r.Reject(errors.New("expected {file: PATH}, {secretFile: PATH}, or the config itself as text after a |"))
		return
	}
	m.Text.decodeNode(d, r, node)
}

// Source is its place in the config.
func (m *Merged) Source() diag.Report { return m.source }

// Fits reports whether an OS reads it. One that a review has not opened may be for any.
func (m *Merged) Fits(os machine.OSName) bool {
	return m.Fragment == nil || m.Fragment.CloudInit == machine.System(os).CloudInit
}

// mayMention reports whether the config holds a text, or has not been opened.
func (m *Merged) mayMention(text string) bool {
	return m != nil && (!m.isKnown() || strings.Contains(m.String(), text))
}

// appendMerged keeps the configs of the layers below, unless a layer has an empty list.
func appendMerged(base, top []*Merged) []*Merged {
	if len(top) == 0 {
		return replaceList(base, top)
	}
	return slices.Concat(base, top)
}

func (m *Merged) check() {
	if m == nil || !m.isKnown() {
		return
	}
	if err := m.checkIntact(); err != nil {
		m.source.Add(err)
		return
	}
	parsed, problems := fragment.Parse(m.Decoded())
	for _, problem := range problems {
		m.report(problem)
	}
	if parsed == nil {
		return
	}
	m.Fragment = parsed
	additions := fragment.Combine([]*fragment.Fragment{parsed}, machine.OS{CloudInit: parsed.CloudInit})
	for _, f := range additions.Files {
		File{Path: f.Path}.checkPath(m.source)
		m.checkFile(f)
	}
	for _, u := range additions.Units {
		if !unitName.MatchString(u.Name) {
			m.source.Errorf("%q is not the name of a unit that can be merged", u.Name)
		}
		for _, d := range u.Dropins {
			if !dropinName.MatchString(d.Name) {
				m.source.Errorf("%q is not the name of a drop-in, which ends in .conf", d.Name)
			}
		}
	}
}

func (m *Merged) checkFile(f machine.File) {
	if !isAccount(f.Owner.User) || !isAccount(f.Owner.Group) {
		m.source.Errorf("the owner of %q has to be a user and a group, each a name or a number", f.Path)
	}
	isPlainTarget := len(f.Data) > 0 && !strings.ContainsFunc(string(f.Data), unicode.IsControl)
	if f.IsLink() && !isPlainTarget {
		m.source.Errorf("the target of the link %q is empty, or holds a control character", f.Path)
	}
}

func (m *Merged) report(problem fragment.Problem) {
	err := errors.New(problem.Message)
	if m.IsSecret() && problem.Line > 0 && !problem.Warning { // a parser's message may quote the text
		err = errors.New("this is not valid; to see why, name it with file in place of secretFile")
	}
	switch {
	case problem.Line > 0:
		err = m.errorAt(problem.Line, err)
	case m.path != "":
		err = fmt.Errorf("%s: %w", m.path, err)
	}
	if problem.Warning {
		m.source.Warnf("%v", err)
		return
	}
	m.source.Add(err)
}
