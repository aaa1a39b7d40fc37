package config

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// These rules are our own: the kubelet's validation passes these settings, and the rest of the machine does not work.

// checkKubelet validates the kubelet of a machine with these layers.
func (c *Config) checkKubelet(layers layerStack, m Machine, role role) {
	if m.Kubelet.isAbsent() {
		return
	}
	k := mergeKubelet(layers, m.Kubelet, c.Kubernetes.Minor)
	if k == nil {
		return
	}
	k.checkValues()
	k.checkResourceValues()
	if m.Kubelet.Text("", "config-dir", "") != "" { // its files may complete a pair
		return
	}
	k.checkPairs()
	k.checkPorts(c.portsOf(role), role)
	k.checkRole(role, m)
	k.checkResolvConf(m)
	k.checkProtectedSysctls(m)
	c.checkPodCapacity(k, role)
	if k.CgroupDriver == "cgroupfs" && m.runcUsesSystemd() {
		k.at("cgroupDriver").Errorf("containerd makes cgroups through systemd, so the kubelet would ignore cgroupfs " +
			"or start no pod; remove this, or set SystemdCgroup to false in the options of containerd's runc")
	}
}

// portsOf returns the ports that other programs take on a machine, each with the program's name.
func (c *Config) portsOf(role role) map[int]string {
	ports := map[int]string{22: "sshd"}
	if role != etcdNode && c.Network.KubeProxy != NoProxy {
		for _, port := range c.Network.KubeProxySettings.ports() {
			ports[port] = "kube-proxy"
		}
	}
	if role == controlPlaneNode {
		maps.Copy(ports, map[int]string{
			record.APIServerPort: "the API server", 10257: "kube-controller-manager", 10259: "kube-scheduler",
		})
	}
	if role == etcdNode || role == controlPlaneNode && c.Etcd.Stacked() {
		maps.Copy(ports, map[int]string{2379: "etcd", 2380: "etcd", 2381: "etcd"})
	}
	return ports
}

func (k *mergedKubelet) checkPorts(taken map[int]string, role role) {
	type listener struct {
		key       string
		byDefault int
	}
	listeners := []listener{{"healthzPort", 10248}, {"readOnlyPort", 0}}
	if ptr.Deref(k.EnableServer, role != etcdNode) {
		listeners = append(listeners, listener{"port", 10250})
	}
	for _, l := range listeners { // the defaults first, so that the user's number gets the error
		if !k.isSet(l.key) && l.byDefault != 0 {
			taken[l.byDefault] = "the kubelet's " + l.key
		}
	}
	for _, l := range listeners {
		port := k.number(l.key, 0)
		if user := taken[port]; user != "" {
			k.at(l.key).Errorf("%s has port %d on this machine; take another", user, port)
		} else if port != 0 {
			taken[port] = "the kubelet's " + l.key
		}
	}
}

// checkRole finds settings that do not go with the built-in ones.
func (k *mergedKubelet) checkRole(role role, m Machine) {
	const noAPI = "the kubelet of a dedicated etcd node has no API server to ask, and does not start with this; " +
		"set it for controlPlane and the pools only"
	if role == etcdNode && k.Authorization.Mode == "Webhook" {
		k.at("authorization.mode").Errorf(noAPI)
	}
	if role == etcdNode && ptr.Deref(k.Authentication.Webhook.Enabled, false) {
		k.at("authentication.webhook.enabled").Errorf(noAPI)
	}
	const rotation, shutdown = "RotateKubeletServerCertificate", "GracefulNodeShutdown"
	if m.Kubelet.Toggle("serverTLSBootstrap", "rotate-server-certificates", role != etcdNode) && !k.gate(rotation, 0) {
		k.atEntry("featureGates", rotation).Errorf("serverTLSBootstrap needs this gate; leave it on")
	}
	if m.GracePeriod() > 0 && !k.gate(shutdown, 0) {
		k.atEntry("featureGates", shutdown).Errorf("the machine's shutdownGracePeriod needs this gate; leave it on")
	}
}

// checkResolvConf only warns, since the user may have turned systemd-resolved's stub off.
func (k *mergedKubelet) checkResolvConf(m Machine) {
	file := ptr.Deref(k.ResolverConfig, "")
	isOwn := slices.ContainsFunc(m.Files, func(f File) bool { return f.Path == file })
	isStub := file == "/run/systemd/resolve/stub-resolv.conf" || file == "/etc/resolv.conf" && m.OS != machine.Flatcar
	if isStub && !isOwn {
		k.at("resolvConf").Warnf("on %s this file names systemd-resolved's stub on loopback, so CoreDNS would ask "+
			"itself and stop; the default, %s, has the real servers", m.OS, machine.System(m.OS).ResolvConf)
	}
}

func (k *mergedKubelet) checkProtectedSysctls(m Machine) {
	if !k.ProtectKernelDefaults {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(m.Kernel.Sysctls)) {
		needed, isKubelets := kubeletSysctls[strings.ReplaceAll(key, "/", ".")]
		if value := strings.TrimSpace(m.Kernel.Sysctls[key]); isKubelets && value != needed {
			k.layers.sourceOf("kernel", "sysctls", key).Errorf("with %s the kubelet does not start unless this is %s; "+
				"remove one of the two", named("protectKernelDefaults"), needed)
		}
	}
}
