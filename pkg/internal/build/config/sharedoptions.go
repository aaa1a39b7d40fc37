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
	c.eachMachine(func(n Node) bool { return n.Kubelet.isAbsent() }, checkSharedKubeletOptions)
}

func checkSharedKubeletOptions(layers layerStack, _ role) {
	kubelet := layers.merged().Kubelet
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
