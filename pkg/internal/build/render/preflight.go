package render

import (
	"github.com/renderer/renderer/pkg/internal/build/preflight"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// Minors returns by name the programs that a preflight can use, each with the minor version that it has to be of.
func (p *Plan) Minors() map[string]string { return preflight.Minors(p.nodes) }

// Preflight returns the trials that put this plan to these real programs.
func (p *Plan) Preflight(binaries map[string]trial.Binary) (*preflight.Preflight, error) {
	return preflight.New(p.nodes, p.manifests, binaries)
}
