package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// Kubelet holds keys of a KubeletConfiguration, and the key extraArgs for flags.
type Kubelet struct {
	Settings  settings.Values
	ExtraArgs []cmdline.Flag
}

const extraArgsKey = "extraArgs"

var kubeletSchema = reflect.TypeFor[kubeletconfig.KubeletConfiguration]()

func (k *Kubelet) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	entries := d.Entries(r, node)
	i := slices.IndexFunc(entries, func(e yamldoc.Entry) bool { return e.Key.Value == extraArgsKey })
	if i >= 0 {
		d.Decode(r.At(extraArgsKey), entries[i].Value, reflect.ValueOf(&k.ExtraArgs).Elem())
		entries = slices.Delete(entries, i, i+1)
		if len(entries) == 0 {
			return
		}
	}
	k.Settings = d.settings(r, entries, kubeletSchema)
	if len(k.Settings) == 0 && len(entries) > 0 { // keys with no value inherit; only {} clears
		k.Settings = nil
	}
}

func (k Kubelet) MarshalJSON() ([]byte, error) {
	all := settings.Values{}
	maps.Copy(all, k.Settings)
	if k.ExtraArgs != nil {
		all[extraArgsKey] = toJSON(k.ExtraArgs)
	}
	return json.Marshal(all)
}

// Toggle returns the value of a setting that is true or false. Its flag wins, as it does in the kubelet.
func (k Kubelet) Toggle(key, flagName string, byDefault bool) bool {
	text := string(k.Settings[key])
	for _, flag := range k.ExtraArgs {
		if flag.Name() == flagName {
			text = cmp.Or(flag.Value(), "true")
		}
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return byDefault
	}
	return value
}

// Text is Toggle for a setting that is text.
func (k Kubelet) Text(key, flagName, byDefault string) string {
	text := byDefault
	if k.Settings[key] != nil {
		text = k.Settings.Text(key)
	}
	for _, flag := range k.ExtraArgs {
		if flag.Name() == flagName {
			text = flag.Value()
		}
	}
	return text
}

func (k Kubelet) isAbsent() bool { return k.Settings == nil && k.ExtraArgs == nil }

func (k Kubelet) with(top Kubelet) Kubelet {
	return Kubelet{k.Settings.With(top.Settings), replaceList(k.ExtraArgs, top.ExtraArgs)}
}

var (
	fixedKubeletSettings = map[string]string{
		"apiVersion":         "the renderer writes it",
		"clusterDomain":      "set network.clusterDomain",
		"kind":               "the renderer writes it",
		"registerWithTaints": "use taints",
		"staticPodPath":      "etcd and the bootstrap control plane depend on it",
	}
	fixedKubeletFlags = map[string]string{
		"bootstrap-kubeconfig": "the node joins through it",
		"cluster-domain":       "set network.clusterDomain",
		"pod-manifest-path":    "etcd and the bootstrap control plane depend on it",
		"register-node":        "nothing else makes a Node of the machine",
		"config":               "put its keys beside extraArgs",
		"hostname-override":    "it is the node's name",
		"kubeconfig":           "the node joins through it",
		"node-labels":          "use labels",
		"register-with-taints": "use taints",
	}
)

func (k Kubelet) check(r diag.Report) {
	checkFixedSettings(r, k.Settings, fixedKubeletSettings)
	checkFixed(r.At(extraArgsKey), k.ExtraArgs, fixedKubeletFlags)
}
