package config

import (
	"slices"

	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// checkSharedOptions checks what the kubelet and kube-proxy have in common with the control plane: TLS and logging.
func (c *Config) checkSharedOptions() {
	if proxy := c.Network.KubeProxySettings; len(proxy) > 0 {
		for _, problem := range flagcheck.KubeProxy(settings.Values(proxy)) {
			problem.ReportIn(c.Source.At("network", "kubeProxySettings"))
		}
	}
	defaults := c.defaultsLayer()
	inherits := func(n Node) bool { return n.Kubelet.Settings == nil && n.Kubelet.ExtraArgs == nil }
	for _, g := range c.groups() {
		if g.pool != nil || slices.ContainsFunc(g.nodes, inherits) {
			checkSharedKubeletOptions(defaults, g.layer)
		}
		for _, node := range g.nodes {
			if !inherits(node) {
				checkSharedKubeletOptions(defaults, g.layer, layer{node.Machine, node.Source})
			}
		}
	}
}

func checkSharedKubeletOptions(layers ...layer) {
	var kubelet Kubelet
	for _, l := range layers {
		kubelet = kubelet.with(l.Kubelet)
	}
	if len(kubelet.Settings)+len(kubelet.ExtraArgs) == 0 {
		return
	}
	for _, problem := range flagcheck.Kubelet(kubelet.ExtraArgs, kubelet.Settings) {
		reportInLayers(problem, layers)
	}
}

// reportInLayers points at the topmost layer that has the problem's flag, or else its setting.
func reportInLayers(problem flagcheck.Problem, layers []layer) {
	for _, l := range slices.Backward(layers) {
		r := l.source.At("kubelet")
		if len(problem.Flags) > 0 {
			if i := slices.Index(l.Kubelet.ExtraArgs, problem.Flags[0]); i >= 0 {
				problem.Report(r.At(extraArgsKey).Index(i))
				return
			}
		} else if slices.ContainsFunc(problem.Settings, func(key string) bool { return r.Follow(key).Written() }) {
			problem.ReportIn(r)
			return
		}
	}
	problem.Report(layers[len(layers)-1].source.At("kubelet"))
}
