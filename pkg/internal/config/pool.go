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
	Machine
}

func (p Pool) check(r diag.Report) {
	r.At("name").Add(dnsLabel(p.Name))
	p.Machine.check(r)
	for _, node := range p.Nodes {
		node.check(node.Source)
	}
}

func (n Node) check(r diag.Report) {
	r.At("name").Add(nodeName(n.Name))
	n.Machine.check(r)
}

func (n Node) has(ip netip.Addr) bool { return slices.Contains(n.Address, Address{ip}) }

// SortedPools returns the pools by name, which keeps their order in the config out of the output.
func (c *Config) SortedPools() []Pool {
	return slices.SortedFunc(slices.Values(c.Pools), func(a, b Pool) int { return strings.Compare(a.Name, b.Name) })
}

// nodes returns every named node.
func (c *Config) nodes() []Node {
	nodes := slices.Clone(c.ControlPlane.Nodes)
	for _, pool := range c.Pools {
		nodes = append(nodes, pool.Nodes...)
	}
	return nodes
}
