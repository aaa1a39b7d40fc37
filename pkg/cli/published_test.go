package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAHelmHookGivesAWarning(t *testing.T) {
	p := newProject(t, single+"addons: [a.yaml]")
	p.write("a.yaml", documents(bareConfigMap("a, namespace: default, annotations: {helm.sh/resource-policy: keep}"),
		bareConfigMap("b, namespace: default, annotations: {helm.sh/hook: post-delete}")))
	messages := p.render(0)
	wantIn(t, messages, "a.yaml:4: warning: ConfigMap default/b", "helm.sh/hook", "post-delete", "--no-hooks")
	wantNotIn(t, messages, "default/a")
	wantIn(t, p.render(2, "--strict"), "--strict makes a warning fail")
}

func TestExportedFieldsGiveAWarning(t *testing.T) {
	exported := `{apiVersion: v1, kind: Service, spec: {clusterIP: 10.3.0.77, ports: [{port: 1}]},
  status: {loadBalancer: {}},
  metadata: {name: a, namespace: default, uid: a1b2, resourceVersion: "77", creationTimestamp: "2026-01-01T00:00:00Z",
    managedFields: [{manager: old}], ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: c3d4}]}}`
	generated := "{apiVersion: v1, kind: Service, metadata: {name: b, namespace: default, creationTimestamp: null}, " +
		"spec: {clusterIP: 10.3.0.78, ports: [{port: 1}]}, status: {loadBalancer: {}}}"
	for dir, keys := range map[string]string{
		"addons":    "addons: [a.yaml]",
		"manifests": "network: {provider: none, manifests: a.yaml}",
	} {
		p := newProject(t, single+keys)
		p.write("a.yaml", documents(exported, generated))
		messages := p.render(0)
		wantIn(t, messages, "a.yaml:2: warning: Service default/a: it was exported from a live cluster",
			"metadata.creationTimestamp, metadata.ownerReferences, spec.clusterIP, status",
			"leaves out metadata.managedFields, metadata.resourceVersion, metadata.uid", "whose owners")
		wantNotIn(t, messages, "default/b")
		rendered := p.read("out/" + dir + "/default_service_a.yaml")
		wantIn(t, rendered, "c3d4", "10.3.0.77")
		wantNotIn(t, rendered, "a1b2", "resourceVersion", "managedFields")
	}
}

func TestADumpOfAClusterGivesAFewWarnings(t *testing.T) {
	p := newProject(t, single+"addons: [a.yaml]")
	var dump []string
	for i := range 50 {
		dump = append(dump, bareConfigMap(fmt.Sprintf("a%d, namespace: default, uid: a", i)))
	}
	p.write("a.yaml", documents(dump...))
	messages := p.render(0)
	wantIn(t, messages, "a.yaml:42: warning: this file has 50 warnings")
	if count := strings.Count(messages, "it was exported"); count != 20 {
		t.Errorf("%d warnings are shown", count)
	}
}

func TestAnImageThatTheMirrorCannotRewrite(t *testing.T) {
	const mirrored = single + "addons: [a.yaml]\nimages: {mirror: mirror.example.com/m}\n"
	p := newProject(t, mirrored)
	p.write("a.yaml", `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {containers: [
  {name: a, image: "quay.io/a/web:1.0", args: ["--solver-image=quay.io/a/solver:1.0"],
   env: [{name: HELPER_IMAGE, value: "mirror.example.com/m/a/helper:1.0"}]}]}}`)
	images := func() string {
		out, _ := p.run(0, "", "images", "--config", p.path("cluster.yaml"))
		return out
	}
	messages := p.render(0)
	wantIn(t, messages, "a.yaml:2: warning: Pod default/a: spec.containers[0].args[0] names the image "+
		"quay.io/a/solver:1.0", "write mirror.example.com/m/a/solver:1.0")
	wantNotIn(t, messages, "a/web", "a/helper")
	wantIn(t, images(), "image\tquay.io/a/solver:1.0\tmirror.example.com/m/a/solver:1.0\n", "/m/a/helper:1.0\n")

	p.write("cluster.yaml", mirrored+"allow: [unmirrored-images]")
	p.render(0, "--strict")
	p.write("cluster.yaml", single+"addons: [a.yaml]")
	p.render(0, "--strict")
	wantIn(t, images(), "image\tquay.io/a/solver:1.0\tquay.io/a/solver:1.0\n")
}

func systemConfigMap(name, data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: kube-system}, data: {" +
		data + "}}"
}

// hostDaemon returns a DaemonSet on the host's network, with more fields for its container and its pod.
func hostDaemon(name, container, pod string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %[1]s, namespace: kube-system}, "+
		"spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, "+
		"spec: {containers: [{name: %[1]s, image: a, %[2]s}], hostNetwork: true, %[3]s}}}}",
		name, container, pod)
}

func variable(name, value string) string {
	return fmt.Sprintf("env: [{name: %s, value: %q}]", name, value)
}

// checkNetwork wants a warning, or with "" none.
func checkNetwork(t *testing.T, keys, manifests, want string) {
	t.Helper()
	p := newProject(t, single+"network: {provider: none, manifests: net.yaml, "+keys+"}\n"+
		"allow: [external-dependencies]")
	p.write("net.yaml", manifests)
	_, messages := p.run(0, "", "validate", "--config", p.path("cluster.yaml"))
	if strings.Contains(messages, "warning") != (want != "") || !strings.Contains(messages, want) {
		t.Errorf("for %s\nwant %q, got %s", manifests, want, messages)
	}
}

func TestThePodRangeOfAnOwnNetwork(t *testing.T) {
	cilium := func(data string) string { return systemConfigMap("cilium-config", data) }
	flannel := func(network string) string {
		return systemConfigMap("cfg", `net-conf.json: '{"Network": "`+network+`"}'`)
	}
	calico := func(name, value string) string { return hostDaemon("calico-node", variable(name, value), "") }
	pool := func(spec string) string {
		return "{apiVersion: crd.projectcalico.org/v1, kind: IPPool, metadata: {name: a}, spec: {" + spec + "}}"
	}
	const installation = "{apiVersion: operator.tigera.io/v1, kind: Installation, metadata: {name: default}, " +
		"spec: {calicoNetwork: {ipPools: [{cidr: 10.2.0.0/17}, {cidr: 192.168.0.0/16}]}}}"
	for _, test := range []struct{ manifests, want string }{
		{cilium("ipam: cluster-pool, cluster-pool-ipv4-cidr: 10.0.0.0/8"), "net.yaml:1: warning: " +
			"ConfigMap kube-system/cilium-config: cluster-pool-ipv4-cidr is 10.0.0.0/8, but network.podCIDR is " +
			"10.2.0.0/16, and it overlaps network.serviceCIDR 10.3.0.0/16"},
		{cilium("cluster-pool-ipv4-cidr: 10.2.0.0/16 10.9.0.0/16"), "is 10.9.0.0/16"},
		{cilium("cluster-pool-ipv6-cidr: 'fd00::/104'"), "is fd00::/104"},
		{cilium("cluster-pool-ipv6-cidr: 'fd00::/104', enable-ipv6: 'false'"), ""},
		{cilium("ipam: kubernetes, cluster-pool-ipv4-cidr: 10.0.0.0/8"), ""},
		{calico("IP", "autodetect"), "CALICO_IPV4POOL_CIDR, which is not set, is 192.168.0.0/16"},
		{calico("CALICO_IPV4POOL_CIDR", "10.244.0.0/16"), "CALICO_IPV4POOL_CIDR is 10.244.0.0/16"},
		{calico("CALICO_IPV4POOL_CIDR", "10.2.0.0/16"), ""},
		{calico("NO_DEFAULT_POOLS", "true"), ""},
		{calico("USE_POD_CIDR", "true"), ""},
		{installation, "ipPools is 192.168.0.0/16"},
		{pool("cidr: 10.9.0.0/16"), "spec.cidr is 10.9.0.0/16"},
		{pool("cidr: 10.2.128.0/17"), ""},
		{pool("cidr: 10.9.0.0/16, disabled: true"), ""},
		{pool("cidr: 10.9.0.0/16, allowedUses: [LoadBalancer]"), ""},
		{flannel("10.244.0.0/16"), "Network in net-conf.json is 10.244.0.0/16"},
		{flannel("10.2.0.0/17"), "is 10.2.0.0/17"},
		{flannel("10.2.0.0/16"), ""},
	} {
		checkNetwork(t, "", test.manifests, test.want)
	}
}

func TestAnOwnNetworkWithoutKubeProxy(t *testing.T) {
	const host = "KUBERNETES_SERVICE_HOST"
	const noAddress = "no other address; set " + host + " to 192.0.2.10 and KUBERNETES_SERVICE_PORT to 6443"
	const fromMap = "envFrom: [{configMapRef: {name: cfg, optional: true}}]"
	mounts := func(name string) string { return "volumes: [{name: a, configMap: {name: " + name + "}}]" }
	agent := hostDaemon("cilium-agent", variable(host, "192.0.2.10"), "")
	for _, test := range []struct{ manifests, want string }{
		{hostDaemon("a", "", ""), noAddress},
		{hostDaemon("a", variable(host, "10.3.0.1"), ""), noAddress},
		{hostDaemon("a", variable(host, "kubernetes.default.svc"), ""), noAddress},
		{hostDaemon("a", variable(host, "lb.example.com"), ""), "add it to api.extraSANs"},
		{hostDaemon("a", variable(host, "$(NODE_IP)"), ""), ""},
		{hostDaemon("a", "args: [--kubeconfig=/a]", ""), ""},
		{hostDaemon("a", fromMap, ""), noAddress},
		{documents(hostDaemon("a", fromMap, ""), systemConfigMap("cfg", host+": 192.0.2.10")), ""},
		{documents(hostDaemon("a", "", mounts("cfg")), systemConfigMap("cfg", "a: 'https://192.0.2.10:6443'")), ""},
		{documents(agent, hostDaemon("helper", "", "")), ""},
		{documents(agent, hostDaemon("operator", "", mounts("cilium-config"))), "kube-system/operator: "},
		{documents(agent, systemConfigMap("cilium-config", "kube-proxy-replacement: 'false'")), "kubeProxyReplacement"},
	} {
		checkNetwork(t, "kubeProxy: none", test.manifests, test.want)
	}
	checkNetwork(t, "", hostDaemon("a", "", ""), "")
}

func TestAnObjectIsCheckedAgainstItsCluster(t *testing.T) {
	const service = "apiVersion: v1\nkind: Service\nmetadata: {name: a, namespace: default}\n" +
		"spec:\n  type: NodePort\n  clusterIP: %s\n  ports: [{port: 1, nodePort: 8080}]"
	p := newProject(t, single+"addons: [a.yaml]")
	p.write("a.yaml", fmt.Sprintf(service, "10.3.0.10"))
	wantIn(t, p.validate(2), "a.yaml:6: error", "is the address of Service kube-system/", "a.yaml:7: error", "8080")

	p.write("cluster.yaml", single+"  apiServer: {extraArgs: [--service-node-port-range=8000-9000]}\naddons: [a.yaml]")
	p.write("a.yaml", documents(fmt.Sprintf(service, "10.3.0.11"), bareConfigMap("a, namespace: shop")))
	wantIn(t, p.validate(0), "a.yaml:10: warning", "the Namespace shop", "allow: [external-dependencies]")
}
