package config

import (
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

// The rules for the kubelet follow its own validation, whose package cannot be imported.

type bounds struct{ least, most int }

func (b bounds) contains(n int) bool { return b.least <= n && n <= b.most }

func kubeletChoices() map[string][]string {
	return map[string][]string{
		"authorization.mode":      {"Webhook", "AlwaysAllow"},
		"cgroupDriver":            {"systemd", "cgroupfs"},
		"cpuManagerPolicy":        {"none", "static"},
		"hairpinMode":             {"promiscuous-bridge", "hairpin-veth", "none"},
		"memoryManagerPolicy":     {"None", "Static"},
		"memorySwap.swapBehavior": {"NoSwap", "LimitedSwap"},
		"topologyManagerPolicy":   {"none", "best-effort", "restricted", "single-numa-node"},
		"topologyManagerScope":    {"container", "pod"},

		"configMapAndSecretChangeDetectionStrategy": {"Get", "Cache", "Watch"},
		"imagePullCredentialsVerificationPolicy": {
			"NeverVerify", "NeverVerifyPreloadedImages", "NeverVerifyAllowlistedImages", "AlwaysVerify",
		},
	}
}

func kubeletBounds() map[string]bounds {
	notNegative := bounds{0, math.MaxInt32}
	return map[string]bounds{
		"containerLogMaxFiles":        {2, math.MaxInt32},
		"containerLogMaxWorkers":      {1, math.MaxInt32},
		"eventBurst":                  notNegative,
		"eventRecordQPS":              notNegative,
		"healthzPort":                 {0, 65535},
		"imageGCHighThresholdPercent": {0, 100},
		"imageGCLowThresholdPercent":  {0, 100},
		"iptablesDropBit":             {0, 31},
		"iptablesMasqueradeBit":       {0, 31},
		"kubeAPIBurst":                notNegative,
		"kubeAPIQPS":                  notNegative,
		"maxOpenFiles":                {0, math.MaxInt},
		"maxParallelImagePulls":       {1, math.MaxInt32},
		"maxPods":                     notNegative,
		"nodeLeaseDurationSeconds":    notNegative,
		"nodeStatusMaxImages":         {-1, math.MaxInt32},
		"oomScoreAdj":                 {-1000, 1000},
		"podsPerCore":                 notNegative,
		"port":                        {1, 65535},
		"readOnlyPort":                {0, 65535},
		"registryBurst":               notNegative,
		"registryPullQPS":             notNegative,
	}
}

// checkValues finds the values that are wrong by themselves.
func (k *mergedKubelet) checkValues() {
	for key, choices := range kubeletChoices() {
		if value := k.field(key).String(); value != "" && !slices.Contains(choices, value) {
			k.at(key).Errorf("got %q, expected one of, in this letter case: %s", value, strings.Join(choices, ", "))
		}
	}
	for key, allowed := range kubeletBounds() {
		if number := k.number(key, allowed.least); !allowed.contains(number) {
			k.at(key).Errorf("got %d, expected %d to %d", number, allowed.least, allowed.most)
		}
	}
	if k.ContainerLogMaxSize != "" {
		checkQuantity(k.at("containerLogMaxSize"), k.ContainerLogMaxSize)
	}
	if factor := ptr.Deref(k.MemoryThrottlingFactor, 1); factor <= 0 || factor > 1 {
		k.at("memoryThrottlingFactor").Errorf("got %v, expected more than 0, and at most 1", factor)
	}
	if dir := k.PodLogsDir; dir != "" && dir != path.Join("/", dir) {
		k.at("podLogsDir").Errorf("%s is not a plain absolute path; did you mean %s?", dir, path.Join("/", dir))
	}
	if !ptr.Deref(k.RegisterNode, true) {
		k.at("registerNode").Errorf("nothing else makes a Node of the machine")
	}
	if k.RunOnce {
		k.at("runOnce").Errorf("the kubelet no longer has this mode, and does not start with it; remove it")
	}
	if k.UserNamespaces != nil {
		k.checkIDsPerPod(ptr.Deref(k.UserNamespaces.IDsPerPod, idBlock))
	}
	checkHiddenMetrics(k.at("showHiddenMetricsForVersion"), k.ShowHiddenMetricsForVersion, k.minor)
	k.checkPeriods()
	k.checkAddresses()
	k.checkUnsafeSysctls()
}

const idBlock = 65536

func (k *mergedKubelet) checkIDsPerPod(ids int64) {
	if ids < idBlock || ids%idBlock != 0 || ids > math.MaxUint32 {
		k.at("userNamespaces").Errorf("idsPerPod is %d, expected a multiple of %d", ids, idBlock)
	}
}

func checkHiddenMetrics(at spot, version string, minor int) {
	if previous := "1." + strconv.Itoa(minor-1); version != "" && version != previous {
		at.Errorf("got %q, expected the minor before the cluster's, %q", version, previous)
	}
}

func (k *mergedKubelet) checkPeriods() {
	if period := k.SyncFrequency.Duration; k.isSet("syncFrequency") && period <= 0 {
		k.at("syncFrequency").Errorf("got %s, expected more than 0s", period)
	}
	if age := k.ImageMaximumGCAge.Duration; age < 0 {
		k.at("imageMaximumGCAge").Errorf("got %s, expected 0s or more", age)
	}
	if p := k.ContainerLogMonitorInterval; p != nil && p.Duration < 3*time.Second {
		k.at("containerLogMonitorInterval").Errorf("got %s, expected at least 3s", p.Duration)
	}
	if p := k.CPUCFSQuotaPeriod; p != nil && (p.Duration < time.Millisecond || p.Duration > time.Second) {
		k.at("cpuCFSQuotaPeriod").Errorf("got %s, expected 1ms to 1s", p.Duration)
	}
	backOff := k.CrashLoopBackOff.MaxContainerRestartPeriod
	if backOff != nil && !(bounds{1000, 300_000}).contains(int(backOff.Milliseconds())) {
		k.at("crashLoopBackOff.maxContainerRestartPeriod").Errorf("got %s, expected 1s to 5m", backOff.Duration)
	}
	for key, period := range map[string]time.Duration{
		"shutdownGracePeriod":             k.ShutdownGracePeriod.Duration,
		"shutdownGracePeriodCriticalPods": k.ShutdownGracePeriodCriticalPods.Duration,
	} {
		if period != 0 && period < time.Second {
			k.at(key).Errorf("got %s, expected 0s, or at least 1s", period)
		}
	}
}

func (k *mergedKubelet) checkAddresses() {
	if k.Address != "" && netutils.ParseIPSloppy(k.Address) == nil {
		k.at("address").Errorf("got %q, expected an IP address, with no port", k.Address)
	}
	// The file may have a name there, and the flag may not.
	healthz := k.HealthzBindAddress
	mustBeIP := k.flags["healthzBindAddress"] != nil || strings.Contains(healthz, ":")
	if healthz != "" && mustBeIP && netutils.ParseIPSloppy(healthz) == nil {
		k.at("healthzBindAddress").Errorf("got %q, expected an IP address; the port goes in healthzPort", healthz)
	}
	for i, server := range k.ClusterDNS {
		if netutils.ParseIPSloppy(server) == nil {
			at := k.atItem("clusterDNS", i, server)
			at.Errorf("got %q, which the kubelet ignores; expected an IP address", server)
		}
	}
	for key, endpoint := range map[string]string{
		"containerRuntimeEndpoint": k.ContainerRuntimeEndpoint,
		"imageServiceEndpoint":     k.ImageServiceEndpoint,
	} {
		isSocket := strings.HasPrefix(strings.ToLower(endpoint), "unix:") || path.IsAbs(endpoint)
		mayBeEmpty := key == "imageServiceEndpoint" || k.flags[key] == nil
		if !isSocket && (endpoint != "" || !mayBeEmpty) {
			k.at(key).Errorf("got %q, expected a socket, such as unix:///run/containerd/containerd.sock", endpoint)
		}
	}
}

var sysctlPattern = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*([a-z0-9][-_a-z0-9]*)?[a-z0-9*]$`)

// firstWithUserSysctls is the minor from which the kubelet knows the sysctls of the user and UTS namespaces.
const firstWithUserSysctls = 37

func (k *mergedKubelet) checkUnsafeSysctls() {
	names := []string{
		"kernel.msg", "kernel.msgmax", "kernel.msgmnb", "kernel.msgmni", "kernel.sem",
		"kernel.shm", "kernel.shm_rmid_forced", "kernel.shmall", "kernel.shmmax", "kernel.shmmni",
	}
	groups := []string{"net.", "fs.mqueue."}
	if k.minor >= firstWithUserSysctls {
		names = append(names, "kernel.domainname")
		groups = append(groups, "user.")
	}
	for i, pattern := range k.AllowedUnsafeSysctls {
		name := strings.TrimSuffix(strings.ReplaceAll(pattern, "/", "."), "*")
		inGroup := func(group string) bool { return strings.HasPrefix(name, group) }
		switch at := k.atItem("allowedUnsafeSysctls", i, pattern); {
		case !sysctlPattern.MatchString(pattern):
			at.Errorf("got %q, expected one sysctl's name, or the start of one and *, such as net.core.*", pattern)
		case !slices.Contains(names, name) && !slices.ContainsFunc(groups, inGroup):
			at.Errorf("a pod has no %s of its own, so the kubelet does not start; expected one under kernel.msg*, "+
				"kernel.sem, kernel.shm* or %s*; set any other for the machine, in kernel.sysctls",
				pattern, strings.Join(groups, "* or "))
		}
	}
}

// checkEach validates the names and the values of a mapping.
func (k *mergedKubelet) checkEach(key string, values map[string]string, names []string, check func(spot, string)) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.Contains(names, name) {
			check(k.atEntry(key, name), values[name])
		} else {
			k.atEntry(key, name).Errorf("unknown key; the keys here are %s", strings.Join(names, ", "))
		}
	}
}
