package config

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// dockerBridge is taken on every machine that runs the renderer with Docker.
var dockerBridge = netip.MustParsePrefix("172.17.0.0/16")

const defaultMaxPods = 110

// checkCapacity checks the pod and service ranges against everything else that needs an address,
// apart from the nodes' own addresses.
func (c *Config) checkCapacity() {
	c.checkServersOutsideRanges()
	c.checkDockerBridge()
	c.checkPodsPerNode()
}

// checkServersOutsideRanges finds a server that machines depend on, and that the cluster's ranges would hide.
func (c *Config) checkServersOutsideRanges() {
	check := func(r diag.Report, host string) {
		if ip, err := netip.ParseAddr(host); err == nil {
			r.Add(c.Network.checkOutside(c.Source, ip))
		}
	}
	check(c.Source.At("delivery", "url"), c.Delivery.Host())
	check(c.Source.At("downloads", "mirror"), c.Downloads.Mirror.Parsed().Hostname())
	registry, _, _ := strings.Cut(string(c.Images.Mirror), "/")
	check(c.Source.At("images", "mirror"), (&url.URL{Host: registry}).Hostname())
	for key, proxy := range map[string]*Text{"http": c.Proxy.HTTP, "https": c.Proxy.HTTPS} {
		if u, err := url.Parse(ProxyURL(proxy, false)); err == nil {
			check(c.Source.At("proxy", key), u.Hostname())
		}
	}
	if c.Etcd.External != nil {
		for i, endpoint := range c.Etcd.External.Endpoints {
			check(c.Source.At("etcd", "external", "endpoints").Index(i), endpoint.Parsed().Hostname())
		}
	}
	for _, l := range c.layers() {
		for i, server := range l.DNS {
			l.source.At("dns").Index(i).Add(c.Network.checkOutside(c.Source, server.Addr))
		}
	}
}

func (c *Config) checkDockerBridge() {
	usesDocker := slices.ContainsFunc(c.ControlPlane.Nodes, func(node Node) bool {
		return Layered(c.MachineDefaults, c.ControlPlane.Machine, node.Machine).OS != machine.FedoraCoreOS
	})
	if !usesDocker {
		return
	}
	const taken = "which Docker's bridge takes on the control-plane nodes unless you move it"
	for key, ranges := range map[string][]Range{"podCIDR": c.Network.PodCIDR, "serviceCIDR": c.Network.ServiceCIDR} {
		if slices.ContainsFunc(ranges, func(r Range) bool { return r.Overlaps(dockerBridge) }) {
			c.Source.At("network", key).Warnf("this overlaps %s, %s", dockerBridge, taken)
		}
	}
	for _, node := range c.nodes() {
		if slices.ContainsFunc(node.Address, func(a Address) bool { return dockerBridge.Contains(a.Addr) }) {
			node.Source.At("address").Warnf("this lies in %s, %s", dockerBridge, taken)
			return // one warning is enough for a whole subnet
		}
	}
}

func (c *Config) checkPodsPerNode() {
	addresses := c.podsPerNode()
	mask := c.Source.At("network", "nodeMask")
	kubelet := c.MachineDefaults.Kubelet
	hasLimit := kubelet.Settings["maxPods"] != nil || kubelet.Text("", "max-pods", "") != ""
	if addresses < defaultMaxPods && !hasLimit {
		mask.Warnf("this leaves a node %d addresses, and it takes up to %d pods; set machineDefaults.kubelet.maxPods",
			addresses, defaultMaxPods)
	}
	for _, l := range c.layers() {
		pods, err := strconv.Atoi(string(l.Kubelet.Settings["maxPods"]))
		if err == nil && pods > addresses {
			l.source.At("kubelet", "maxPods").Warnf(
				"a node has addresses for only %d pods, with a network.nodeMask of %s",
				addresses, shown(mask, c.Network.NodeMask))
		}
	}
}

// checkPodCapacity finds a kubelet that would turn away the cluster's own pods.
func (c *Config) checkPodCapacity(k *mergedKubelet, role role) {
	needed := c.ownPods(role)
	maxPods := k.number("maxPods", defaultMaxPods)
	// A self-hosted program runs beside its bootstrap pod for a while.
	atBootstrap := len(needed)
	if role == controlPlaneNode && c.ControlPlane.Hosting == record.SelfHosted {
		atBootstrap += len(staticpod.Plane)
	}
	switch {
	case maxPods < 0: // checkValues reports it
	case maxPods < len(needed):
		k.at("maxPods").Errorf("got %d, but the machine has to run %s; expected at least %d, "+
			"and more for your own pods", maxPods, strings.Join(needed, ", "), atBootstrap)
	case maxPods < atBootstrap:
		k.at("maxPods").Warnf("with its bootstrap pods a control-plane node runs %d pods; give it at least that many",
			atBootstrap)
	case k.flags["maxPods"] != nil && maxPods > c.podsPerNode(): // checkPodsPerNode has the setting
		k.at("maxPods").Warnf("a node has addresses for only %d pods, with a network.nodeMask of %s",
			c.podsPerNode(), shown(c.Source.At("network", "nodeMask"), c.Network.NodeMask))
	}
}

// ownPods returns the built-in pods that every machine of a role runs.
func (c *Config) ownPods(role role) []string {
	var pods []string
	if role == etcdNode || role == controlPlaneNode && c.Etcd.Stacked() {
		pods = append(pods, staticpod.Etcd)
	}
	if role == controlPlaneNode {
		pods = append(pods, staticpod.Plane...)
	}
	if role != etcdNode && c.Network.KubeProxy != NoProxy {
		pods = append(pods, "kube-proxy")
	}
	if role != etcdNode && c.Network.Provider == Flannel {
		pods = append(pods, "flannel")
	}
	return pods
}

// podsPerNode returns how many pod addresses a node has. The result is very large if that is not known,
// or if another provider than flannel assigns them.
func (c *Config) podsPerNode() int {
	n := c.Network
	least := 1 << 30
	rangesKnown := usable(n.PodCIDR) && len(n.NodeMask) == len(n.PodCIDR)
	if n.Provider != Flannel || !rangesKnown {
		return least
	}
	for i, pods := range n.PodCIDR {
		if bits := pods.Addr().BitLen() - n.NodeMask[i]; bits >= minPodBits && bits < 30 {
			least = min(least, 1<<bits-3) // the range's own address, the bridge's and the broadcast address
		}
	}
	return least
}
