package config

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// checkOptions checks flags, feature gates and the kubelet's settings against the chosen Kubernetes minor.
func (c *Config) checkOptions() {
	if !c.Kubernetes.known() {
		return
	}
	cp := c.ControlPlane
	r := c.Source.At("controlPlane")
	c.checkFlags(r.At("apiServer"), "kube-apiserver", cp.APIServer.ExtraArgs)
	c.checkFlags(r.At("controllerManager"), "kube-controller-manager", cp.ControllerManager.ExtraArgs)
	c.checkFlags(r.At("scheduler"), "kube-scheduler", cp.Scheduler.ExtraArgs)
	c.checkFlags(c.Source.At("etcd"), "etcd", c.Etcd.ExtraArgs)
	c.checkGates(r, cp.FeatureGates, "kube-apiserver", "kube-controller-manager", "kube-scheduler")
	proxyGates := gatesIn(settings.Values(c.Network.KubeProxySettings))
	c.checkGates(c.Source.At("network", "kubeProxySettings"), proxyGates, "kube-proxy")
	for _, l := range c.layers() {
		r := l.source.At("kubelet")
		c.checkFlags(r, "kubelet", l.Kubelet.ExtraArgs)
		c.checkGates(r, gatesIn(l.Kubelet.Settings), "kubelet")
		for _, key := range slices.Sorted(maps.Keys(l.Kubelet.Settings)) {
			if _, near := diag.Nearest(key, []string{extraArgsKey}); near {
				r.At(key).Errorf("unknown key; did you mean %s?", extraArgsKey)
			} else if _, fixed := fixedKubeletSettings[key]; !fixed && !r.Full() {
				r.At(key).Add(c.Waivable(c.Kubernetes.Options("kubelet").CheckSetting(key)))
			}
		}
	}
	if !c.Source.HasErrors() { // these take the names and types for granted
		c.checkSharedOptions()
	}
}

func gatesIn(values settings.Values) (gates map[string]bool) {
	_ = json.Unmarshal(values["featureGates"], &gates) // decoding has reported any other form
	return gates
}

func (c *Config) checkFlags(r diag.Report, program string, flags []cmdline.Flag) {
	for i, flag := range flags {
		if flag == "" || r.Full() {
			continue
		}
		for _, err := range c.Kubernetes.Options(program).CheckFlag(string(flag)) {
			r.At("extraArgs").Index(i).Add(c.Waivable(err))
		}
	}
}

func (c *Config) checkGates(r diag.Report, gates map[string]bool, programs ...string) {
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		if r.Full() {
			return
		}
		at := r.At("featureGates", gate)
		if !gateName.MatchString(gate) {
			at.Errorf("%q is not the name of a feature gate", gate)
			continue
		}
		for _, program := range programs {
			if err := c.Waivable(c.Kubernetes.Options(program).CheckGate(gate, gates[gate])); err != nil {
				at.Add(err)
				break
			}
		}
	}
}

// Waivable adds the name of its waiver to an error from release.Options. It returns nil if the user allows it.
func (c *Config) Waivable(err error) error {
	if _, unknown := errors.AsType[release.Unknown](err); unknown {
		return c.unlessWaived(UnknownOptions, err.Error())
	}
	return err
}
