package nodeconfig

import (
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// addBase adds what every machine has, on every OS, besides the kubelet and containerd.
func (b *builder) addBase() {
	b.addDir(paths.StaticPods, 0o755)
	b.addDir("/opt/cni/bin", 0o755)
	if b.node.Named {
		b.addFile(paths.Hostname, b.node.Name+"\n")
	}
	b.addHostname()
	if !b.node.Joins() { // the others get the CA with their credentials
		b.model.AddFiles(path.Dir(paths.ClusterCA), b.rootFiles(pki.Kubelet))
	}
	b.addFile(paths.IdentityFile, b.identity())
	b.addFile("/etc/modules-load.d/kubernetes.conf", b.text("node/modules.conf", noValues{}))
	b.addFile("/etc/sysctl.d/80-kubernetes.conf", b.text("node/sysctl.conf", struct{ IPv6 bool }{b.Cluster.HasIPv6()}))
	b.addSSHKeys()
}

func (b *builder) identity() string {
	c := b.Cluster
	id := record.Identity{Cluster: c.Name, Node: b.node.Node, Kubernetes: c.Kubernetes, Etcd: b.node.Etcd}
	if b.node.ControlPlane {
		id.Hosting = c.Hosting
		id.API = b.node.URL(record.APIServerPort)
		id.ExternalEtcd = len(c.Etcd) == 0
	} else if b.node.Joins() {
		id.API = c.Endpoint.URL()
	}
	if b.runsRenderer() {
		id.KeyAlgorithm = c.KeyAlgorithm
		id.CertLifetime = c.CertLifetime
		id.MetricsAuthorizers = b.metricsAuthorizers()
	}
	id.Roots = b.keys.Stages().Only(id.HeldRoots()...)
	text, err := yamldoc.Marshal(id)
	b.fail(err)
	return string(text)
}

// metricsAuthorizers has a node's own API server first, which takes no load balancer.
func (b *builder) metricsAuthorizers() []string {
	if !b.Cluster.Metrics.ControlPlane {
		return nil
	}
	var servers []string
	if b.node.ControlPlane {
		servers = append(servers, b.node.URL(record.APIServerPort))
	}
	return slices.Compact(append(servers, b.Cluster.Endpoint.URL()))
}

func (b *builder) addSSHKeys() {
	var keys []string
	for _, key := range b.Cluster.Config.SSHKeys {
		if !slices.Contains(keys, string(key)) { // Ignition refuses a repeated one
			keys = append(keys, string(key))
		}
	}
	if len(keys) > 0 {
		b.model.Users = []machine.User{{Name: b.host.OS.User, SSHKeys: keys}}
	}
}

// addOS adds what the machine's row in the table of operating systems asks for.
func (b *builder) addOS() {
	system := b.host.OS
	updates := b.node.Settings.Updates
	for name, template := range system.Files {
		b.addFile(name, b.text(template, updates))
	}
	b.fetchers = append(b.fetchers, system.Updaters...)
	if system.RunnerUnit != "" {
		b.fetchers = append(b.fetchers, system.RunnerUnit)
	}
	if system.Installs {
		b.addFetchingUnit("os/render-packages.service", struct{ RunsRenderer bool }{b.runsRenderer()})
	}
	if system.Installs && updates.Reboots() {
		b.addUnit("os/render-reboot.service", noValues{})
		b.addUnit("os/render-reboot.timer", updates).Enabled = new(true)
	}
	b.addNetwork()
	b.keepInstance()
}

// keepInstance has cloud-init trust what it cached at the first boot. Else a boot that finds no data source counts as
// a new instance's first: it makes new SSH host keys, and a network config that fails on a bond. A cloud's source is
// always there.
func (b *builder) keepInstance() {
	if b.node.Settings.OS == machine.Ubuntu && b.Cluster.Config.Platform.Cloud() == nil {
		b.addFile("/etc/cloud/cloud.cfg.d/91-render-instance.cfg", "manual_cache_clean: true\n")
	}
}
