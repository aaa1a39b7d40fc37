package convergence

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// shape is what no edit changes, since a running cluster would not survive that.
type shape struct {
	hosting, os                      string
	threeNodes, dedicatedEtcd, onAWS bool
	// onRunningHosts is true if the machines were set up by an install, and not at their first boot.
	onRunningHosts bool
}

// config is a cluster.yaml, as a choice for each of knobs. The first choice is the default.
type config struct {
	shape
	choices map[string]int
}

// knob is one thing to edit. Each of its choices has texts for some of the slots in configText.
type knob struct {
	choices []slots
	// onlyRises is true if going back is a break.
	onlyRises bool
	// fits is nil for a knob that every cluster has.
	fits func(shape) bool
}

type slots map[string]string

// oneOf returns a knob that fills one slot.
func oneOf(slot string, texts ...string) knob {
	var k knob
	for _, text := range texts {
		k.choices = append(k.choices, slots{slot: text})
	}
	return k
}

func (k knob) rising() knob {
	k.onlyRises = true
	return k
}

func (k knob) where(fits func(shape) bool) knob {
	k.fits = fits
	return k
}

// configText has a slot at each <name>. What knobs put there ends in a comma if it is an item.
const configText = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "<version>"
platform: <platform>
profile: <profile>
addons: [addons.yaml]
api: {endpoint: <endpoint>, extraSANs: [a.example.com, b.example.com, <sans>]}
delivery: {<delivery>}
pki: {keyAlgorithm: ecdsa-p256, <pki>}
proxy: {<proxy>}
network: {<policy> <network>}
metrics: {<metrics>}
controlPlane:
  hosting: <hosting>
  nodes: [{name: m0, address: <address>}, <controlPlaneNodes>]
  files: [{path: /etc/role, contents: a}, <controlPlaneFiles>]
  apiServer: {extraArgs: [<apiServerArgs>], <apiServer>}
  controllerManager: {extraArgs: [<managerArgs>]}
  scheduler: {extraArgs: [<schedulerArgs>]}
etcd: {<etcd>}
pools: [{name: workers, <workers> nodes: [{name: w0, address: 192.0.2.20, <w0>}, <workerNodes>]}, <pools>]
machineDefaults: {os: <os>, files: [<files>], units: [<units>], <machines>}
`

const (
	apiServerDir = "/etc/kubernetes/pki/kube-apiserver/"
	etcdDir      = "/etc/kubernetes/pki/etcd/"
	// hostsOwnFile is on a running host before the first install.
	hostsOwnFile = "/etc/motd"
	service      = `contents: "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"`
)

func file(name, contents string) string {
	return fmt.Sprintf("{path: %s, contents: %q},", name, contents)
}

func admission(plugin string) slots {
	contents := "apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\n" +
		"plugins: [{name: ResourceQuota, path: " + apiServerDir + plugin + "}]"
	return slots{
		"apiServerArgs": "--admission-control-config-file=" + apiServerDir + "admission.yaml,",
		"controlPlaneFiles": file(apiServerDir+"admission.yaml", contents) +
			file(apiServerDir+plugin, "limits: []"),
	}
}

func schedulerConfig(name, contents string) slots {
	const dir = "/etc/kubernetes/pki/kube-scheduler/"
	name = dir + name
	contents = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n" +
		"clientConnection: {kubeconfig: " + dir + "kubeconfig}\n" + contents
	return slots{"schedulerArgs": "--config=" + name + ",", "controlPlaneFiles": file(name, contents)}
}

func revocationList(contents string) slots {
	return slots{
		"etcd":  "extraArgs: [--client-crl-file=" + etcdDir + "revoked.crl],",
		"files": file(etcdDir+"revoked.crl", contents),
	}
}

func isDedicated(s shape) bool { return s.dedicatedEtcd }

var knobs = map[string]knob{
	"version":  oneOf("version", "1.34", "1.35", "1.36").rising(),
	"endpoint": oneOf("endpoint", "a.example.com", "b.example.com"),
	"sans":     oneOf("sans", "", "c.example.com"),
	"admin":    oneOf("pki", "", "adminGeneration: 1,", "adminGeneration: 2,").rising(),
	"lifetime": oneOf("pki", "", "certLifetime: 90d,"),
	"token":    oneOf("workers", "", "tokenGeneration: 1,", "tokenGeneration: 2,").rising(),
	"proxy":    oneOf("proxy", "", `https: "http://proxy.example.com:3128"`),
	"network":  oneOf("network", "", "kubeProxy: nftables", "mtu: 1400"),
	"policy":   oneOf("policy", "", "policy: true,"),
	"metrics":  oneOf("metrics", "", "server: true, controlPlane: true", "controlPlane: true"),

	"audit": oneOf("apiServer", "", "audit: {enabled: true},",
		`audit: {enabled: true, policy: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"},`),
	"profile": oneOf("profile", "none", "cis"),
	"oidc":    oneOf("apiServer", "", `oidc: {issuerURL: "https://id.example.com", clientID: a},`),
	"admission": {choices: []slots{
		{}, admission("limits.yaml"), admission("other-limits.yaml"),
		{"apiServer": "podSecurity: {warn: baseline},"}, {"apiServer": "podSecurity: {warn: restricted},"},
	}},
	"manager": oneOf("managerArgs", "", "--v=2"),
	"scheduler": {choices: []slots{
		{}, schedulerConfig("a.yaml", "parallelism: 1"), schedulerConfig("a.yaml", "parallelism: 2"),
		schedulerConfig("b.yaml", "parallelism: 2"),
	}},
	"revoked": {choices: []slots{{}, revocationList("one"), revocationList("two")}},
	"backup":  oneOf("etcd", "", "backup: {every: 2h},", "backup: {every: 1h},"),

	"address":      oneOf("address", "192.0.2.10", "192.0.2.19").where(isDedicated),
	"controlPlane": oneOf("controlPlaneNodes", "", "{name: m9, address: 192.0.2.18},").where(isDedicated),
	"workers":      oneOf("workerNodes", "", "{name: w1, address: 192.0.2.21}", "{name: w2, address: 192.0.2.21}"),
	"system":       oneOf("w0", "", "os: ubuntu", "arch: arm64"),
	"cloud": oneOf("pools", "{name: a, replicas: 2}", "{name: a, replicas: 3}", "{name: b, replicas: 2}").
		where(func(s shape) bool { return s.onAWS }),

	"kubelet":    oneOf("machines", "", "kubelet: {maxPods: 50},", "kubelet: {extraArgs: [--v=2]},"),
	"containerd": oneOf("machines", "", "containerd: {max_concurrent_downloads: 5},"),
	"files": oneOf("files", "", file("/etc/a", "one"), file("/etc/a", "two"), file("/etc/b/c", "one"),
		`{path: /etc/a, contents: one, mode: "0600"},`, file("/etc/sysctl.d/a.conf", "vm.swappiness = 1")),
	"kernel": oneOf("machines", "", "kernel: {sysctls: {vm.swappiness: 1, vm.max_map_count: 1}},",
		"kernel: {sysctls: {vm.swappiness: 2}, modules: [nfs]},", "kernel: {arguments: [quiet]},"),
	"disks": oneOf("machines", "", "disks: [{device: /dev/vdb, mount: /var/lib/containerd}],",
		"disks: [{device: /dev/vdb, mount: /var/lib/my-data, options: [noatime]}],"),
	"shutdown": oneOf("machines", "", "shutdownGracePeriod: 45s,"),
	"hostsOwn": oneOf("files", "", file(hostsOwnFile, "one"), file(hostsOwnFile, "two")),
	"units": oneOf("units", "", "{name: a.service, enabled: true, "+service+"}",
		"{name: a.service, enabled: false, "+service+"}", "{name: a.service, mask: true}",
		`{name: a.service, dropins: [{name: a.conf, contents: "[Service]\nNice=1\n"}]}`),

	"role":       oneOf("addons", "", clusterRole(", namespace: default"), clusterRole("")),
	"widget":     oneOf("addons", "", widget("size"), widget("size", "colour")),
	"job":        oneOf("addons", "", job("one"), job("two")),
	"autoscaler": oneOf("addons", "", autoscaler("v1"), autoscaler("v2")),
	"namespace": oneOf("addons", "", `
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: prices, namespace: shop}}`),
}

func clusterRole(more string) string {
	return "\n---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader" + more + "}}"
}

// widget returns a CRD with these fields, and a custom resource that sets each.
func widget(fields ...string) string {
	var declared, set string
	for _, field := range fields {
		declared += field + ": {type: string},"
		set += field + ": a,"
	}
	return definition("example.com", "v1", "Widget", "properties: {"+declared+"}") + "\n---\n" +
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, namespace: default}, spec: {" + set + "}}"
}

func definition(group, version, kind, spec string) string {
	return fmt.Sprintf(`
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]s}
  versions:
    - name: %[2]s
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, %[5]s}}}}`,
		group, version, kind, strings.ToLower(kind)+"s", spec)
}

func job(tag string) string {
	return `
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: default},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "example.com/a:` + tag + `"}]}}}}`
}

func autoscaler(version string) string {
	return `
---
{apiVersion: autoscaling/` + version + `, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: default},
  spec: {maxReplicas: 2, scaleTargetRef: {kind: Deployment, name: a}}}`
}

// randomConfig goes round the shapes, so that a few seeds have each kind.
func randomConfig(random *rand.Rand, seed int) config {
	c := config{choices: map[string]int{}, shape: shape{
		hosting:        []string{"self-hosted", "self-hosted", "static"}[seed%3],
		os:             []string{"flatcar", "fedora-coreos", "ubuntu"}[random.IntN(3)],
		threeNodes:     seed%4 == 1,
		dedicatedEtcd:  seed%2 == 0,
		onAWS:          seed%5 == 3,
		onRunningHosts: random.IntN(2) == 0,
	}}
	for _, name := range c.knobNames() {
		if !knobs[name].onlyRises {
			c.choices[name] = random.IntN(len(knobs[name].choices))
		}
	}
	return c
}

func (c config) knobNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(knobs)), func(name string) bool {
		return knobs[name].fits != nil && !knobs[name].fits(c.shape)
	})
}

// edited turns some knobs. An upgrade comes alone, as the manual asks.
func (c config) edited(random *rand.Rand) config {
	if version := c.choices["version"] + 1; random.IntN(10) == 0 && version < len(knobs["version"].choices) {
		return c.with(map[string]int{"version": version})
	}
	names := slices.DeleteFunc(c.knobNames(), func(name string) bool { return name == "version" })
	edit := map[string]int{}
	for range 1 + random.IntN(8) {
		name := names[random.IntN(len(names))]
		count := len(knobs[name].choices)
		edit[name] = (c.choices[name] + 1 + random.IntN(count-1)) % count
		if knobs[name].onlyRises {
			edit[name] = min(c.choices[name]+1, count-1)
		}
	}
	return c.with(edit)
}

func (c config) with(edit map[string]int) config {
	choices := map[string]int{}
	maps.Copy(choices, c.choices)
	maps.Copy(choices, edit)
	return config{c.shape, choices}
}

// since describes an edit.
func (c config) since(before config) []string {
	var edits []string
	for _, name := range c.knobNames() {
		if before.choices[name] != c.choices[name] {
			edits = append(edits, fmt.Sprintf("%s from %d to %d", name, before.choices[name], c.choices[name]))
		}
	}
	return edits
}

// inputs returns the text of cluster.yaml and of addons.yaml.
func (c config) inputs() (cluster, addons string) {
	filled := c.slots()
	for _, name := range c.knobNames() {
		for slot, text := range knobs[name].choices[c.choices[name]] {
			filled[slot] += text
		}
	}
	if filled["address"] == "" {
		filled["address"] = knobs["address"].choices[0]["address"]
	}
	parts := strings.Split(configText, "<")
	cluster = parts[0]
	for _, part := range parts[1:] {
		slot, rest, _ := strings.Cut(part, ">")
		cluster += filled[slot] + rest
	}
	return cluster, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}" + filled["addons"]
}

func (s shape) slots() slots {
	filled := slots{"hosting": s.hosting, "os": s.os, "platform": "metal"}
	if s.threeNodes {
		filled["controlPlaneNodes"] = "{name: m1, address: 192.0.2.11}, {name: m2, address: 192.0.2.12},"
	}
	if s.dedicatedEtcd {
		filled["etcd"] = "nodes: [{name: e0, address: 192.0.2.5}],"
	}
	if s.onAWS {
		filled["platform"] = "{aws: {region: us-east-1, subnets: {us-east-1a: subnet-a}}}"
		filled["delivery"] = `url: "https://config.example.com"`
		filled["workers"] = "managedBy: external,"
		filled["machines"] = "aws: {image: ami-1, instanceType: m6i.large, securityGroups: sg-1},"
	}
	return filled
}
