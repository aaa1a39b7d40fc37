package config

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Network is the pod and service network. The ranges and masks hold one item for
// each IP family, in the same order; the first is the cluster's primary family.
type Network struct {
	Provider          Provider      `json:"provider,omitzero" doc:"What provides the pod network. flannel uses VXLAN on UDP port 8472. With none, you bring your own. Default: flannel"`
	PodCIDR           []Range       `json:"podCIDR,omitzero" doc:"The address range for pods. For dual stack, give an IPv4 and an IPv6 range, with the primary family first. Default: 10.2.0.0/16"`
	ServiceCIDR       []Range       `json:"serviceCIDR,omitzero" doc:"The address range for Services, one for each range in podCIDR and in the same order. The API gets the first address, and DNS the tenth. Default: 10.3.0.0/16"`
	NodeMask          []int         `json:"nodeMask,omitzero" doc:"The prefix length of the part of podCIDR that each node gets, one for each range. Default: 24 for IPv4, 64 for IPv6"`
	ClusterDomain     record.Domain `json:"clusterDomain,omitzero" doc:"The DNS domain of Services. Default: cluster.local"`
	MTU               int           `json:"mtu,omitzero" doc:"The MTU of the network between the machines. Pods get 50 bytes less, which flannel needs. Default: the interface's MTU"`
	Policy            bool          `json:"policy,omitzero" doc:"Enforce NetworkPolicies beside flannel, with kube-network-policies. Every machine's kernel needs the module nft_queue"`
	KubeProxy         ProxyMode     `json:"kubeProxy,omitzero" doc:"The mode of kube-proxy. With none, it does not run. Default: iptables"`
	KubeProxySettings ProxySettings `json:"kubeProxySettings,omitzero" doc:"kube-proxy's settings, as keys of a KubeProxyConfiguration"`
	Manifests         []string      `json:"manifests,omitzero" doc:"Files or directories with the manifests of your own pod network. They need the provider none, and are applied together with the control plane"`
}

// Provider is what gives pods their network.
type Provider string

// The network providers. With NoProvider the user brings one.
const (
	Flannel    Provider = "flannel"
	NoProvider Provider = "none"
)

func (Provider) Choices() []string { return names(Flannel, NoProvider) }

// ProxyMode is how kube-proxy implements Services.
type ProxyMode string

// The modes of kube-proxy.
const (
	IPTables ProxyMode = "iptables"
	NFTables ProxyMode = "nftables"
	NoProxy  ProxyMode = "none"
)

func (ProxyMode) Choices() []string { return names(IPTables, NFTables, NoProxy) }

// The limits of the API server and the controller-manager.
const (
	minServiceBits    = 4 // DNS takes the tenth address
	maxServiceBits    = 20
	maxNodeRangesBits = 16
	minPodBits        = 3
	vxlanOverhead     = 50
	maxMTU            = 65535
)

func (n *Network) setDefaults() {
	setDefault(&n.Provider, Flannel)
	setDefault(&n.KubeProxy, IPTables)
	setDefault(&n.ClusterDomain, "cluster.local")
	if n.PodCIDR == nil {
		n.PodCIDR = []Range{{netip.MustParsePrefix("10.2.0.0/16")}}
	}
	if n.ServiceCIDR == nil {
		n.ServiceCIDR = []Range{{netip.MustParsePrefix("10.3.0.0/16")}}
	}
	if n.NodeMask == nil {
		for _, r := range n.PodCIDR {
			n.NodeMask = append(n.NodeMask, defaultNodeMask(r))
		}
	}
}

func defaultNodeMask(pods Range) int {
	if pods.Addr().Is4() {
		return 24
	}
	return 64
}

func (n Network) check(r diag.Report, c *Config) {
	r.At("podCIDR").Add(onePerFamily(n.PodCIDR))
	r.At("serviceCIDR").Add(onePerFamily(n.ServiceCIDR))
	if usable(n.PodCIDR) {
		n.checkNodeRanges(r, c)
		n.checkMTU(r.At("mtu"))
	}
	if usable(n.ServiceCIDR) {
		n.checkServiceSizes(r.At("serviceCIDR"), c.Kubernetes)
	}
	if usable(n.PodCIDR) && usable(n.ServiceCIDR) {
		n.checkTogether(r)
	}
	n.KubeProxySettings.check(r.At("kubeProxySettings"), n.KubeProxy)
	checkPaths(r.At("manifests"), n.Manifests)
	if n.Policy && n.Provider != Flannel {
		r.At("policy").Errorf("this runs beside flannel, and network.provider is %s; "+
			"remove it, and have your own network enforce NetworkPolicies", n.Provider)
	}
	usesFlannel := n.Provider == Flannel && !r.At("provider").Rejected()
	switch {
	case usesFlannel && len(n.Manifests) > 0:
		r.At("manifests").Errorf("these would run beside flannel, the default provider; set network.provider to none")
	case n.Provider == NoProvider && len(n.Manifests) == 0:
		r.At("provider").Warnf("no node becomes Ready until you install a network; " +
			"list its files in network.manifests to have it applied with the control plane")
	case n.Provider == Flannel && n.KubeProxy == NoProxy:
		r.At("kubeProxy").Warnf("flannel does not implement Services, " +
			"so DNS will not work until you install something that does")
	}
}

func onePerFamily(ranges []Range) error {
	sameFamilyTwice := len(ranges) == 2 && ranges[0].sameFamily(ranges[1].Addr())
	switch {
	case len(ranges) == 0:
		return errors.New("expected one range, or one for each IP family")
	case slices.Contains(ranges, Range{}): // already reported
	case len(ranges) > 2 || sameFamilyTwice:
		return fmt.Errorf("got %d ranges, expected at most one IPv4 and one IPv6", len(ranges))
	}
	return nil
}

// usable reports whether other checks can build on these ranges.
func usable(ranges []Range) bool {
	return onePerFamily(ranges) == nil && !slices.Contains(ranges, Range{})
}

// shown returns a value for a message, marked if the user did not write it.
func shown[T any](r diag.Report, value T) string {
	if r.Written() {
		return fmt.Sprint(value)
	}
	return fmt.Sprintf("%v (the default)", value)
}

// checkTogether compares the two ranges, and points at one that the user wrote.
func (n Network) checkTogether(r diag.Report) {
	at, other := r.At("serviceCIDR"), r.At("podCIDR")
	mine, theirs := n.ServiceCIDR, n.PodCIDR
	if !at.Written() {
		at, other = other, at
		mine, theirs = theirs, mine
	}
	if len(mine) != len(theirs) || !mine[0].sameFamily(theirs[0].Addr()) {
		at.Errorf("%v must have the same IP families, in the same order, as %s %s",
			mine, other.Path(), shown(other, theirs))
		return
	}
	for i := range mine {
		if mine[i].Overlaps(theirs[i].Prefix) {
			at.Errorf("%s overlaps %s %s", mine[i], other.Path(), shown(other, theirs[i]))
		}
	}
}

func (n Network) checkServiceSizes(r diag.Report, version Version) {
	widthIsLimited := version.known() && !version.Can.WideServiceRange
	for _, service := range n.ServiceCIDR {
		width := service.Addr().BitLen()
		switch {
		case service.hostBits() < minServiceBits:
			r.Errorf("%s is too small to hold the API and DNS addresses; use /%d or wider",
				service, width-minServiceBits)
		case service.hostBits() > maxServiceBits && widthIsLimited:
			r.Errorf("%s is wider than the API server of %s takes; use /%d or narrower",
				service, version.MinorName(), width-maxServiceBits)
		}
	}
}

func (n Network) checkNodeRanges(r diag.Report, c *Config) {
	pods := r.At("podCIDR")
	masks := r.At("nodeMask")
	nodes := c.mostNodes()
	if len(n.NodeMask) != len(n.PodCIDR) {
		masks.Errorf("got %d masks for %d pod ranges; give one for each, in the same order",
			len(n.NodeMask), len(n.PodCIDR))
		return
	}
	// Point at something that the user wrote: the mask, the range, or else the largest pool.
	at := pods
	if masks.Written() {
		at = masks
	} else if !pods.Written() && len(c.Pools) > 0 {
		at = slices.MaxFunc(c.Pools, func(a, b Pool) int { return c.mostIn(a) - c.mostIn(b) }).Source
	}
	for i, pod := range n.PodCIDR {
		mask := n.NodeMask[i]
		longest := pod.Addr().BitLen() - minPodBits
		bits := mask - pod.Bits()
		each := fmt.Sprintf("a nodeMask of /%s", shown(masks, mask))
		switch {
		case masks.Index(i).Rejected():
		case mask > longest:
			masks.Errorf("/%d leaves a node too few addresses for pods; use /%d or wider", mask, longest)
		case bits < 0:
			at.Errorf("podCIDR %s is smaller than one node's share with %s", shown(pods, pod), each)
		case bits > maxNodeRangesBits:
			at.Errorf("podCIDR %s splits into more than 2^%d node ranges with %s; narrow it to /%d",
				shown(pods, pod), maxNodeRangesBits, each, mask-maxNodeRangesBits)
		case 1<<bits < nodes:
			at.Errorf("podCIDR %s holds %d nodes with %s, but the cluster has %d with every pool at its largest; "+
				"widen it, or lengthen nodeMask", shown(pods, pod), 1<<bits, each, nodes)
		}
	}
}

func (n Network) hasIPv6() bool {
	return slices.ContainsFunc(n.PodCIDR, func(r Range) bool { return r.Addr().Is6() })
}

func (n Network) checkMTU(r diag.Report) {
	least := 576 + vxlanOverhead
	if n.hasIPv6() {
		least = 1280 + vxlanOverhead
	}
	switch {
	case !r.Written():
	case n.Provider != Flannel:
		r.Errorf("only flannel reads this; set the MTU in your own provider's manifests")
	case n.MTU < least || n.MTU > maxMTU:
		r.Errorf("got %d, expected the MTU of the machines' own network, from %d to %d", n.MTU, least, maxMTU)
	}
}

// checkOutside returns an error if a machine's address lies in the pod or service range.
func (n Network) checkOutside(config diag.Report, ip netip.Addr) error {
	for _, field := range []struct {
		key    string
		ranges []Range
	}{{"podCIDR", n.PodCIDR}, {"serviceCIDR", n.ServiceCIDR}} {
		for _, r := range field.ranges {
			if r.Contains(ip) {
				at := config.At("network", field.key)
				return fmt.Errorf("%s lies in %s %s; choose a range apart from the machines' network",
					ip, at.Path(), shown(at, r))
			}
		}
	}
	return nil
}
