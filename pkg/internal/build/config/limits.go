package config

import (
	"fmt"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// The limits on a config, each well above what a cluster of 5,000 nodes needs.
const (
	// MaxSize is in bytes.
	MaxSize = 4 << 20
	// maxItems bounds the parser's memory, which grows with the number of values.
	maxItems = 200_000
	// These three also bound what aliases may expand to. maxText is also the limit on the files that values name.
	maxValues = 500_000
	maxText   = 64 << 20
	maxDepth  = 32

	// maxBases counts every file that extends leads to, and maxBaseDepth the longest chain of them.
	// MaxSize and maxItems are for a config and its bases together.
	maxBases     = 64
	maxBaseDepth = 16

	maxNodes = 50_000
	maxPools = 5_000
	// maxMembers is the limit on control-plane nodes, and on dedicated etcd nodes.
	maxMembers = 64
	// maxTotalWeight bounds the output of a small config: each layer's weight, times the machines that get it.
	maxTotalWeight = 1 << 30
)

func checkSize(text []byte) error {
	if len(text) > MaxSize {
		return fmt.Errorf("the config is larger than the limit of %d MiB", MaxSize>>20)
	}
	if yamldoc.CountItems(text) > maxItems {
		return fmt.Errorf("the config has more than the limit of %d keys and items; "+
			"put long text in a file, with {file: PATH}", maxItems)
	}
	return nil
}

// withinLimits comes before the other checks, whose work grows with these counts.
func (c *Config) withinLimits() bool {
	r := c.Source.At("pools")
	for _, p := range c.Pools {
		if least, most := c.Size(p); max(least, most) > maxNodes {
			p.Source.Errorf("this pool may have %d machines, and the limit for a whole cluster is %d",
				max(least, most), maxNodes)
			return false
		}
	}
	nodes := c.mostNodes() + len(c.Etcd.Nodes)
	switch {
	case len(c.Pools) > maxPools:
		r.Errorf("there are %d pools, and the limit is %d", len(c.Pools), maxPools)
	case nodes > maxNodes:
		r.Errorf("the cluster may have %d machines, and the limit is %d", nodes, maxNodes)
	case len(c.ControlPlane.Nodes) > maxMembers:
		c.Source.At("controlPlane", "nodes").Errorf("there are %d control-plane nodes, and the limit is %d",
			len(c.ControlPlane.Nodes), maxMembers)
	case len(c.Etcd.Nodes) > maxMembers:
		c.Source.At("etcd", "nodes").Errorf("there are %d members, and the limit is %d", len(c.Etcd.Nodes), maxMembers)
	case c.totalWeight() > maxTotalWeight:
		c.Source.Errorf("the settings, once every machine has its copy, come to more than the limit of %d GiB; "+
			"have machines download large files instead", maxTotalWeight>>30)
	default:
		return true
	}
	return false
}

func (c *Config) totalWeight() int {
	shared := c.MachineDefaults.weight() + len(toJSON(c.SSHKeys)) + len(toJSON(c.Proxy)) + len(toJSON(c.Images))
	for _, ca := range c.TrustedCAs {
		shared += len(ca.String())
	}
	total := 0
	for _, g := range c.groups() {
		total += (shared + g.weight()) * (1 + len(g.nodes))
		for _, node := range g.nodes {
			total += node.weight()
		}
	}
	return total
}

// weight estimates the bytes that a layer adds to a node config, plus a fixed cost for merging each item.
func (m Machine) weight() int {
	const item = 200
	items := len(m.Labels) + len(m.Taints) + len(m.Files) + len(m.Units) + len(m.Kubelet.ExtraArgs) +
		m.linkItems() + len(m.AWS.Tags) + len(m.Azure.Tags)
	weight := item * items
	for _, f := range m.Files {
		weight += len(f.Contents.String())
	}
	for _, u := range m.Units {
		weight += item*len(u.Dropins) + len(toJSON(u))
	}
	for _, flag := range m.Kubelet.ExtraArgs {
		weight += len(flag)
	}
	for _, values := range []settings.Values{m.Kubelet.Settings, m.Containerd} {
		for _, value := range values {
			weight += item + 10*len(value)
		}
	}
	return weight
}
