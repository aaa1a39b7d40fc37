package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	kubeletconfig "k8s.io/kubelet/config/v1beta1"
	kjson "sigs.k8s.io/json"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// mergedKubelet is the user's part of what one machine's kubelet runs with: the settings of its layers, and its flags
// over those. So one rule serves a setting and its flag. A key with dots names a setting inside another.
type mergedKubelet struct {
	kubeletconfig.KubeletConfiguration
	minor  int
	layers layerStack
	// flags has those that gave a setting its value, by the setting's key.
	flags map[string][]placedFlag
}

type placedFlag struct {
	cmdline.Flag
	source diag.Report
}

// spot is where an error goes. Its prefix tells what the place alone does not, such as which part of a flag is meant.
type spot struct {
	source diag.Report
	prefix string
}

func (s spot) Errorf(format string, args ...any) {
	s.source.Errorf("%s%s", s.prefix, fmt.Sprintf(format, args...))
}

func (s spot) Warnf(format string, args ...any) {
	s.source.Warnf("%s%s", s.prefix, fmt.Sprintf(format, args...))
}

// mergeKubelet returns nil if a value could not be read, which has been reported.
func mergeKubelet(layers layerStack, kubelet Kubelet, minor int) *mergedKubelet {
	k := &mergedKubelet{minor: minor, layers: layers, flags: map[string][]placedFlag{}}
	text, err := json.Marshal(kubelet.Settings)
	if err != nil || kjson.UnmarshalCaseSensitivePreserveInts(text, &k.KubeletConfiguration) != nil {
		return nil
	}
	keys := kubeletFlagKeys()
	list := layers.sourceOf("kubelet", extraArgsKey)
	readable := true
	for i, flag := range kubelet.ExtraArgs {
		key, known := keys[flag.Name()]
		if !known {
			continue
		}
		if k.flags[key] == nil && key != "featureGates" { // only gates are merged with the file's
			k.field(key).SetZero()
		}
		ok, err := setFromFlag(k.field(key), flag)
		if err != nil {
			list.Index(i).Errorf("--%s: %v", flag.Name(), err)
		}
		readable = readable && ok
		k.flags[key] = append(k.flags[key], placedFlag{flag, list.Index(i)})
	}
	if !readable {
		return nil
	}
	return k
}

func (k *mergedKubelet) field(key string) reflect.Value {
	value := reflect.ValueOf(&k.KubeletConfiguration).Elem()
	for part := range strings.SplitSeq(key, ".") {
		value = value.FieldByIndex(yamldoc.Fields(value.Type())[part].Index)
	}
	return value
}

// isSet is false of a setting that keeps its default. In the file, a zero that is not a pointer's stands for that.
func (k *mergedKubelet) isSet(key string) bool { return k.flags[key] != nil || !k.field(key).IsZero() }

// number returns a whole number's value, or its default.
func (k *mergedKubelet) number(key string, byDefault int) int {
	if !k.isSet(key) {
		return byDefault
	}
	return int(reflect.Indirect(k.field(key)).Int())
}

// gate returns whether a feature gate is on, given the minor from which it is on by default.
func (k *mergedKubelet) gate(name string, onSince int) bool {
	if on, set := k.FeatureGates[name]; set {
		return on
	}
	return k.minor >= onSince || k.FeatureGates["AllAlpha"] || k.FeatureGates["AllBeta"]
}

// at returns the place of the last of some settings to be given: a flag, or else the topmost layer that has one.
func (k *mergedKubelet) at(keys ...string) spot {
	for _, key := range slices.Backward(keys) {
		if flags := k.flags[key]; flags != nil {
			return flags[len(flags)-1].spot("")
		}
	}
	for _, l := range slices.Backward(k.layers) {
		for _, key := range slices.Backward(keys) {
			if r := l.source.At("kubelet").At(strings.Split(key, ".")...); r.Written() {
				return spot{source: r}
			}
		}
	}
	return spot{source: k.layers[len(k.layers)-1].source.At("kubelet")}
}

// atEntry returns the place of one entry of a mapping.
func (k *mergedKubelet) atEntry(key, name string) spot {
	if flag, found := k.flagWith(key, name); found {
		return flag.spot(name + ": ")
	}
	return spot{source: k.layers.sourceOf("kubelet", key, name)}
}

// atItem returns the place of one item of a list.
func (k *mergedKubelet) atItem(key string, i int, item string) spot {
	if flag, found := k.flagWith(key, item); found {
		return flag.spot("")
	}
	return spot{source: k.at(key).source.Index(i)}
}

func (k *mergedKubelet) flagWith(key, text string) (placedFlag, bool) {
	for _, flag := range slices.Backward(k.flags[key]) {
		if strings.Contains(flag.Value(), text) {
			return flag, true
		}
	}
	return placedFlag{}, false
}

func (f placedFlag) spot(part string) spot { return spot{f.source, "--" + f.Name() + ": " + part} }

// named returns a setting's key with its flag, if it has one.
func named(key string) string {
	for flag, other := range kubeletFlagKeys() {
		if other == key {
			return key + " (--" + flag + ")"
		}
	}
	return key
}
