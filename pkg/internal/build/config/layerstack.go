package config

import (
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// layerStack is the layers of one machine, the lowest first.
type layerStack []layer

func (s layerStack) merged() Machine {
	var all []Machine
	for _, l := range s {
		all = append(all, l.Machine)
	}
	return Layered(all...)
}

// sourceOf returns the place of a key in the topmost layer that has it.
func (s layerStack) sourceOf(keys ...string) diag.Report {
	for _, l := range slices.Backward(s) {
		if r := l.source.At(keys...); r.Written() {
			return r
		}
	}
	if len(keys) == 1 {
		return s[len(s)-1].source.At(keys...)
	}
	return s.sourceOf(keys[:len(keys)-1]...).At(keys[len(keys)-1])
}

// role decides what else runs on a machine.
type role int

const (
	controlPlaneNode role = iota
	etcdNode
	worker
)

// eachMachine visits each node that has settings of its own, and each group once for all its other machines. inherits
// says which nodes have none that matter.
func (c *Config) eachMachine(inherits func(Node) bool, visit func(layerStack, role)) {
	defaults := c.defaultsLayer()
	for i, g := range c.groups() {
		role := min(role(i), worker) // the groups are in the order of the roles
		if g.pool != nil || slices.ContainsFunc(g.nodes, inherits) {
			visit(layerStack{defaults, g.layer}, role)
		}
		for _, node := range g.nodes {
			if !inherits(node) && !c.Source.Full() {
				visit(layerStack{defaults, g.layer, {node.Machine, node.Source}}, role)
			}
		}
	}
}

// checkMachines validates the programs of each kind of machine, as its layers together set them up.
func (c *Config) checkMachines() {
	if !c.Kubernetes.known() {
		return
	}
	inherits := func(n Node) bool {
		return n.Kubelet.isAbsent() && n.Containerd == nil && n.Kernel.Sysctls == nil && n.Kernel.Arguments == nil
	}
	c.eachMachine(inherits, c.checkMachine)
	c.checkKubeletFiles()
	c.checkBlockDevices()
	c.checkKubeProxy()
}

func (c *Config) checkMachine(layers layerStack, role role) {
	m := layers.merged()
	c.checkKubelet(layers, m, role)
	c.checkCRI(layers, m)
	c.checkKernelArguments(layers, m)
}
