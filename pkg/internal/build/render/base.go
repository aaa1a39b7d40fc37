package render

import (
	"io/fs"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// addBase adds what every node has, on every OS.
func (n *node) addBase() {
	n.model.Dirs = []machine.Dir{{Path: paths.StaticPods, Mode: 0o755}, {Path: "/opt/cni/bin", Mode: 0o755}}
	if n.Named {
		n.addFile(paths.Hostname, 0o644, n.Name+"\n")
	}
	if !n.Joins() { // the others get it with their credentials
		n.model.AddFiles(path.Dir(paths.ClusterCA), n.tree.rootFiles(pki.Kubelet))
	}
	containerd := machine.File{Path: paths.ContainerdConfig, Mode: 0o644, Data: []byte(n.containerdConfig())}
	containerd.Secret = configuresRegistryAccess(n.Settings.Containerd)
	if len(n.tree.cluster.Config.Images.Credentials) > 0 {
		containerd.Mode = 0o600
		containerd.Secret = true
	}
	n.addFile(paths.IdentityFile, 0o644, n.identity())
	n.addFile("/etc/modules-load.d/kubernetes.conf", 0o644, n.text("node/modules.conf"))
	n.addFile("/etc/sysctl.d/80-kubernetes.conf", 0o644, n.text("node/sysctl.conf"))
	n.addFile(path.Join(n.OS.Bin, "render-fetch"), 0o755, n.text("node/render-fetch"))
	n.addFile(paths.KubeletConfig, 0o644, n.kubeletConfig())
	n.model.Files = append(n.model.Files, containerd)
	n.addUnit("node/kubelet-download.service", nil)
	n.addUnit("node/kubelet.service", new(true))

	var keys []string
	for _, key := range n.tree.cluster.Config.SSHKeys {
		if !slices.Contains(keys, string(key)) {
			keys = append(keys, string(key))
		}
	}
	if len(keys) > 0 {
		n.model.Users = []machine.User{{Name: n.OS.User, SSHKeys: keys}}
	}
}

// addOS adds what its row in the table of operating systems asks for.
func (n *node) addOS() {
	for target, template := range n.OS.Files {
		n.addFile(target, 0o644, n.text(template))
	}
	if n.OS.ContainerdDropin != "" {
		n.addDropin("containerd.service", "10-render.conf", n.text(n.OS.ContainerdDropin))
	}
	if n.OS.Installs {
		n.addUnit("os/render-packages.service", nil)
	} else {
		n.model.Unit("containerd.service").Enabled = new(true)
	}
	if n.OS.Installs && n.Settings.Updates.Reboots() {
		n.addUnit("os/render-reboot.service", nil)
		n.addUnit("os/render-reboot.timer", new(true))
	}
	if len(n.Subnets) > 0 {
		mode := fs.FileMode(0o644) // networkd reads as a user of its own
		if path.Ext(n.OS.StaticAddress) == ".nmconnection" {
			mode = 0o600 // and NetworkManager ignores a file that others can read
		}
		n.addFile(n.OS.StaticAddress, mode, n.text(n.OS.StaticAddressTemplate))
	}
}

// After returns the units that have to run before anything is fetched, followed by more.
func (n *node) After(more ...string) string {
	units := []string{"network-online.target"}
	if n.OS.Installs {
		units = append(units, "render-packages.service")
	}
	return strings.Join(slices.DeleteFunc(append(units, more...), func(unit string) bool { return unit == "" }), " ")
}

// RunsRenderer reports whether the node needs the renderer's binary, and so its image.
func (n *node) RunsRenderer() bool { return n.ControlPlane || n.Etcd }

// link is a node's static settings in one IP family.
type link struct {
	Family  string
	Subnet  netip.Prefix
	Gateway netip.Addr
	DNS     []netip.Addr
}

// Links returns one for each family in which the node has an address or a DNS server.
func (n *node) Links() []link {
	var links []link
	for _, family := range []string{"ipv4", "ipv6"} {
		l, in := link{Family: family}, func(ip netip.Addr) bool { return ip.Is4() == (family == "ipv4") }
		for _, subnet := range n.Subnets {
			if in(subnet.Addr()) {
				l.Subnet = subnet
			}
		}
		for _, gateway := range slices.Backward(n.Settings.Gateway) {
			if in(gateway.Addr) && l.Subnet.IsValid() {
				l.Gateway = gateway.Addr
			}
		}
		for _, server := range n.Settings.DNS {
			if in(server.Addr) {
				l.DNS = append(l.DNS, server.Addr)
			}
		}
		if l.Subnet.IsValid() || len(l.DNS) > 0 {
			links = append(links, l)
		}
	}
	return links
}

// MTU is that of the machines' network, or 0.
func (n *node) MTU() int { return n.tree.cluster.Config.Network.MTU }
