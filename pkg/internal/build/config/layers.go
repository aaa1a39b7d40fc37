package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// layer is machine settings, and where they are written.
type layer struct {
	Machine
	source diag.Report
}

// group is the control-plane nodes, the dedicated etcd nodes, or a pool.
type group struct {
	layer
	nodes []Node
	pool  *Pool
}

func (c *Config) groups() []group {
	groups := []group{
		{layer{c.ControlPlane.Machine, c.Source.At("controlPlane")}, c.ControlPlane.Nodes, nil},
		{layer{c.Etcd.Machine, c.Source.At("etcd")}, c.Etcd.Nodes, nil},
	}
	for i, p := range c.Pools {
		groups = append(groups, group{layer{p.Machine, p.Source}, c.NodesOf(p), &c.Pools[i]})
	}
	return groups
}

// layers returns every layer of machine settings that is written.
func (c *Config) layers() []layer {
	layers := []layer{{c.MachineDefaults, c.Source.At("machineDefaults")}}
	for _, g := range c.groups() {
		layers = append(layers, g.layer)
		for _, node := range g.nodes {
			if !reflect.ValueOf(&node.Machine).Elem().IsZero() {
				layers = append(layers, layer{node.Machine, node.Source})
			}
		}
	}
	return layers
}

// checkLayered judges what only shows once a machine's layers lie together.
func (c *Config) checkLayered() {
	defaults := layer{c.MachineDefaults, c.Source.At("machineDefaults")}
	checkLabelCase(defaults)
	for _, g := range c.groups() {
		checkLabelCase(g.layer, defaults)
		if g.pool != nil || slices.ContainsFunc(g.nodes, func(n Node) bool { return n.Kubelet.Settings == nil }) {
			checkKubeletPairs(defaults, g.layer)
		}
		for _, node := range g.nodes {
			if node.Kubelet.Settings != nil {
				checkKubeletPairs(defaults, g.layer, layer{node.Machine, node.Source})
			}
			checkLabelCase(layer{node.Machine, node.Source}, g.layer, defaults)
			c.checkLink(node, Layered(c.MachineDefaults, g.Machine, node.Machine))
		}
	}
}

// checkLabelCase finds a label that differs only in letter case from another of its layer, or of one below.
func checkLabelCase(top layer, below ...layer) {
	if len(top.Labels) == 0 {
		return
	}
	spelt := map[string]string{}
	for _, l := range append(below, top) {
		for _, key := range slices.Sorted(maps.Keys(l.Labels)) {
			_, own := top.Labels[key]
			if other, seen := spelt[strings.ToLower(key)]; seen && other != key && own {
				top.source.At("labels", key).Errorf("%s and %s differ only in letter case, so a node would get both; spell them alike", other, key)
			}
			spelt[strings.ToLower(key)] = key
		}
	}
}
