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

func (c *Config) defaultsLayer() layer {
	return layer{c.MachineDefaults, c.Source.At("machineDefaults")}
}

// layers returns every layer of machine settings that is written.
func (c *Config) layers() []layer {
	layers := []layer{c.defaultsLayer()}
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

// checkLayered finds the errors that appear only once a machine's layers are merged.
func (c *Config) checkLayered() {
	defaults := c.defaultsLayer()
	checkLabelCase(defaults)
	for _, g := range c.groups() {
		checkLabelCase(g.layer, defaults)
		for _, node := range g.nodes {
			checkLabelCase(layer{node.Machine, node.Source}, g.layer, defaults)
		}
	}
	c.checkMachines()
	c.checkLinks()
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
			other, seen := spelt[strings.ToLower(key)]
			clashes := seen && other != key
			if clashes && own {
				top.source.At("labels", key).Errorf(
					"%s and %s differ only in letter case, so a node would get both; spell them alike",
					other, key)
			}
			spelt[strings.ToLower(key)] = key
		}
	}
}
