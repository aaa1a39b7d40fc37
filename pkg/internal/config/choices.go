package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/diag"
)

// choose sets into to the option that text names, in any letter case.
func choose[T ~string](into *T, text []byte, options ...T) error {
	names := make([]string, len(options))
	for i, option := range options {
		if names[i] = string(option); strings.EqualFold(names[i], string(text)) {
			*into = option
			return nil
		}
	}
	return fmt.Errorf("got %q, expected one of: %s", text, strings.Join(names, ", "))
}

// Platform is where the machines run.
type Platform string

// Metal is any machine that the user provisions from machines/.
const Metal Platform = "metal"

// decodeNode takes both `platform: metal` and `platform: {metal: {}}`.
func (p *Platform) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	if node.Kind == yaml.ScalarNode {
		reject(r, choose(p, []byte(node.Value), Metal))
		return
	}
	for _, e := range d.entries(r, node) {
		at := r.At(e.key.Value)
		if reject(at, choose(p, []byte(e.key.Value), Metal)); at.Rejected() || isNull(e.value) {
			continue
		}
		for _, setting := range d.entries(at, e.value) {
			unknownKey(at, setting.key, nil)
		}
	}
}

// Waiver names a disputed check that the user has chosen to pass over.
type Waiver string

// The checks that `allow` can waive.
const (
	EvenEtcd     Waiver = "even-etcd"
	RebootQuorum Waiver = "reboot-quorum"
)

func (w *Waiver) UnmarshalText(text []byte) error { return choose(w, text, EvenEtcd, RebootQuorum) }

// disputed reports an error that the user may waive, and names the waiver.
func (c *Config) disputed(r diag.Report, waiver Waiver, format string, args ...any) {
	if !slices.Contains(c.Allow, waiver) {
		r.Errorf("%s; to go on regardless, add `allow: [%s]`", fmt.Sprintf(format, args...), waiver)
	}
}
