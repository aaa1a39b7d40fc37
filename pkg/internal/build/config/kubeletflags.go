package config

import (
	"encoding/csv"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// kubeletFlagKeys has the setting that a flag stands for, where a rule looks at that setting.
func kubeletFlagKeys() map[string]string {
	return map[string]string{
		"address":                         "address",
		"allowed-unsafe-sysctls":          "allowedUnsafeSysctls",
		"authentication-token-webhook":    "authentication.webhook.enabled",
		"authorization-mode":              "authorization.mode",
		"cgroup-driver":                   "cgroupDriver",
		"cgroup-root":                     "cgroupRoot",
		"cgroups-per-qos":                 "cgroupsPerQOS",
		"cluster-dns":                     "clusterDNS",
		"container-log-max-files":         "containerLogMaxFiles",
		"container-log-max-size":          "containerLogMaxSize",
		"container-runtime-endpoint":      "containerRuntimeEndpoint",
		"cpu-cfs-quota-period":            "cpuCFSQuotaPeriod",
		"cpu-manager-policy":              "cpuManagerPolicy",
		"cpu-manager-policy-options":      "cpuManagerPolicyOptions",
		"enable-server":                   "enableServer",
		"enforce-node-allocatable":        "enforceNodeAllocatable",
		"event-burst":                     "eventBurst",
		"event-qps":                       "eventRecordQPS",
		"eviction-hard":                   "evictionHard",
		"eviction-minimum-reclaim":        "evictionMinimumReclaim",
		"eviction-soft":                   "evictionSoft",
		"eviction-soft-grace-period":      "evictionSoftGracePeriod",
		"fail-cgroupv1":                   "failCgroupV1",
		"feature-gates":                   "featureGates",
		"hairpin-mode":                    "hairpinMode",
		"healthz-bind-address":            "healthzBindAddress",
		"healthz-port":                    "healthzPort",
		"image-gc-high-threshold":         "imageGCHighThresholdPercent",
		"image-gc-low-threshold":          "imageGCLowThresholdPercent",
		"image-service-endpoint":          "imageServiceEndpoint",
		"kube-api-burst":                  "kubeAPIBurst",
		"kube-api-qps":                    "kubeAPIQPS",
		"kube-reserved":                   "kubeReserved",
		"kube-reserved-cgroup":            "kubeReservedCgroup",
		"max-open-files":                  "maxOpenFiles",
		"max-pods":                        "maxPods",
		"memory-manager-policy":           "memoryManagerPolicy",
		"minimum-image-ttl-duration":      "imageMinimumGCAge",
		"node-status-max-images":          "nodeStatusMaxImages",
		"oom-score-adj":                   "oomScoreAdj",
		"pods-per-core":                   "podsPerCore",
		"port":                            "port",
		"protect-kernel-defaults":         "protectKernelDefaults",
		"qos-reserved":                    "qosReserved",
		"read-only-port":                  "readOnlyPort",
		"registry-burst":                  "registryBurst",
		"registry-qps":                    "registryPullQPS",
		"reserved-cpus":                   "reservedSystemCPUs",
		"reserved-memory":                 "reservedMemory",
		"resolv-conf":                     "resolvConf",
		"rotate-server-certificates":      "serverTLSBootstrap",
		"runonce":                         "runOnce",
		"serialize-image-pulls":           "serializeImagePulls",
		"show-hidden-metrics-for-version": "showHiddenMetricsForVersion",
		"sync-frequency":                  "syncFrequency",
		"system-cgroups":                  "systemCgroups",
		"system-reserved":                 "systemReserved",
		"system-reserved-cgroup":          "systemReservedCgroup",
		"topology-manager-policy":         "topologyManagerPolicy",
		"topology-manager-policy-options": "topologyManagerPolicyOptions",
		"topology-manager-scope":          "topologyManagerScope",
	}
}

// setFromFlag sets a field as the kubelet's flag does. A list or a mapping is added to. It returns false for a value
// that is not of the flag's type, which checkOptions reports.
func setFromFlag(field reflect.Value, flag cmdline.Flag) (bool, error) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	value := flag.Value()
	hasValue := strings.Contains(string(flag), "=")
	hasQuotedPairs := flag.IsQuoted() && field.Kind() == reflect.Map
	if !hasValue && field.Kind() != reflect.Bool || hasQuotedPairs {
		return false, nil
	}
	switch target := field.Addr().Interface().(type) {
	case *bool:
		on, err := strconv.ParseBool(value)
		*target = on || !hasValue
		return err == nil || !hasValue, nil
	case *int32, *int64:
		n, err := strconv.ParseInt(value, 0, 64)
		if err == nil && field.OverflowInt(n) {
			return false, fmt.Errorf("got %d, which is too large", n)
		}
		field.SetInt(n)
		return err == nil, nil
	case *metav1.Duration:
		period, err := time.ParseDuration(value)
		target.Duration = period
		return err == nil, nil
	case *[]string:
		items, err := splitList(value)
		*target = append(*target, items...)
		return err == nil, err
	case *map[string]string:
		err := addPairs(target, flag)
		return err == nil, err
	case *map[string]bool:
		addGates(target, value)
	case *[]kubeletconfig.MemoryReservation:
		err := addReservations(target, value)
		return err == nil, err
	default:
		field.SetString(value)
	}
	return true, nil
}

func splitList(value string) ([]string, error) {
	if value == "" {
		return nil, nil
	}
	items, err := csv.NewReader(strings.NewReader(value)).Read()
	if err != nil {
		return nil, fmt.Errorf("got %q, expected items with commas between; no shell takes quotes off it", value)
	}
	return items, nil
}

func addPairs(pairs *map[string]string, flag cmdline.Flag) error {
	separator, example := "=", "name=value"
	items := strings.FieldsFunc(flag.Value(), func(r rune) bool { return r == ',' })
	switch flag.Name() {
	case "eviction-hard", "eviction-soft":
		separator, example = "<", "signal<quantity, such as memory.available<200Mi"
	case "cpu-manager-policy-options": // this one is given once for each pair
		items = []string{flag.Value()}
	}
	if *pairs == nil {
		*pairs = map[string]string{}
	}
	for _, item := range items {
		name, value, isPair := strings.Cut(item, separator)
		if !isPair {
			return fmt.Errorf("got %q, expected %s", item, example)
		}
		(*pairs)[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return nil
}

// addGates passes over a bad pair, which checkOptions reports.
func addGates(gates *map[string]bool, value string) {
	if *gates == nil {
		*gates = map[string]bool{}
	}
	for item := range strings.SplitSeq(value, ",") {
		name, text, _ := strings.Cut(item, "=")
		if on, err := strconv.ParseBool(strings.TrimSpace(text)); err == nil {
			(*gates)[strings.TrimSpace(name)] = on
		}
	}
}

func addReservations(reservations *[]kubeletconfig.MemoryReservation, value string) error {
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ';' }) {
		malformed := fmt.Errorf("got %q, expected a NUMA node and its limits, such as 0:memory=1Gi", item)
		number, limits, _ := strings.Cut(item, ":")
		node, err := strconv.ParseInt(number, 10, 32)
		if err != nil {
			return malformed
		}
		reservation := kubeletconfig.MemoryReservation{NumaNode: int32(node), Limits: corev1.ResourceList{}}
		for limit := range strings.SplitSeq(limits, ",") {
			name, quantity, _ := strings.Cut(limit, "=")
			if !isQuantity(quantity) {
				return malformed
			}
			reservation.Limits[corev1.ResourceName(name)] = resource.MustParse(quantity)
		}
		*reservations = append(*reservations, reservation)
	}
	return nil
}
