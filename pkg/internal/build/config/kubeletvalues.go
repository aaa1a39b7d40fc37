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
	kubeletBounds = map[string][2]int{
		"containerLogMaxFiles": {2, math.MaxInt32}, "containerLogMaxWorkers": {1, math.MaxInt32}, "maxParallelImagePulls": {1, math.MaxInt32},
		"eventBurst": natural, "eventRecordQPS": natural, "kubeAPIBurst": natural, "kubeAPIQPS": natural, "maxPods": natural,
		"podsPerCore": natural, "registryBurst": natural, "registryPullQPS": natural, "nodeLeaseDurationSeconds": natural,
		"healthzPort": {0, 65535}, "port": {0, 65535}, "readOnlyPort": {0, 65535}, "oomScoreAdj": {-1000, 1000},
		"imageGCHighThresholdPercent": {0, 100}, "imageGCLowThresholdPercent": {0, 100},
	}
	natural         = [2]int{0, math.MaxInt32}
	reservable      = []string{"cpu", "ephemeral-storage", "memory", "pid"}
	evictionSignals = []string{
		"allocatableMemory.available", "containerfs.available", "containerfs.inodesFree", "imagefs.available", "imagefs.inodesFree",
		"memory.available", "nodefs.available", "nodefs.inodesFree", "pid.available",
	}
	cpuList = regexp.MustCompile(`^(\d+(-\d+)?(,\d+(-\d+)?)*)?$`)
)

// typed returns false if decoding has already reported a value.
func (k Kubelet) typed() (kubeletconfig.KubeletConfiguration, bool) {
	var typed kubeletconfig.KubeletConfiguration
	text, err := json.Marshal(k.Settings)
	return typed, len(k.Settings) > 0 && err == nil && json.Unmarshal(text, &typed) == nil
}

// checkValues finds those of one layer with which a kubelet does not start.
func (k Kubelet) checkValues(r diag.Report) {
	typed, ok := k.typed()
	if !ok {
		return
	}
	for key, value := range k.Settings {
		checkAmong(r.At(key), k.Settings.Text(key), kubeletChoices[key])
		bounds, bounded := kubeletBounds[key]
		if number, err := strconv.Atoi(string(value)); bounded && err == nil && (number < bounds[0] || number > bounds[1]) {
			r.At(key).Errorf("got %d, expected %d to %d", number, bounds[0], bounds[1])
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
	if value != "" && choices != nil && !slices.Contains(choices, value) {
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
	if quantity, err := resource.ParseQuantity(value[:min(len(value), 16)]); len(value) > 16 || err != nil || quantity.Sign() < 0 {
		r.Errorf("got %q, expected a quantity such as 500m, 100Mi or 1Gi", value)
	}
}

func checkThreshold(r diag.Report, value string) {
	number, isShare := strings.CutSuffix(value, "%")
	if share, err := strconv.ParseFloat(number, 32); !isShare {
		checkQuantity(r, value)
	} else if err != nil || share < 0 || share > 100 {
		r.Errorf("got %q, expected 0%% to 100%%", value)
	}
}

func checkPeriod(r diag.Report, value string) {
	if period, err := time.ParseDuration(value); err != nil || period < 0 {
		r.Errorf("got %q, expected a duration such as 1m30s", value)
	}
}

// checkKubeletPairs finds settings that do not go together, once a machine's layers have had their say.
func checkKubeletPairs(layers ...layer) {
	var kubelet Kubelet
	for _, l := range layers {
		kubelet = kubelet.with(l.Kubelet)
	}
	k, ok := kubelet.typed()
	if !ok {
		return
	}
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
	if low, high := ptr.Deref(k.ImageGCLowThresholdPercent, 80), ptr.Deref(k.ImageGCHighThresholdPercent, 85); low >= high {
		at("imageGCLowThresholdPercent", "imageGCHighThresholdPercent").Errorf("the low threshold (%d) has to be below the high one (%d); their defaults are 80 and 85", low, high)
	}
	if k.ShutdownGracePeriodCriticalPods.Duration > k.ShutdownGracePeriod.Duration {
		at("shutdownGracePeriod", "shutdownGracePeriodCriticalPods").Errorf("shutdownGracePeriodCriticalPods is a part of shutdownGracePeriod, and cannot be longer")
	}
	if ptr.Deref(k.MaxParallelImagePulls, 1) > 1 && ptr.Deref(k.SerializeImagePulls, false) {
		at("maxParallelImagePulls", "serializeImagePulls").Errorf("maxParallelImagePulls above 1 needs serializeImagePulls: false")
	}
	for _, signal := range evictionSignals {
		if k.EvictionSoft[signal] != "" && k.EvictionSoftGracePeriod[signal] == "" {
			at("evictionSoft").Errorf("%s needs a period under evictionSoftGracePeriod too", signal)
		}
	}
	byFlag := slices.ContainsFunc(kubelet.ExtraArgs, func(f cmdline.Flag) bool { return strings.Contains(f.Name(), "reserved") })
	if k.CPUManagerPolicy == "static" && !byFlag && cmp.Or(k.ReservedSystemCPUs, k.KubeReserved["cpu"], k.SystemReserved["cpu"]) == "" {
		at("cpuManagerPolicy").Errorf("static needs CPUs that are set aside; set reservedSystemCPUs, or cpu under kubeReserved")
	}
}
