package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// The kubelet finds most of these mistakes only once it has reached the runtime, long after it has read its config.

var (
	reservable      = []string{"cpu", "ephemeral-storage", "memory", "pid"}
	evictionSignals = []string{
		"allocatableMemory.available", "memory.available", "pid.available",
		"containerfs.available", "containerfs.inodesFree",
		"imagefs.available", "imagefs.inodesFree",
		"nodefs.available", "nodefs.inodesFree",
	}
)

// checkResourceValues validates each entry of what the kubelet sets aside, and of when it evicts.
func (k *mergedKubelet) checkResourceValues() {
	k.checkEach("kubeReserved", k.KubeReserved, reservable, checkQuantity)
	k.checkEach("systemReserved", k.SystemReserved, reservable, checkQuantity)
	k.checkEach("qosReserved", k.QOSReserved, []string{"memory"}, checkWholePercentage)
	k.checkEach("evictionHard", k.EvictionHard, evictionSignals, checkThreshold)
	k.checkEach("evictionSoft", k.EvictionSoft, evictionSignals, checkThreshold)
	k.checkEach("evictionMinimumReclaim", k.EvictionMinimumReclaim, evictionSignals, checkReclaim)
	k.checkEach("evictionSoftGracePeriod", k.EvictionSoftGracePeriod, evictionSignals, checkPeriod)
	if !isCPUList(k.ReservedSystemCPUs) {
		k.at("reservedSystemCPUs").Errorf("got %q, expected a list of CPUs, such as 0-1,4", k.ReservedSystemCPUs)
	}
}

func checkQuantity(at spot, value string) {
	if !isQuantity(value) {
		at.Errorf("got %q, expected a quantity such as 500m, 100Mi or 1Gi", value)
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

// amount returns a quantity's value, or zero for any other text.
func amount(value string) resource.Quantity {
	if !isQuantity(value) {
		return resource.Quantity{}
	}
	return resource.MustParse(value)
}

func isZero(value string) bool {
	quantity := amount(value)
	return quantity.IsZero()
}

func checkThreshold(at spot, value string) {
	number, isPercentage := strings.CutSuffix(value, "%")
	percent, err := strconv.ParseFloat(number, 32)
	switch {
	case isPercentage && (err != nil || percent < 0 || percent > 100):
		at.Errorf("got %q, expected 0%% to 100%%", value)
	case isPercentage:
	case isQuantity(value) && isZero(value):
		at.Errorf("got %q, expected more than 0; to turn a threshold off, write 0%%", value)
	default:
		checkQuantity(at, value)
	}
}

func checkReclaim(at spot, value string) {
	number, isPercentage := strings.CutSuffix(value, "%")
	if !isPercentage {
		checkQuantity(at, value)
		return
	}
	if percent, err := strconv.ParseFloat(number, 32); err != nil || percent <= 0 {
		at.Errorf("got %q, expected more than 0%%; for none, write 0 or leave it out", value)
	}
}

func checkWholePercentage(at spot, value string) {
	number, isPercentage := strings.CutSuffix(value, "%")
	percent, err := strconv.Atoi(number)
	if !isPercentage || err != nil || !(bounds{0, 100}).contains(percent) {
		at.Errorf("got %q, expected a whole percentage, from 0%% to 100%%", value)
	}
}

func checkPeriod(at spot, value string) {
	if period, err := time.ParseDuration(value); err != nil || period < 0 {
		at.Errorf("got %q, expected a duration such as 1m30s", value)
	}
}

// isCPUList does not use cpuset.Parse, which makes a set of every number in a range, however long.
func isCPUList(list string) bool {
	if list == "" {
		return true
	}
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		first, err := strconv.Atoi(from)
		if err != nil {
			return false
		}
		if last, err := strconv.Atoi(to); isRange && (err != nil || last < first) {
			return false
		}
	}
	return true
}

func (k *mergedKubelet) checkSoftEviction() {
	for _, signal := range evictionSignals {
		isOn := !slices.Contains([]string{"", "0%", "100%"}, k.EvictionSoft[signal])
		if isOn && k.EvictionSoftGracePeriod[signal] == "" {
			k.atEntry("evictionSoft", signal).Errorf("%s needs a period under %s too",
				signal, named("evictionSoftGracePeriod"))
		}
	}
}

// checkEnforcement validates the cgroups that the kubelet puts limits on.
func (k *mergedKubelet) checkEnforcement() {
	const key = "enforceNodeAllocatable"
	choices := []string{
		"pods", "system-reserved", "kube-reserved", "none",
		"system-reserved-compressible", "kube-reserved-compressible",
	}
	cgroupKeys := map[string]string{"system-reserved": "systemReservedCgroup", "kube-reserved": "kubeReservedCgroup"}
	seen := map[string]bool{}
	for i, item := range k.EnforceNodeAllocatable {
		target := strings.TrimSuffix(item, "-compressible")
		switch at := k.atItem(key, i, item); {
		case !slices.Contains(choices, item):
			at.Errorf("got %q, expected one of: %s", item, strings.Join(choices, ", "))
		case seen[target]:
			at.Errorf("%s is enforced twice; remove one", target)
		case item == "none" && len(k.EnforceNodeAllocatable) > 1:
			at.Errorf("none has to be the only item")
		case cgroupKeys[target] != "" && k.field(cgroupKeys[target]).String() == "":
			at.Errorf("enforcing %s needs its cgroup; set %s, or remove this item", item, named(cgroupKeys[target]))
		}
		seen[target] = true
	}
	enforces := !k.isSet(key) || len(k.EnforceNodeAllocatable) > 0 && !seen["none"]
	if enforces && !ptr.Deref(k.CgroupsPerQOS, true) {
		k.at(key, "cgroupsPerQOS").Errorf("without %s the kubelet can enforce nothing; set %s to [none]",
			named("cgroupsPerQOS"), named(key))
	}
	if k.ReservedSystemCPUs != "" && cmp.Or(k.SystemReservedCgroup, k.KubeReservedCgroup) != "" {
		k.at("systemReservedCgroup", "kubeReservedCgroup", "reservedSystemCPUs").Errorf(
			"%s cannot go with %s or %s; remove one of them",
			named("reservedSystemCPUs"), named("systemReservedCgroup"), named("kubeReservedCgroup"))
	}
	if k.SystemCgroups != "" && k.CgroupRoot == "" {
		k.at("systemCgroups").Errorf("%s needs %s too, such as /", named("systemCgroups"), named("cgroupRoot"))
	}
}
