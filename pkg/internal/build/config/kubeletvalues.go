package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// These follow the kubelet's own validation, whose package cannot be imported.
var (
	kubeletChoices = map[string][]string{
		"cgroupDriver":          {"systemd", "cgroupfs"},
		"cpuManagerPolicy":      {"none", "static"},
		"hairpinMode":           {"promiscuous-bridge", "hairpin-veth", "none"},
		"memoryManagerPolicy":   {"None", "Static"},
		"topologyManagerPolicy": {"none", "best-effort", "restricted", "single-numa-node"},
		"topologyManagerScope":  {"container", "pod"},
		"tlsMinVersion":         {"VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"},
	}
	kubeletBounds = map[string]bounds{
		"containerLogMaxFiles":        {2, math.MaxInt32},
		"containerLogMaxWorkers":      {1, math.MaxInt32},
		"eventBurst":                  notNegative,
		"eventRecordQPS":              notNegative,
		"healthzPort":                 {0, 65535},
		"imageGCHighThresholdPercent": {0, 100},
		"imageGCLowThresholdPercent":  {0, 100},
		"kubeAPIBurst":                notNegative,
		"kubeAPIQPS":                  notNegative,
		"maxParallelImagePulls":       {1, math.MaxInt32},
		"maxPods":                     notNegative,
		"nodeLeaseDurationSeconds":    notNegative,
		"oomScoreAdj":                 {-1000, 1000},
		"podsPerCore":                 notNegative,
		"port":                        {0, 65535},
		"readOnlyPort":                {0, 65535},
		"registryBurst":               notNegative,
		"registryPullQPS":             notNegative,
	}
	notNegative     = bounds{0, math.MaxInt32}
	reservable      = []string{"cpu", "ephemeral-storage", "memory", "pid"}
	evictionSignals = []string{
		"allocatableMemory.available", "memory.available", "pid.available",
		"containerfs.available", "containerfs.inodesFree",
		"imagefs.available", "imagefs.inodesFree",
		"nodefs.available", "nodefs.inodesFree",
	}
	cpuList = regexp.MustCompile(`^(\d+(-\d+)?(,\d+(-\d+)?)*)?$`)
)

type bounds struct{ least, most int }

func (b bounds) contains(n int) bool { return b.least <= n && n <= b.most }

// typed returns the settings as the kubelet's own type. It returns false if there are none,
// or if one of them was rejected while decoding.
func (k Kubelet) typed() (kubeletconfig.KubeletConfiguration, bool) {
	var typed kubeletconfig.KubeletConfiguration
	text, err := json.Marshal(k.Settings)
	if len(k.Settings) == 0 || err != nil {
		return typed, false
	}
	err = json.Unmarshal(text, &typed)
	return typed, err == nil
}

// checkValues finds the values in one layer with which a kubelet would not start.
func (k Kubelet) checkValues(r diag.Report) {
	typed, ok := k.typed()
	if !ok {
		return
	}
	for key, value := range k.Settings {
		checkAmong(r.At(key), k.Settings.Text(key), kubeletChoices[key])
		allowed, bounded := kubeletBounds[key]
		if !bounded {
			continue
		}
		if number, err := strconv.Atoi(string(value)); err == nil && !allowed.contains(number) {
			r.At(key).Errorf("got %d, expected %d to %d", number, allowed.least, allowed.most)
		}
	}
	checkAmong(r.At("memorySwap", "swapBehavior"), typed.MemorySwap.SwapBehavior, []string{"NoSwap", "LimitedSwap"})
	checkAmong(r.At("authorization", "mode"), string(typed.Authorization.Mode), []string{"Webhook", "AlwaysAllow"})
	if typed.ContainerLogMaxSize != "" {
		checkQuantity(r.At("containerLogMaxSize"), typed.ContainerLogMaxSize)
	}
	checkEach(r.At("kubeReserved"), typed.KubeReserved, reservable, checkQuantity)
	checkEach(r.At("systemReserved"), typed.SystemReserved, reservable, checkQuantity)
	checkEach(r.At("evictionHard"), typed.EvictionHard, evictionSignals, checkThreshold)
	checkEach(r.At("evictionSoft"), typed.EvictionSoft, evictionSignals, checkThreshold)
	checkEach(r.At("evictionMinimumReclaim"), typed.EvictionMinimumReclaim, evictionSignals, checkThreshold)
	checkEach(r.At("evictionSoftGracePeriod"), typed.EvictionSoftGracePeriod, evictionSignals, checkPeriod)
	if !cpuList.MatchString(typed.ReservedSystemCPUs) {
		r.At("reservedSystemCPUs").Errorf("got %q, expected a list of CPUs, such as 0-1,4", typed.ReservedSystemCPUs)
	}
	if !ptr.Deref(typed.RegisterNode, true) {
		r.At("registerNode").Errorf("nothing else makes a Node of the machine")
	}
}

func checkAmong(r diag.Report, value string, choices []string) {
	if value == "" || choices == nil {
		return
	}
	if !slices.Contains(choices, value) {
		r.Errorf("got %q, expected one of, in this letter case: %s", value, strings.Join(choices, ", "))
	}
}

func checkEach(r diag.Report, values map[string]string, keys []string, check func(diag.Report, string)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if slices.Contains(keys, key) {
			check(r.At(key), values[key])
		} else {
			r.At(key).Errorf("unknown key; the keys here are %s", strings.Join(keys, ", "))
		}
	}
}

func checkQuantity(r diag.Report, value string) {
	if !isQuantity(value) {
		r.Errorf("got %q, expected a quantity such as 500m, 100Mi or 1Gi", value)
	}
}

func isQuantity(value string) bool {
	const maxLength = 16 // a very long number is slow to parse
	if len(value) > maxLength {
		return false
	}
	quantity, err := resource.ParseQuantity(value)
	return err == nil && quantity.Sign() >= 0
}

func checkThreshold(r diag.Report, value string) {
	number, isPercentage := strings.CutSuffix(value, "%")
	if !isPercentage {
		checkQuantity(r, value)
		return
	}
	percent, err := strconv.ParseFloat(number, 32)
	outOfRange := percent < 0 || percent > 100
	if err != nil || outOfRange {
		r.Errorf("got %q, expected 0%% to 100%%", value)
	}
}

func checkPeriod(r diag.Report, value string) {
	if period, err := time.ParseDuration(value); err != nil || period < 0 {
		r.Errorf("got %q, expected a duration such as 1m30s", value)
	}
}

// checkKubeletPairs finds settings that conflict once a machine's layers are merged.
func checkKubeletPairs(layers ...layer) {
	var kubelet Kubelet
	for _, l := range layers {
		kubelet = kubelet.with(l.Kubelet)
	}
	k, ok := kubelet.typed()
	if !ok {
		return
	}
	// at points at the topmost layer that sets one of the keys.
	at := func(keys ...string) (last diag.Report) {
		for _, l := range layers {
			for _, key := range keys {
				if l.Kubelet.Settings[key] != nil {
					last = l.source.At("kubelet", key)
				}
			}
		}
		return last
	}
	low := ptr.Deref(k.ImageGCLowThresholdPercent, 80)
	high := ptr.Deref(k.ImageGCHighThresholdPercent, 85)
	if low >= high {
		at("imageGCLowThresholdPercent", "imageGCHighThresholdPercent").Errorf(
			"the low threshold (%d) has to be below the high one (%d); their defaults are 80 and 85",
			low, high)
	}
	if k.ShutdownGracePeriodCriticalPods.Duration > k.ShutdownGracePeriod.Duration {
		at("shutdownGracePeriod", "shutdownGracePeriodCriticalPods").Errorf(
			"shutdownGracePeriodCriticalPods is a part of shutdownGracePeriod, and cannot be longer")
	}
	if ptr.Deref(k.MaxParallelImagePulls, 1) > 1 && ptr.Deref(k.SerializeImagePulls, false) {
		at("maxParallelImagePulls", "serializeImagePulls").Errorf(
			"maxParallelImagePulls above 1 needs serializeImagePulls: false")
	}
	for _, signal := range evictionSignals {
		if k.EvictionSoft[signal] != "" && k.EvictionSoftGracePeriod[signal] == "" {
			at("evictionSoft").Errorf("%s needs a period under evictionSoftGracePeriod too", signal)
		}
	}
	reservedByFlag := slices.ContainsFunc(kubelet.ExtraArgs, func(f cmdline.Flag) bool {
		return strings.Contains(f.Name(), "reserved")
	})
	reservesCPUs := reservedByFlag || cmp.Or(k.ReservedSystemCPUs, k.KubeReserved["cpu"], k.SystemReserved["cpu"]) != ""
	if k.CPUManagerPolicy == "static" && !reservesCPUs {
		at("cpuManagerPolicy").Errorf("static needs CPUs that are set aside; " +
			"set reservedSystemCPUs, or cpu under kubeReserved")
	}
}
