package manifests

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/dnsname"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// checkOwnNetwork compares the user's pod network with the config. It only warns, since the network may have
// settings that are in none of these objects.
func (s *Set) checkOwnNetwork(c *cluster.Cluster, _ Inputs) error {
	network := c.Config.Network
	users := slices.DeleteFunc(slices.Concat(s.Objects, s.Addons), func(o object.Object) bool { return !o.IsUsers() })
	if network.Provider == config.NoProvider {
		for _, o := range users {
			s.checkPodRanges(o, network)
		}
	}
	if network.KubeProxy == config.NoProxy {
		s.checkWithoutKubeProxy(users, c)
	}
	return nil
}

// serviceHostVariable is where a client in a pod looks for the API. The kubelet sets it to the Service's address.
const serviceHostVariable = "KUBERNETES_SERVICE_HOST"

// checkWithoutKubeProxy finds a network that is to implement Services, and needs the API's Service for that.
func (s *Set) checkWithoutKubeProxy(objects []object.Object, c *cluster.Cluster) {
	var lacking []networkPod
	anyHasAddress := false
	for _, o := range objects {
		if o.ID().Name == ciliumConfig && configMapData(o)["kube-proxy-replacement"] == "false" {
			s.warn(o, "kube-proxy-replacement is false and network.kubeProxy is none, so node ports do not work, "+
				"nor do Services from a node; set the chart's kubeProxyReplacement to true")
		}
		pod := networkPod{owner: o, spec: podSpecOf(o), objects: objects}
		isListed := c.Config.Network.Provider == config.NoProvider && slices.Contains(s.network, o.ID().String())
		isOfNetwork := isListed || pod.isCilium()
		switch {
		case !pod.spec.HostNetwork || !isOfNetwork:
		case pod.hasAPIAddress(c):
			anyHasAddress = true
			s.checkAPIHost(pod, c)
		default:
			lacking = append(lacking, pod)
		}
	}
	for _, pod := range lacking {
		// Once one has made Services work, the others can use them. But Cilium's agent waits for its operator.
		if !anyHasAddress || pod.isCilium() {
			s.warn(pod.owner, "network.kubeProxy is none, so the API's Service does not answer when this pod starts, "+
				"and it has no other address; set %s to %s and KUBERNETES_SERVICE_PORT to %d "+
				"(in Cilium's chart, k8sServiceHost and k8sServicePort)",
				serviceHostVariable, c.Endpoint.Host, c.Endpoint.Port)
		}
	}
}

func (s *Set) checkAPIHost(pod networkPod, c *cluster.Cluster) {
	written, _ := pod.variable(serviceHostVariable)
	host, err := dnsname.ParseHost(written) // it may be unknown here, or refer to another variable
	if err == nil && !change.Serves(c.Record, host) {
		s.warn(pod.owner, "%s is %s, which the API servers' certificates do not have; "+
			"use %s, or add it to api.extraSANs", serviceHostVariable, host, c.Endpoint.Host)
	}
}

// networkPod is the pod of a workload, among the objects from which it may take its settings.
type networkPod struct {
	owner   object.Object
	spec    corev1.PodSpec
	objects []object.Object
}

func (p networkPod) isCilium() bool {
	isAgent := slices.ContainsFunc(p.spec.Containers, func(c corev1.Container) bool { return c.Name == "cilium-agent" })
	return isAgent || slices.Contains(p.mountedConfigMaps(), ciliumConfig)
}

// addressSetting matches the flags and keys by which networks are told where the API is.
var addressSetting = regexp.MustCompile(`(?i)kubeconfig|api-?server|^--master`)

func (p networkPod) hasAPIAddress(c *cluster.Cluster) bool {
	if host, isSet := p.variable(serviceHostVariable); isSet && !isService(host, c.Config.Network) {
		return true
	}
	namesAPI := func(text string) bool { return strings.Contains(text, c.Endpoint.String()) }
	for _, container := range staticpod.Containers(&p.spec) {
		for _, word := range slices.Concat(container.Command, container.Args) {
			if addressSetting.MatchString(word) || namesAPI(word) {
				return true
			}
		}
	}
	for _, name := range p.mountedConfigMaps() {
		for key, value := range p.configMap(name) {
			if value != "" && addressSetting.MatchString(key) || namesAPI(value) {
				return true
			}
		}
	}
	return false
}

func isService(host string, network config.Network) bool {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return host == "kubernetes" || strings.HasPrefix(host, "kubernetes.default")
	}
	return slices.ContainsFunc(network.ServiceCIDR, func(r config.Range) bool { return r.Contains(address) })
}

// variable returns the first value that a container has for it. The value is "" if it is set, and not known here.
func (p networkPod) variable(name string) (value string, isSet bool) {
	for _, container := range staticpod.Containers(&p.spec) {
		for _, variable := range container.Env {
			if variable.Name != name {
				continue
			}
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				return p.configMap(from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key], true
			}
			return variable.Value, variable.Value != "" || variable.ValueFrom != nil
		}
		for _, source := range container.EnvFrom {
			if source.ConfigMapRef == nil { // a Secret
				return "", true
			}
			if data := p.configMap(source.ConfigMapRef.Name); data[name] != "" {
				return data[name], true
			}
		}
	}
	return "", false
}

func (p networkPod) mountedConfigMaps() []string {
	var names []string
	for _, volume := range p.spec.Volumes {
		if volume.ConfigMap != nil {
			names = append(names, volume.ConfigMap.Name)
		}
	}
	return names
}

func (p networkPod) configMap(name string) map[string]string {
	i := indexOf(p.objects, object.ID{Kind: "ConfigMap", Namespace: p.owner.ID().Namespace, Name: name})
	if i < 0 {
		return nil
	}
	return configMapData(p.objects[i])
}

// configMapData returns nil for another kind. It leaves out what was copied from a Secret.
func configMapData(o object.Object) map[string]string {
	if id := o.ID(); id.Group != "" || id.Kind != "ConfigMap" {
		return nil
	}
	data, _ := object.Part[map[string]string](o.Redacted(), "data") // object.Check reports a wrong type
	return data
}

// podSpecOf returns an empty spec unless the object keeps pods running. It leaves out what was copied from a Secret.
func podSpecOf(o object.Object) corev1.PodSpec {
	if o.ID().Group != "apps" {
		return corev1.PodSpec{}
	}
	spec, _ := o.Redacted().PodSpec()
	return spec
}
