package nodeconfig

import (
	"io/fs"
	"net/netip"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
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
	}
	text, err := yamldoc.Marshal(id)
	b.fail(err)
	return string(text)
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
	if len(b.node.Subnets) > 0 {
		b.addStaticAddress()
	}
}

type staticAddressValues struct {
	Interface config.Interface
	MTU       int // 0 leaves it to the OS
	// Links has one for each IP family in which the machine has an address or a DNS server.
	Links []link
}

// link is a machine's static settings in one IP family.
type link struct {
	Family  string
	Subnet  netip.Prefix
	Gateway netip.Addr
	DNS     []netip.Addr
}

func (b *builder) addStaticAddress() {
	values := staticAddressValues{Interface: b.node.Settings.Interface, MTU: b.Cluster.Config.Network.MTU}
	for _, l := range []link{linkOf(b.node, "ipv4", netip.Addr.Is4), linkOf(b.node, "ipv6", netip.Addr.Is6)} {
		if l.Subnet.IsValid() || len(l.DNS) > 0 {
			values.Links = append(values.Links, l)
		}
	}
	system := b.host.OS
	mode := fs.FileMode(0o644) // networkd reads it as a user of its own
	if path.Ext(system.StaticAddress) == ".nmconnection" {
		mode = 0o600 // NetworkManager ignores a file that others can read, though this one holds no secret
	}
	contents := b.text(system.StaticAddressTemplate, values)
	b.add(machine.File{Path: system.StaticAddress, Mode: mode, Data: []byte(contents)})
}

func linkOf(m cluster.Machine, family string, inFamily func(netip.Addr) bool) link {
	l := link{Family: family}
	for _, subnet := range m.Subnets {
		if inFamily(subnet.Addr()) {
			l.Subnet = subnet
		}
	}
	for _, gateway := range m.Settings.Gateway {
		if l.Subnet.IsValid() && inFamily(gateway.Addr) {
			l.Gateway = gateway.Addr
			break
		}
	}
	for _, server := range m.Settings.DNS {
		if inFamily(server.Addr) {
			l.DNS = append(l.DNS, server.Addr)
		}
	}
	return l
}
