package config

import (
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// checkKubeletFiles warns of a serving certificate or key that nothing writes. The kubelet opens them only once it has
// reached its runtime, so `validate --binaries` does not find that. A file in any layer counts, since a pool often
// names the path, and each node has its own contents.
func (c *Config) checkKubeletFiles() {
	layers := c.layers()
	written := map[string]bool{}
	var raw []*Merged
	for _, l := range layers {
		for _, f := range l.Files {
			written[f.Path] = true
		}
		raw = append(raw, l.Merge...)
	}
	check := func(at diag.Report, name string) {
		mayHoldIt := func(m *Merged) bool { return m.mayMention(name) }
		if name != "" && !written[name] && !isIssuedOnNode(name) && !slices.ContainsFunc(raw, mayHoldIt) {
			at.Warnf("%s is not among the machines' files; the kubelet exits until something else has written it", name)
		}
	}
	for _, l := range layers {
		r := l.source.At("kubelet")
		for _, key := range []string{"tlsCertFile", "tlsPrivateKeyFile"} {
			check(r.At(key), l.Kubelet.Settings.Text(key))
		}
		for i, flag := range l.Kubelet.ExtraArgs {
			if flag.Name() == "tls-cert-file" || flag.Name() == "tls-private-key-file" {
				check(r.At(extraArgsKey).Index(i), flag.Value())
			}
		}
	}
}

// isIssuedOnNode reports whether a path may be that of a certificate or key which the renderer or the kubelet writes.
func isIssuedOnNode(name string) bool {
	leaf := strings.TrimSuffix(path.Base(name), path.Ext(name))
	isLeaf := path.Dir(path.Dir(name)) == paths.Keys && pki.IsLeafName(leaf)
	return isLeaf || path.Dir(name) == "/var/lib/kubelet/pki" && strings.HasSuffix(name, "-current.pem")
}
