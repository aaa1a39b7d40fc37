package config

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// The options of the CPU manager's static policy.
const (
	alignBySocket = "align-by-socket"
	acrossCores   = "distribute-cpus-across-cores"
	acrossNUMA    = "distribute-cpus-across-numa"
	fullCores     = "full-pcpus-only"
	byUncoreCache = "prefer-align-cpus-by-uncorecache"
	strictCPUs    = "strict-cpu-reservation"
)

// never is the minor from which a gate is on by default, if it is off in all that are served.
const never = math.MaxInt

func (k *mergedKubelet) checkCPUManager() {
	const key = "cpuManagerPolicyOptions"
	options := k.CPUManagerPolicyOptions
	if k.CPUManagerPolicy != "static" {
		if len(options) > 0 {
			k.at(key).Errorf("the kubelet takes these only with %s set to static", named("cpuManagerPolicy"))
		}
		return
	}
	if k.ReservedSystemCPUs == "" && isZero(k.KubeReserved["cpu"]) && isZero(k.SystemReserved["cpu"]) {
		k.at("cpuManagerPolicy").Errorf("static needs CPUs that are set aside; " +
			"set reservedSystemCPUs, or cpu under kubeReserved")
	}
	k.checkEach(key, options,
		[]string{alignBySocket, acrossCores, acrossNUMA, fullCores, byUncoreCache, strictCPUs}, checkSwitch)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		isAlpha := name == alignBySocket || name == acrossCores || name == byUncoreCache && k.minor < 34
		if isAlpha && !k.gate("CPUManagerPolicyAlphaOptions", never) {
			k.atEntry(key, name).Errorf("this option is alpha; turn on the feature gate CPUManagerPolicyAlphaOptions")
		}
	}
	isOn := func(name string) bool {
		on, _ := strconv.ParseBool(options[name]) // checkSwitch has reported any other value
		return on
	}
	for _, pair := range [][2]string{
		{fullCores, acrossCores}, {acrossNUMA, acrossCores}, {byUncoreCache, acrossCores}, {byUncoreCache, acrossNUMA},
	} {
		if isOn(pair[0]) && isOn(pair[1]) {
			k.atEntry(key, pair[1]).Errorf("this cannot go with %s; remove one of them", pair[0])
		}
	}
	if isOn(alignBySocket) && k.TopologyManagerPolicy == "single-numa-node" {
		k.atEntry(key, alignBySocket).Errorf("this cannot go with the topologyManagerPolicy single-numa-node")
	}
}

func checkSwitch(at spot, value string) {
	if _, err := strconv.ParseBool(value); err != nil {
		at.Errorf("got %q, expected true or false", value)
	}
}

func (k *mergedKubelet) checkTopologyManager() {
	const (
		key          = "topologyManagerPolicyOptions"
		maxNodes     = "max-allowable-numa-nodes"
		closestNodes = "prefer-closest-numa-nodes"
	)
	if k.TopologyManagerPolicy == "" || k.TopologyManagerPolicy == "none" { // the options are not read
		return
	}
	options := k.TopologyManagerPolicyOptions
	k.checkEach(key, options, []string{maxNodes, closestNodes}, func(spot, string) {})
	if value, set := options[closestNodes]; set {
		checkSwitch(k.atEntry(key, closestNodes), value)
	}
	if value, set := options[maxNodes]; set {
		if nodes, err := strconv.Atoi(value); err != nil || nodes < 8 {
			k.atEntry(key, maxNodes).Errorf("got %q, expected 8 or more", value)
		}
	}
}

func (k *mergedKubelet) checkMemoryManager() {
	at := k.at("memoryManagerPolicy", "reservedMemory")
	reserved, valid := k.sumReservedMemory()
	if k.MemoryManagerPolicy != "Static" || !valid {
		return
	}
	needed, known := k.memorySetAside()
	switch {
	case reserved.IsZero():
		at.Errorf("the memoryManagerPolicy Static needs memory under %s, "+
			"such as [{numaNode: 0, limits: {memory: 1124Mi}}]", named("reservedMemory"))
	case known && !reserved.Equal(needed):
		at.Errorf("reservedMemory comes to %s, and has to equal the memory of kubeReserved, systemReserved and "+
			"evictionHard together, which is %s", &reserved, &needed)
	}
}

// sumReservedMemory reports the limits that are wrong, and whether there were none.
func (k *mergedKubelet) sumReservedMemory() (sum resource.Quantity, valid bool) {
	type limit struct {
		node int32
		name corev1.ResourceName
	}
	seen := map[limit]bool{}
	for i, reservation := range k.ReservedMemory {
		at := k.atItem("reservedMemory", i, "")
		for _, name := range slices.Sorted(maps.Keys(reservation.Limits)) {
			quantity := reservation.Limits[name]
			isMemory := name == corev1.ResourceMemory
			switch {
			case !isMemory && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
				at.Errorf("got a limit for %q, expected memory, or huge pages such as hugepages-1Gi", name)
				return sum, false
			case quantity.IsZero():
				at.Errorf("the limit for %s is 0; remove it", name)
				return sum, false
			case seen[limit{reservation.NumaNode, name}]:
				at.Errorf("NUMA node %d has a limit for %s already", reservation.NumaNode, name)
				return sum, false
			case isMemory:
				sum.Add(quantity)
			}
			seen[limit{reservation.NumaNode, name}] = true
		}
	}
	return sum, true
}

// memorySetAside returns what pods cannot have of a machine's memory, unless that depends on the machine.
func (k *mergedKubelet) memorySetAside() (sum resource.Quantity, known bool) {
	threshold, given := k.EvictionHard["memory.available"]
	mergesDefaults := ptr.Deref(k.MergeDefaultEvictionSettings, false) && k.flags["evictionHard"] == nil
	if !given && (!k.isSet("evictionHard") || mergesDefaults) {
		threshold = "100Mi"
	}
	for _, part := range []string{k.KubeReserved["memory"], k.SystemReserved["memory"], threshold} {
		if part != "" && !isQuantity(part) {
			return sum, false
		}
		sum.Add(amount(part))
	}
	return sum, true
}
