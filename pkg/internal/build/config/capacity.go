package config

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// dockerBridge is taken on every machine that runs the renderer with Docker.
var dockerBridge = netip.MustParsePrefix("172.17.0.0/16")

const defaultMaxPods = 110

// checkCapacity finds what the pod and service ranges leave no room for, besides the nodes' own addresses.
func (c *Config) checkCapacity() {
	n, r := c.Network, c.Source.At("network")
	outside := func(host string) error {
		if ip, err := netip.ParseAddr(host); err == nil {
			return n.outside(c.Source, ip)
		}
		return nil
	}
	c.Source.At("delivery", "url").Add(outside(c.Delivery.Host()))
	c.Source.At("downloads", "mirror").Add(outside(c.Downloads.Mirror.Parsed().Hostname()))
	registry, _, _ := strings.Cut(string(c.Images.Mirror), "/")
	c.Source.At("images", "mirror").Add(outside((&url.URL{Host: registry}).Hostname()))
	for key, proxy := range map[string]*Text{"http": c.Proxy.HTTP, "https": c.Proxy.HTTPS} {
		if u, err := url.Parse(ProxyURL(proxy, false)); err == nil {
			c.Source.At("proxy", key).Add(outside(u.Hostname()))
		}
	}
	if c.Etcd.External != nil {
		for i, endpoint := range c.Etcd.External.Endpoints {
			c.Source.At("etcd", "external", "endpoints").Index(i).Add(outside(endpoint.Parsed().Hostname()))
		}
	}
	usesDocker := slices.ContainsFunc(c.ControlPlane.Nodes, func(node Node) bool {
		return Layered(c.MachineDefaults, c.ControlPlane.Machine, node.Machine).OS != machine.FedoraCoreOS
	})
	for key, ranges := range map[string][]Range{"podCIDR": n.PodCIDR, "serviceCIDR": n.ServiceCIDR} {
		if usesDocker && slices.ContainsFunc(ranges, func(taken Range) bool { return taken.Overlaps(dockerBridge) }) {
			r.At(key).Warnf("this overlaps %s, which Docker's bridge takes on the control-plane nodes unless you move it", dockerBridge)
		}
	}
	for _, node := range c.nodes() {
		if usesDocker && slices.ContainsFunc(node.Address, func(a Address) bool { return dockerBridge.Contains(a.Addr) }) {
			node.Source.At("address").Warnf("this lies in %s, which Docker's bridge takes on the control-plane nodes unless you move it", dockerBridge)
			break
		}
	}
	addresses := c.podsPerNode()
	if addresses < defaultMaxPods && Layered(c.MachineDefaults).Kubelet.Settings["maxPods"] == nil {
		r.At("nodeMask").Warnf("this leaves a node %d addresses, and it takes up to %d pods; set machineDefaults.kubelet.maxPods", addresses, defaultMaxPods)
	}
	for _, l := range c.layers() {
		for i, server := range l.DNS {
			l.source.At("dns").Index(i).Add(n.outside(c.Source, server.Addr))
		}
		if pods, err := strconv.Atoi(string(l.Kubelet.Settings["maxPods"])); err == nil && pods > addresses {
			l.source.At("kubelet", "maxPods").Warnf("a node has addresses for only %d pods, with a network.nodeMask of %s", addresses, shown(r.At("nodeMask"), n.NodeMask))
		}
	}
}

// podsPerNode is unbounded where it is not known, or not ours to say.
func (c *Config) podsPerNode() int {
	least, n := 1<<30, c.Network
	if n.Provider != Flannel || !usable(n.PodCIDR) || len(n.NodeMask) != len(n.PodCIDR) {
		return least
	}
	for i, pods := range n.PodCIDR {
		if bits := pods.Addr().BitLen() - n.NodeMask[i]; bits >= minPodBits && bits < 30 {
			least = min(least, 1<<bits-3) // the range's own address, the bridge's and the broadcast address
		}
	}
	return least
}
