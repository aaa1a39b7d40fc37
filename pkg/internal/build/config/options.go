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

// checkOptions holds flags, feature gates and the kubelet's settings to the chosen minor.
func (c *Config) checkOptions() {
	if !c.Kubernetes.known() {
		return
	}
	cp, r := c.ControlPlane, c.Source.At("controlPlane")
	c.checkFlags(r.At("apiServer"), "kube-apiserver", cp.APIServer.ExtraArgs)
	c.checkFlags(r.At("controllerManager"), "kube-controller-manager", cp.ControllerManager.ExtraArgs)
	c.checkFlags(r.At("scheduler"), "kube-scheduler", cp.Scheduler.ExtraArgs)
	c.checkFlags(c.Source.At("etcd"), "etcd", c.Etcd.ExtraArgs)
	c.checkGates(r, cp.FeatureGates, "kube-apiserver", "kube-controller-manager", "kube-scheduler")
	// It has no table of its own, and shares the gates of the other programs.
	c.checkGates(c.Source.At("network", "kubeProxySettings"), gatesIn(settings.Values(c.Network.KubeProxySettings)), "kubelet")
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
		var err error
		for _, program := range programs {
			if err == nil && !r.Full() {
				err = c.Waivable(c.Kubernetes.Options(program).CheckGate(gate, gates[gate]))
			}
		}
		if !gateName.MatchString(gate) {
			r.At("featureGates", gate).Errorf("%q is not the name of a feature gate", gate)
		} else {
			r.At("featureGates", gate).Add(err)
		}
	}
}

// Waivable returns an error of release.Options with its waiver named, or nil if that is given.
func (c *Config) Waivable(err error) error {
	if _, unknown := errors.AsType[release.Unknown](err); unknown {
		return c.dispute(UnknownOptions, err.Error())
	}
	return err
}
