package nodeconfig

import "github.com/renderer/renderer/pkg/internal/model/paths"

// maxNamePrefix leaves space in a label's 63 characters for a hyphen and eight digits.
const maxNamePrefix = 54

// addHostname is for the machines that share a pool's config. Those that DHCP gives no name would all register as
// their image's default, and so as one Node. A cloud names its machines itself.
func (b *builder) addHostname() {
	if b.node.Named || b.Cluster.Config.Platform.Cloud() != nil {
		return
	}
	prefix := b.node.Pool[:min(len(b.node.Pool), maxNamePrefix)]
	values := struct{ Prefix, Kubeconfig string }{prefix, paths.KubeletKubeconfig}
	b.addUnit("node/render-hostname.service", values).Enabled = new(true)
}
