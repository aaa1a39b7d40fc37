package config

import (
	"net/netip"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// Node is one machine that has a name.
type Node struct {
	yamldoc.Located
	Name     string    `json:"name" need:"" doc:"The name of the Node, and the host name"`
	Address  []Address `json:"address,omitzero" doc:"The node's IP address, or one for each IP family. With a prefix length, as in 192.0.2.10/24, it is set as a static address. Without one, the machine has to get it by DHCP"`
	EtcdDisk string    `json:"etcdDisk,omitzero" doc:"For a member of etcd, the device for its data. It overrides etcd.disk"`
	Join     bool      `json:"join,omitzero" doc:"For a member of etcd, join the running etcd cluster instead of starting a new one"`
	Machine
}

func (n Node) check(r diag.Report) {
	r.At("name").Add(checkNodeName(n.Name))
	n.Machine.check(r)
}

// checkAddressed checks nodes that need an address: control-plane nodes and etcd members.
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

// nodes returns every named node.
func (c *Config) nodes() []Node {
	var nodes []Node
	for _, g := range c.groups() {
		nodes = append(nodes, g.nodes...)
	}
	return nodes
}
