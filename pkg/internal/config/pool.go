package config

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/diag"
)

// Pool is a group of workers that share their settings and a join token.
type Pool struct {
	located
	Name string `json:"name"`
	Machine
	Nodes []Node `json:"nodes,omitzero"`
}

// Node is one machine that has a name.
type Node struct {
	located
	Name    string    `json:"name"`
	Address []Address `json:"address,omitzero"`
	// Disk takes the place of etcd.disk on this member.
	Disk string `json:"disk,omitzero"`
	Machine
}

func (p Pool) check(r diag.Report) {
	r.At("name").Add(dnsLabel(p.Name))
	p.Machine.check(r)
	if len(p.Nodes) == 0 && len(p.Gateway)+len(p.DNS) > 0 {
		r.Warnf("gateway and dns are for nodes with a static address; the machines of this pool use DHCP")
	}
	for _, node := range p.Nodes {
		node.check(node.Source)
	}
}

func (n Node) check(r diag.Report) {
	r.At("name").Add(nodeName(n.Name))
	n.Machine.check(r)
}

// checkAddressed checks masters and etcd members.
func checkAddressed(nodes []Node) {
	for _, node := range nodes {
		node.check(node.Source)
		if len(node.Address) == 0 {
			node.Source.At("address").Errorf("required: certificates and etcd name this node by its address")
		}
	}
}

func (n Node) has(ip netip.Addr) bool {
	return slices.ContainsFunc(n.Address, func(a Address) bool { return a.Addr == ip })
}

// SortedPools returns the pools by name, which keeps their order in the config out of the output.
func (c *Config) SortedPools() []Pool {
	return slices.SortedFunc(slices.Values(c.Pools), func(a, b Pool) int { return strings.Compare(a.Name, b.Name) })
}

// nodes returns every named node.
func (c *Config) nodes() []Node {
	nodes := slices.Concat(c.ControlPlane.Nodes, c.Etcd.Nodes)
	for _, pool := range c.Pools {
		nodes = append(nodes, pool.Nodes...)
	}
	return nodes
}
