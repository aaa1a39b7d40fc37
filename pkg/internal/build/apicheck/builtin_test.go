package apicheck

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMetadata(t *testing.T) {
	configMap := func(metadata string) string { return manifest("v1", "ConfigMap", metadata, "") }
	role := func(name string) string { return manifest("rbac.authorization.k8s.io/v1", "Role", "name: "+name, "") }
	policy := func(selector string) string {
		return manifest("networking.k8s.io/v1", "NetworkPolicy", "",
			"spec: {podSelector: {}, ingress: [{from: [{namespaceSelector: "+selector+"}]}]}")
	}
	run(t, []sample{
		{configMap("labels: {helm.sh/chart: web-1.0.0_abc, empty: ''}, annotations: {A.b/C: 'a + b'}"), ""},
		{configMap("labels: {helm.sh/chart: web-1+abc}"), `labels[helm.sh/chart]: Invalid value: "web-1+abc"`},
		{configMap("labels: {a/b/c: d}"), "labels[a/b/c]"},
		{configMap("labels: {a: " + strings.Repeat("a", 64) + "}"), "no more than 63"},
		{configMap("annotations: {'a b': c}"), "annotations[a b]"},
		{configMap("finalizers: [a.b/c, a.b/c]"), `metadata.finalizers[="a.b/c"]: an earlier item`},
		{configMap("finalizers: ['a b/c']"), "metadata.finalizers"},
		{configMap("name: a.b"), ""},
		{configMap("name: A"), "metadata.name"},
		{configMap("namespace: a.b"), "metadata.namespace"},
		{role("'System:a_b'"), ""},
		{role("a/b"), "metadata.name"},
		{service("a.b", "ports: [{port: 1}]"), "must not contain dots"},
		{policy("{matchExpressions: [{key: a, operator: Exists}]}"), ""},
		{policy("{matchExpressions: [{key: a, operator: In}]}"), "namespaceSelector.matchExpressions[0].values"},
		{manifest("v1", "ResourceQuota", "", "spec: {hard: {pods: 1}, "+
			"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}}"), ""},
		{policy("{matchLabels: {a: '*'}}"), "namespaceSelector.matchLabels[a]"},
	})
}

func TestKeyedLists(t *testing.T) {
	const volume = "volumes: [{name: v, emptyDir: {}}]"
	run(t, []sample{
		{deployment("env: [{name: A}, {name: B}], args: [a, a]", "tolerations: [{key: a}, {key: a}]"), ""},
		{deployment("env: [{name: A, value: a},\n{name: A, value: b}]", ""),
			`f.yaml:2: error: Deployment default/a: spec.template.spec.containers[name="c"].env[name="A"]: an earlier`},
		{deployment("env: [null]", ""), "env[0]: server-side apply refuses"},
		{deployment("ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]", ""), ""},
		{deployment("ports: [{containerPort: 53}, {containerPort: 53, protocol: TCP}]", ""), "containerPort=53"},
		{deployment("volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}]", volume), ""},
		{deployment("volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /a}]", volume), `mountPath="/a"`},
		{deployment("", "volumes: [{name: v, emptyDir: {}}, {name: v, emptyDir: {}}]"), `volumes[name="v"]`},
		{deployment("", "imagePullSecrets: [{name: a}, {name: a}]"), "imagePullSecrets"},
		{deployment("", "hostAliases: [{ip: 192.0.2.1}, {ip: 192.0.2.1}]"), "hostAliases"},
		{service("a", "ports: [{name: a, port: 80}, {name: b, port: 80}]"), "port=80"},
		{manifest("v1", "ServiceAccount", "", "secrets: [{name: a}, {name: a}]"), "secrets"},
	})
}

func TestADuplicateIsFoundAtItsLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var items []string
		for _, n := range random.Perm(1 + random.IntN(8)) {
			items = append(items, fmt.Sprintf("{name: V%d}", n))
		}
		original := random.IntN(len(items))
		copied := original + 1 + random.IntN(len(items)-original)
		twice := slices.Insert(slices.Clone(items), copied, items[original])
		run(t, []sample{
			{deployment("env: ["+strings.Join(items, ",\n")+"]", ""), ""},
			{deployment("env: ["+strings.Join(twice, ",\n")+"]", ""), fmt.Sprintf("f.yaml:%d: error", copied+1)},
		})
	}
}

func TestWorkloads(t *testing.T) {
	job := func(pod string) string { return manifest("batch/v1", "Job", "", "spec: {"+template("", pod)+"}") }
	cronJob := func(schedule, pod string) string {
		return manifest("batch/v1", "CronJob", "",
			"spec: {schedule: '"+schedule+"', jobTemplate: {spec: {"+template("", pod)+"}}}")
	}
	selecting := func(selector string) string {
		return manifest("apps/v1", "DaemonSet", "", "spec: {selector: "+selector+", "+template("", "")+"}")
	}
	const mount = "volumeMounts: [{name: data, mountPath: /a}]"
	const claims = ", volumeClaimTemplates: [{metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	run(t, []sample{
		{job("restartPolicy: Never"), ""},
		{job(""), "restartPolicy: the default is Always"},
		{cronJob("@daily", "restartPolicy: OnFailure"), ""},
		{cronJob("0 * * * *", "restartPolicy: Always"), "expected OnFailure or Never"},
		{cronJob("0 0 * * * *", "restartPolicy: Never"), "expected five fields"},
		{cronJob("TZ=UTC 0 * * * *", "restartPolicy: Never"), "spec.timeZone"},
		{deployment("", "restartPolicy: Always"), ""},
		{deployment("", "restartPolicy: Never"), "restartPolicy"},
		{selecting("{matchExpressions: [{key: app, operator: In, values: [a, b]}]}"), ""},
		{selecting("{matchExpressions: [{key: app, operator: NotIn, values: [a]}]}"), "lack the label app notin (a)"},
		{selecting("{matchLabels: {app: b}}"), "lack the label app=b"},
		{selecting("{}"), "needs a selector"},
		{strings.Replace(job("restartPolicy: Never"), "app: a", "app: a+b", 1), "template.metadata.labels[app]"},
		{deployment(mount, "volumes: [{name: date}]"), "no such volume; did you mean date?"},
		{deployment("", "volumes: [{name: a.b}]"), "volumes[0].name"},
		{manifest("apps/v1", "StatefulSet", "", "spec: {"+ownSelector+template(mount, "")+claims+"}"), ""},
		{deployment("", "initContainers: [{name: c, image: a}]"), `named "c" too`},
		{deployment("", "initContainers: [{name: a_b, image: a}]"), "initContainers[0].name"},
		{deployment("", "nodeSelector: {a: 'b c'}"), "nodeSelector[a]"},
		{deployment("env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]", ""), "keep one"},
		{deployment("ports: [{name: fifteen-letters, containerPort: 65535}]", ""), ""},
		{deployment("ports: [{name: sixteen-letters1, containerPort: 1}]", ""), "no more than 15"},
		{deployment("ports: [{name: a, containerPort: 1}, {name: a, containerPort: 2}]", ""), "ports[1].name"},
		{deployment("ports: [{containerPort: 65536}]", ""), "between 1 and 65535"},
		{deployment("ports: [{containerPort: 1, protocol: tcp}]", ""), "protocol"},
		{deployment("livenessProbe: {httpGet: {port: http}}", ""), ""},
		{deployment("livenessProbe: {httpGet: {port: '80'}}", ""), "without quotes"},
		{deployment("readinessProbe: {periodSeconds: 1}", ""), "found 0"},
		{deployment("startupProbe: {tcpSocket: {port: 1}, exec: {command: [a]}}", ""), "found 2"},
	})
}

func TestResources(t *testing.T) {
	with := func(resources string) string { return deployment("resources: {"+resources+"}", "") }
	run(t, []sample{
		{with("requests: {memory: 1Gi, cpu: 1}, limits: {memory: 1024Mi}"), ""},
		{with("requests: {cpu: 0.0009}, limits: {cpu: 0.0001}"), ""},
		{with("requests: {memory: 1Gi}, limits: {memory: 1G}"), "request of 1Gi is more than the limit of 1G"},
		{with("limits: {example.com/gpu: 1}"), ""},
		{with("requests: {example.com/gpu: 1}"), "needs a limit of 1"},
		{with("limits: {gpu: 1}"), "limits[gpu]: expected cpu"},
		{with("requests: {cpu: -1}"), "found -1"},
	})
}

func TestServices(t *testing.T) {
	address := func(name, ip string) string { return service(name, "ports: [{port: 1}], clusterIP: '"+ip+"'") }
	nodePort := func(name, port string) string {
		return service(name, "type: NodePort, ports: [{port: 1, nodePort: "+port+"}]")
	}
	const moreAddresses = "{apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: b}, " +
		"spec: {cidrs: [10.96.0.0/24]}}"
	run(t, []sample{
		{service("a", "clusterIP: None"), ""},
		{service("a", "type: ExternalName, externalName: example.com."), ""},
		{service("kubernetes", ""), ""},
		{service("a", "selector: {a: b}, ports: []"), "needs a port"},
		{service("a", "type: Nodeport, ports: [{port: 1}]"), "spec.type"},
		{service("a", "type: NodePort, clusterIP: None, ports: [{port: 1}]"), "remove None"},
		{service("a", "ports: [{name: a, port: 1}, {port: 2}]"), "each needs a name"},
		{service("a", "ports: [{name: longer-than-a-containers, port: 1, targetPort: 0}]"), ""},
		{service("a", "ports: [{port: 1, targetPort: '80'}]"), "without quotes"},
		{service("a", "ports: [{port: 1, nodePort: 30000}]"), "add `type: NodePort`"},
		{service("1a", "ports: [{port: 1}]"), "start with a letter"},
		{address("a", "10.3.255.254"), ""},
		{address("a", "10.3.255.255"), "not an address for a Service"},
		{address("a", "10.3.0.0"), "not an address for a Service"},
		{address("a", "10.96.0.10"), "10.96.0.10 is not an address for a Service in 10.3.0.0/16"},
		{address("a", "none"), "expected an IP address or None"},
		{address("a", "10.3.0.1"), "is the address of Service default/kubernetes"},
		{documents(address("a", "10.3.0.9"), address("b", "10.3.0.9")), "f.yaml:3: error: Service default/b"},
		{documents(moreAddresses, address("a", "10.96.0.10")), ""},
		{service("a", "ports: [{port: 1}], ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4]"), ""},
		{service("a", "ports: [{port: 1}], ipFamilyPolicy: RequireDualStack"), "needs both families"},
		{service("a", "ports: [{port: 1}], ipFamilies: [IPv6]"), "has only IPv4"},
		{service("a", "clusterIP: None, ipFamilyPolicy: RequireDualStack"), ""},
		{nodePort("a", "32767"), ""},
		{nodePort("a", "8080"), "8080 is outside the range 30000-32767"},
		{documents(nodePort("a", "30001"), nodePort("b", "30001")), "is a node port of Service default/a"},
		{service("a", "type: NodePort, ports: [{name: a, port: 1, nodePort: 30001}, "+
			"{name: b, port: 1, nodePort: 30001, protocol: UDP}]"), ""},
	})
	for _, test := range []struct {
		server Server
		sample
	}{
		{server(34, "--service-node-port-range=80-9000"), sample{nodePort("a", "8080"), ""}},
		{server(34, "--service_node_port_range=80-9000"), sample{nodePort("a", "8080"), ""}},
		{server(34, "--service-node-port-range", "8000+80"), sample{nodePort("a", "8081"), "range 8000-8080"}},
		{server(34, "--service-node-port-range=$(RANGE)"), sample{nodePort("a", "8080"), ""}},
		{server(36), sample{address("1a", ""), ""}},
		{server(34, "--feature-gates=RelaxedServiceNameValidation=true"), sample{address("1a", ""), ""}},
	} {
		test.compare(t, checkAll(parse(t, test.objects), test.server))
	}
}

func TestServedVersions(t *testing.T) {
	const group = "admissionregistration.k8s.io/"
	binding := func(version string) string { return manifest(group+version, "MutatingAdmissionPolicyBinding", "", "") }
	class := func(version string) string { return manifest("resource.k8s.io/"+version, "DeviceClass", "", "") }
	const off = "is not set to serve"
	for _, test := range []struct {
		minor         int
		runtimeConfig string
		sample
	}{
		{34, "", sample{binding("v1beta1"), "add " + group + "v1beta1=true to --runtime-config"}},
		{34, group + "v1beta1", sample{binding("v1beta1"), ""}},
		{34, group + "v1alpha1=true", sample{binding("v1alpha1"), ""}},
		{34, group + "v1beta1/mutatingadmissionpolicybindings=true", sample{binding("v1beta1"), ""}},
		{34, group + "v1beta1/mutatingadmissionpolicies=true", sample{binding("v1beta1"), off}},
		{34, "api/beta=true", sample{binding("v1beta1"), ""}},
		{34, "api/all=true,api/alpha=false", sample{binding("v1alpha1"), "use apiVersion " + group + "v1beta1"}},
		{33, "api/all=true", sample{binding("v1beta1"), "1.33 has no"}},
		{35, "", sample{binding("v1"), "upgrade to 1.36"}},
		{36, "", sample{binding("v1"), ""}},
		{36, "", sample{binding("v1beta1"), "use apiVersion " + group + "v1,"}},
		{33, "", sample{class("v1"), "1.33 has no DeviceClass"}},
		{34, "", sample{class("v1"), ""}},
		{34, "api/all=true", sample{class("v1alpha3"), "use apiVersion resource.k8s.io/v1"}},
		{34, "", sample{class("v1alpha2"), "does not serve"}},
		{34, "resource.k8s.io/v1=false", sample{class("v1"), off}},
	} {
		test.compare(t, checkAll(parse(t, test.objects), server(test.minor, "--runtime-config="+test.runtimeConfig)))
	}
}

func TestACopiedSecretIsNotQuoted(t *testing.T) {
	objects := parse(t, manifest("v1", "ConfigMap", "labels: {a: aHVudGVyMg==}", ""))
	objects[0].SecretValues = []string{"aHVudGVyMg=="}
	sample{want: "metadata.labels[a]: Invalid value: <secret>:"}.compare(t, checkAll(objects, server(34)))
}
