// Package cluster derives the facts that follow from a config: addresses, names,
// and the role and settings of each machine.
package cluster

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Cluster is a checked config and all that follows from it.
type Cluster struct {
	record.Record
	Config *config.Config
	// Machines has the control-plane nodes first, then the dedicated etcd nodes, then each pool followed by its named nodes.
	Machines []Machine
}

// Machine is what one node config describes: a named node, or any node of a pool.
type Machine struct {
	record.Node
	Named           bool
	Subnets         []netip.Prefix // its addresses, if they are static
	Pool            string         // empty unless it is a worker
	TokenGeneration uint           // its pool's
	ControlPlane    bool
	Etcd            bool
	Disk            string // for etcd
	Settings        config.Machine
	// Deployments are those of a pool whose machines Cluster API creates.
	Deployments []Deployment
	// Source is the node's or the pool's place in the config.
	Source diag.Report
}

// New derives a cluster from a config that loaded without errors. What it finds wrong goes to the config's Source.
func New(cfg *config.Config) *Cluster {
	c := &Cluster{Config: cfg, Record: newRecord(cfg)}
	for _, node := range cfg.ControlPlane.Nodes {
		m := c.named(node, cfg.ControlPlane.Machine)
		m.ControlPlane, m.Etcd, m.Settings = true, cfg.Etcd.Stacked(), withLabel(m.Settings, record.ControlPlaneLabel, "")
		m.Settings.Taints = masterTaints(cfg, node, m.Settings.Taints)
		c.ControlPlaneNodes, c.Machines = append(c.ControlPlaneNodes, m.Node), append(c.Machines, m)
	}
	for _, node := range cfg.Etcd.Nodes {
		m := c.named(node, cfg.Etcd.Machine)
		m.Etcd, m.Settings.Labels, m.Settings.Taints = true, nil, nil // it never registers
		c.Machines = append(c.Machines, m)
	}
	for _, m := range c.Machines {
		if m.Etcd {
			c.Etcd = append(c.Etcd, m.Node)
		}
		if m.Etcd && m.Disk != "" {
			c.EtcdDisks[m.Name] = m.Disk
		}
	}
	c.staggerReboots(c.Machines[:len(c.ControlPlaneNodes)])
	c.staggerReboots(c.Machines[len(c.ControlPlaneNodes):])
	for _, pool := range cfg.SortedPools() {
		c.addPool(pool)
	}
	return c
}

func (c *Cluster) addPool(pool config.Pool) {
	rec := record.Pool{Name: pool.Name, TokenGeneration: pool.TokenGeneration}
	c.Machines = append(c.Machines, Machine{
		Node: record.Node{Name: pool.Name}, Pool: pool.Name, TokenGeneration: pool.TokenGeneration, Source: pool.Source, Deployments: deployments(c.Config, pool),
		Settings: withLabel(config.Layered(c.Config.MachineDefaults, pool.Machine), record.PoolLabel, pool.Name),
	})
	for _, node := range c.Config.NodesOf(pool) {
		m := c.named(node, pool.Machine)
		m.Pool, m.TokenGeneration, m.Settings = pool.Name, pool.TokenGeneration, withLabel(m.Settings, record.PoolLabel, pool.Name)
		rec.Nodes, c.Machines = append(rec.Nodes, m.Node), append(c.Machines, m)
	}
	c.Pools = append(c.Pools, rec)
}

func (c *Cluster) named(node config.Node, group config.Machine) Machine {
	return Machine{
		Node:  record.Node{Name: node.Name, Addresses: c.Config.Network.InFamilyOrder(node.Address), Join: node.Join},
		Named: true, Disk: cmp.Or(node.EtcdDisk, c.Config.Etcd.Disk), Subnets: node.Subnets(), Source: node.Source,
		Settings: config.Layered(c.Config.MachineDefaults, group, node.Machine),
	}
}

// Joins reports whether the machine becomes a Node, which a dedicated etcd node does not.
func (m Machine) Joins() bool { return m.ControlPlane || m.Pool != "" }

func withLabel(settings config.Machine, key, value string) config.Machine {
	labels := map[string]string{key: value}
	maps.Copy(labels, settings.Labels)
	settings.Labels = labels
	return settings
}

// masterTaints adds the control-plane taint, unless there is nowhere else to run
// pods or the control-plane nodes' own settings clear their taints.
func masterTaints(cfg *config.Config, node config.Node, taints []config.Taint) []config.Taint {
	own := config.Layered(cfg.ControlPlane.Machine, node.Machine).Taints
	taint := config.Taint{Key: record.ControlPlaneRole, Effect: "NoSchedule"}
	listed := slices.ContainsFunc(taints, func(t config.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect })
	if len(cfg.Pools) == 0 || own != nil && len(own) == 0 || listed {
		return taints
	}
	return append([]config.Taint{taint}, taints...)
}
