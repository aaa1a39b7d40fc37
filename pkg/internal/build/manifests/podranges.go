package manifests

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// podRange is a setting of a network's own that says which addresses pods get.
type podRange struct {
	setting, value string
	// isWhole is true if every node's share has to lie in it. Otherwise it may be one pool among several.
	isWhole bool
}

// checkPodRanges warns of a network that would give pods other addresses than the rest of the cluster expects.
func (s *Set) checkPodRanges(o object.Object, network config.Network) {
	for _, r := range slices.Concat(ciliumRanges(o), calicoRanges(o), calicoPools(o), flannelRanges(o)) {
		own, err := netip.ParsePrefix(r.value)
		fits := func(pods config.Range) bool {
			isPart := pods.Contains(own.Addr()) && own.Bits() >= pods.Bits()
			return own.Masked() == pods.Prefix || isPart && !r.isWhole
		}
		if err != nil || slices.ContainsFunc(network.PodCIDR, fits) {
			continue
		}
		var overlap string
		for _, services := range network.ServiceCIDR {
			if services.Overlaps(own) {
				overlap = ", and it overlaps network.serviceCIDR " + services.String()
			}
		}
		s.warn(o, "%s is %s, but network.podCIDR is %s%s; give both the same range",
			r.setting, own, strings.Join(record.Strings(network.PodCIDR), " and "), overlap)
	}
}

const ciliumConfig = "cilium-config"

func ciliumRanges(o object.Object) []podRange {
	if o.ID().Name != ciliumConfig {
		return nil
	}
	data := configMapData(o)
	if cmp.Or(data["ipam"], "cluster-pool") != "cluster-pool" { // the others go by the Nodes, or by a cloud
		return nil
	}
	var ranges []podRange
	for _, family := range []string{"ipv4", "ipv6"} {
		if data["enable-"+family] == "false" {
			continue
		}
		key := "cluster-pool-" + family + "-cidr"
		for value := range strings.FieldsSeq(strings.ReplaceAll(data[key], ",", " ")) {
			ranges = append(ranges, podRange{setting: key, value: value})
		}
	}
	return ranges
}

// calicoRanges returns the pools that calico-node creates at its first start.
func calicoRanges(o object.Object) []podRange {
	containers := podSpecOf(o).Containers
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "calico-node" })
	if i < 0 {
		return nil
	}
	env := map[string]string{}
	for _, variable := range containers[i].Env {
		env[variable.Name] = variable.Value
	}
	// With these, the pool is not where pods get their addresses.
	if strings.EqualFold(env["NO_DEFAULT_POOLS"], "true") || env["USE_POD_CIDR"] == "true" {
		return nil
	}
	const ipv4, ipv6 = "CALICO_IPV4POOL_CIDR", "CALICO_IPV6POOL_CIDR"
	ranges := []podRange{{setting: ipv4, value: env[ipv4]}, {setting: ipv6, value: env[ipv6]}}
	_, isSet := env[ipv4]
	hasIPv4 := env["IP"] != "none" && env["CALICO_NETWORKING_BACKEND"] != "none"
	if !isSet && hasIPv4 { // only on a cluster of kubeadm's does Calico find the range itself
		ranges[0] = podRange{setting: ipv4 + ", which is not set,", value: "192.168.0.0/16"}
	}
	return ranges
}

// calicoPool is the spec of an IPPool.
type calicoPool struct {
	CIDR        string
	Disabled    bool
	AllowedUses []string
}

// calicoPools returns the pools of an IPPool, or of the Installation of Calico's operator.
// A field of the wrong type is for the API to report.
func calicoPools(o object.Object) []podRange {
	var setting string
	var pools []calicoPool
	switch id := o.ID(); {
	case id.Kind == "IPPool" && strings.HasSuffix(id.Group, "projectcalico.org"):
		setting = "spec.cidr"
		pool, _ := object.Part[calicoPool](o, "spec")
		pools = append(pools, pool)
	case id.Kind == "Installation" && id.Group == "operator.tigera.io":
		setting = "a cidr of spec.calicoNetwork.ipPools"
		pools, _ = object.Part[[]calicoPool](o, "spec", "calicoNetwork", "ipPools")
	}
	var ranges []podRange
	for _, pool := range pools {
		isForPods := len(pool.AllowedUses) == 0 || slices.Contains(pool.AllowedUses, "Workload")
		if isForPods && !pool.Disabled {
			ranges = append(ranges, podRange{setting: setting, value: pool.CIDR})
		}
	}
	return ranges
}

func flannelRanges(o object.Object) []podRange {
	var settings struct{ Network, IPv6Network string }
	_ = json.Unmarshal([]byte(configMapData(o)["net-conf.json"]), &settings) // most objects have none
	return []podRange{
		{setting: "Network in net-conf.json", value: settings.Network, isWhole: true},
		{setting: "IPv6Network in net-conf.json", value: settings.IPv6Network, isWhole: true},
	}
}
