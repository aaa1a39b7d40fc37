package config

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// base has seven lines, and ends inside controlPlane.
const base = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "1.34"
controlPlane:
  nodes:
    - {name: m0, address: 192.0.2.10}
`

func edit(old, with string) string { return strings.Replace(base, old, with, 1) }

// Each config has one mistake, which must give exactly one error.
func TestErrors(t *testing.T) {
	const second = "    - {name: m1, address: 192.0.2.11}\n"
	for _, test := range []struct{ config, want string }{
		{"", ":1:1: error: the config is empty"},
		{"- a\n", "got a list, expected keys and values"},
		{base + "---\nname: other\n", ":9:1: error: a second YAML document"},
		{base + "network:\n\tmtu: 1400\n", ":9:1: error: this line is indented with a tab"},
		{base + "network: {mtu: 1400\n", "not valid YAML"},
		{base + "name: again\n", ":8:1: error: name: this key is already set on line 3"},
		{base + "netwerk: {}\n", "unknown key; did you mean network?"},
		{base + "Source: x\n", "unknown key"},
		{base + "  labels: {a: !vault x}\n", "starts with a YAML tag"},
		{base + "  containerd: &a {b: *a}\n", "refer"},
		{edit("renderer/v1", "v2"), `got "v2", but this renderer reads renderer/v1`},
		{edit("name: demo\n", ""), "error: name: required"},
		{edit("demo", "[demo]"), "name: got a list, expected a single value"},
		{edit(`"1.34"`, "1.40"), `"1.40" is not a supported version; use one of 1.33, 1.34, 1.35, 1.36, 1.37`},
		{edit(`"1.34"`, "1.34.0-rc.1"), "is not a released version"},
		{edit("kubernetes: \"1.34\"\n", ""), "kubernetes: required"},
		{edit("    - {name: m0, address: 192.0.2.10}\n", ""), "controlPlane.nodes: required"},
		{edit("{name: m0, address: 192.0.2.10}", ""), "controlPlane.nodes[0]: this item is empty"},
		{edit("{name: m0, address: 192.0.2.10}", "m0"), "nodes[0]: got a single value"},
		{edit(", address: 192.0.2.10", ""), "nodes[0].address: required"},
		{edit("192.0.2.10", "192.0.2.010"), "is not an IP address"},
		{edit("192.0.2.10", "127.0.0.1"), "cannot reach"},
		{edit("192.0.2.10", "10.2.0.5"), "10.2.0.5 lies in network.podCIDR 10.2.0.0/16 (the default)"},
		{edit("192.0.2.10", `"2001:db8::1"`), "give podCIDR and serviceCIDR an IPv6 range"},
		{edit("192.0.2.10", "[192.0.2.10, 192.0.2.11]"), "at most one IPv4 and one IPv6"},
		{edit("m0", strings.Repeat("a.", 32)+"b"), "which holds 63"},
		{base + second + "allow: [even-etcd]\n", "api.endpoint: required with 2"},
		{base + second + "api: {endpoint: a.test}\n", "add `allow: [even-etcd]`"},
		{base + "allow: [all]\n", "expected one of: even-etcd"},
		{base + "pools: [{name: m0}]\n", "m0 is also the name of controlPlane.nodes[0] on line 7"},
		{base + "pools: [{name: p, nodes: [{name: w, address: 192.0.2.10}]}]\n", "also the address of m0"},
		{base + "api: {endpoint: \"a.test:0\"}\n", "not a number from 1 to 65535"},
		{base + "api: {endpoint: 192.0.2.300}\n", "neither an IP address nor a DNS name"},
		{base + "api: {extraSANs: [a_b.test]}\n", "not a valid DNS name"},
		{base + "platform: {gcp: {}}\n", "expected one of: aws, azure, libvirt, metal"},
		{base + "network: {kubeProxySettings: {featureGates: {Nope: true}}}\n", "kube-proxy 1.34 has no feature gate Nope"},
		{base + "network: {podCIDR: 10.5.0.0/14}\n", "did you mean 10.4.0.0/14?"},
		{
			base + "network: {podCIDR: 10.3.0.0/16}\n",
			"podCIDR: 10.3.0.0/16 overlaps network.serviceCIDR 10.3.0.0/16 (the default)",
		},
		{base + "network: {podCIDR: []}\n", "expected one range"},
		{
			base + "network: {podCIDR: 10.2.0.0/25}\n",
			"smaller than one node's share with a nodeMask of /24 (the default)",
		},
		{base + "network: {podCIDR: [10.2.0.0/16, \"fd00::/56\"]}\n", "the same IP families, in the same order"},
		{base + "network: {nodeMask: [24, 64]}\n", "got 2 masks for 1 pod ranges"},
		{base + "network: {nodeMask: big}\n", "expected a whole number"},
		{base + "network: {serviceCIDR: 10.3.0.0/29}\n", "use /28 or wider"},
		{edit("1.34", "1.33") + "network: {serviceCIDR: 10.32.0.0/11}\n", "use /12 or narrower"},
		{base + "network: {kubeProxySettings: {conntrack: {maxPerCores: 0}}}\n", "did you mean maxPerCore?"},
		{base + "network: {kubeProxySettings: {mode: ipvs}}\n", "set network.kubeProxy"},
		{base + "network: {mtu: 0}\n", "from 626 to 65535"},
		{base + "network: {manifests: [cni]}\n", "set network.provider to none"},
		{base + "  apiServer: {extraArgs: [--v 4]}\n", "in the form --name=value"},
		{base + "  apiServer: {extraArgs: [--api-audiences=b,c]}\n", "quote a flag whose value has a comma"},
		{base + "  scheduler: {extraArgs: [--bind-address=192.0.2.10]}\n", "the probes would get no answer"},
		{
			base + "etcd: {extraArgs: [\"--listen-metrics-urls=http://0.0.0.0:2382\"]}\n",
			"the probes would get no answer",
		},
		{base + "  containerd: {registry: {mirrors: {}}}\n", "use images.mirror"},
		{base + "  files: [{path: /etc/a, mode: 420}]\n", "in decimal it means 0644"},
		{base + "  featureGates: {A: }\n", "the value is missing"},
		{base + "  labels: {node-role.kubernetes.io/worker: \"\"}\n", "would not start"},
		{base + "  labels: {node.kubernetes.io/control-plane: \"\"}\n", "is set by the renderer"},
		{base + "  labels: {a: two words}\n", "not a valid value"},
		{base + "  taints: [a=b]\n", "has no effect"},
		{base + "  taints: [a=b:NoSchedule, a=c:NoSchedule]\n", "is already listed"},
		{base + "  files: [{path: /etc/a, mode: 644}]\n", "such as 0644"},
		{base + "  files: [{path: etc/../a}]\n", "did you mean /a?"},
		{base + "  files: [{path: /run/a}]\n", "nothing written under /run"},
		{base + "  units: [{name: backup}]\n", "with its type"},
		{base + "  units: [{name: a.service, dropins: [{name: x}]}]\n", "ends in .conf"},
		{base + "  kubelet: {maxpods: 1}\n", "did you mean maxPods?"},
		{base + "  kubelet: {syncFrequency: 5}\n", "is not a valid Duration"},
		{base + "  kubelet: {staticPodPath: /x}\n", "cannot be set here"},
		{
			base + "  apiServer: {extraArgs: [--cloud-provider=external]}\n",
			"kube-apiserver 1.34 has no flag --cloud-provider; it was removed in 1.33; " +
				"to go on regardless, add `allow: [unknown-options]`",
		},
		{base + "  apiServer: {extraArgs: [--experimental-logging-sanitization]}\n", "it was removed in 1.24"},
		{base + "  apiServer: {extraArgs: [--max-request-inflight=1]}\n", "did you mean --max-requests-inflight?"},
		{base + "  apiServer: {extraArgs: [--event-ttl=60]}\n", "takes a duration"},
		{base + "  apiServer: {extraArgs: [--event-ttl]}\n", "needs a value"},
		{
			base + "  apiServer: {extraArgs: ['--enable-admission-plugins=NodeRestriction,PodSecurityPolicy']}\n",
			"it was removed in 1.25",
		},
		{base + "  controllerManager: {extraArgs: [--pod-eviction-timeout=1m]}\n", "removed after 1.25, by 1.29"},
		{base + "  scheduler: {extraArgs: [--feature-gates=Nope=true]}\n", "has no feature gate Nope"},
		{base + "  featureGates: {SidecarContainers: false}\n", "is locked to true"},
		{base + "  featureGates: {CPUManager: true}\n", "it was removed in 1.33"},
		{edit("1.34", "1.33") + "  featureGates: {EnvFiles: true}\n", "it comes in 1.34"},
		{edit("1.34", "1.35") + "  kubelet: {extraArgs: [--pod-infra-container-image=a]}\n", "it was removed in 1.35"},
		{
			edit("1.34", "1.33") + "  kubelet: {userNamespaces: {}, preloadedImagesVerificationAllowlist: " +
				"[], featureGates: {EnvFiles: true}}\n",
			"kubelet 1.33 has no feature gate",
		},
		{base + "etcd: {extraArgs: [--enable-v2]}\n", "etcd 3.6 has no flag --enable-v2; it was removed in 3.6"},
		{edit("1.34", "1.37") + "etcd: {extraArgs: [--experimental-memory-mlock]}\n", "it was removed in 3.7"},
		{base + "  labels: {Tier: a}\nmachineDefaults: {labels: {tier: b}}\n", "differ only in letter case"},
		{base + "  taints: [a:NoSchedule, A:NoSchedule]\n", "is already listed"},
		{edit("m0", "localhost"), "a name of its own"},
		{base + "delivery: {url: 'https://10.3.0.9'}\n", "lies in network.serviceCIDR 10.3.0.0/16 (the default)"},
		{edit(`"1.34"`, "“1.34”"), "this starts with a curly quote"},
		{base + "api:\n  endpoint: “a: b”\n", ":9:1: error: this line has a curly quote"},
		{base + "network:\n\u00a0\u00a0mtu: 1400\n", "no-break"},
		{base + "  scheduler: {extraArgs: [–v=2]}\n", "typographic dash"},
		{base + "  labels: {a: caf\xe9}\n", ":8:1: error: this line is not UTF-8"},
		{"```yaml\n" + base + "```\n", "a fence of Markdown"},
		{base + "<<<<<<< HEAD\nnetwork: {}\n", "merge conflict"},
		{base + "  kubelet: {kubeReserved: {memory: 1GB}}\n", "expected a quantity"},
		{base + "  kubelet: {systemReserved: {ram: 1Gi}}\n", "the keys here are cpu"},
		{base + "  kubelet: {evictionHard: {memory.available: 120%}}\n", "0% to 100%"},
		{base + "  kubelet: {evictionSoft: {memory.available: 1Gi}}\n", "needs a period"},
		{
			base + "  kubelet: {imageGCHighThresholdPercent: 70}\n" +
				"machineDefaults: {kubelet: {imageGCLowThresholdPercent: 75}}\n",
			":8:42: error: controlPlane.kubelet.imageGCHigh",
		},
		{base + "  kubelet: {cpuManagerPolicy: static}\n", "set aside"},
		{base + "  kubelet: {cgroupDriver: Systemd}\n", "in this letter case"},
		{base + "  kubelet: {maxPods: -1}\n", "got -1"},
		{base + "  kubelet: {shutdownGracePeriodCriticalPods: 1m}\n", "cannot be longer"},
		{base + "  kubelet: {extraarg: []}\n", "did you mean extraArgs?"},
		{base + "  kubelet: {extraArgs: [--cloud-provider=aws]}\n", "takes only external"},
		{base + "  kubelet: {extraArgs: [--node-ip=banana]}\n", "takes an IP address"},
		{base + "  kubelet: {extraArgs: [--tls-min-version=1.2]}\n", "VersionTLS12"},
		{base + "  apiServer: {extraArgs: [--help]}\n", "prints that and ends"},
		{base + "etcd: {extraArgs: [--quota-backend-bytes=8GB]}\n", "takes a whole number"},
		{base + "  units: [{name: kubelet.service, mask: true}]\n", "no pod runs"},
		{base + "  files: [{path: /var/log, contents: a}]\n", "is a directory"},
		{base + "api: {endpoint: localhost}\n", "no other machine"},
		{base + "proxy: {https: 'http://10.3.0.5:3128'}\n", "lies in network.serviceCIDR"},
		{edit("192.0.2.10", "192.0.2.255/24"), "broadcast address"},
		{base + "podCIDR: 10.4.0.0/16\n", "it belongs under network"},
		{base + "  pools: []\n", "do not indent it"},
		{base + "x-common: &c {os: ubuntu}\n", "where its value is first used"},
		{base + "machineDefaults:\n  os:ubuntu\n", "needs a space after it"},
		{base + "  taints: [{key: a, effect: NoSchedule}]\n", "key=value:Effect"},
		{base + "  labels: {a: @b}\n", "goes in quotes"},
		{
			base + "pools:\n  - {name: a}\n  - {name: b, replicas: 300}\n" +
				"platform: {libvirt: {subnet: 192.0.0.0/16}}\nmachineDefaults: {libvirt: {image: /a}}\n",
			":10:",
		},
		{"a\x00\x00\x00:\x00\x00\x00", "UTF-32"},
		{base + "etcd:\n  backup:\n", "this would take no backups"},
		{base + "etcd: {disk: sdb}\n", "expected a device"},
		{base + "pools: [{name: p, nodes: [{name: w, etcdDisk: /dev/sdb}]}]\n", "w is not a member"},
		{base + "delivery: {url: \"https://a.test:6443\", firstMaster: true}\n", "uses port 6443 for something else"},
		{base + "delivery: {url: \"http://a.test\"}\n", "expected https"},
		{base + "  apiServer: {oidc: {issuerURL: id.test, clientID: a}}\n", "expected an https URL"},
		{base + "  apiServer: {audit: {enabled: true, policy: audit.yaml}}\n", "write {file: PATH}"},
		{base + "sshKeys: [~/.ssh/id.pub]\n", "not an SSH public key"},
		{base + "pki: {certLifetime: 1y}\n", "such as 90d"},
		{base + "pki: {certLifetime: 99999d}\n", "such as 90d"},
		{base + "images: {mirror: \"https://r.test\"}\n", "write r.test"},
		{base + "downloads: {sha256: {kubelet: {amd64: " + strings.Repeat("a", 64) + "}}}\n", "must be a full version"},
	} {
		_, err := Load("c.yaml", []byte(test.config), Files{})
		diagnostics, _ := diag.As(err)
		oneLocated := len(diagnostics) == 1 && diagnostics[0].Line > 0
		if !oneLocated || !strings.Contains(err.Error(), test.want) {
			t.Errorf("want one error, %q; got:\n%v\nfor:\n%s", test.want, err, test.config)
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	for _, more := range []string{
		`downloads: {mirror: "https://ops:hunter2@files.test:31x8"}`,
		`images: {mirror: "ops:hunter2@registry.test"}`,
		`api: {endpoint: "https://ops:hun ter/2@a.test"}`,
		`  files: [{path: /etc/a, mode: 644, contents: hunter2}]`,
		`  files: [{contents: hunter2, path: a}]`,
		"  files:\n    - path: /etc/a\n      contents:\n        key: hunter2: x",
		`passwrd: hunter2`,
		`images: {credentials: [{registry: a.test, username: u, password: !hunter2 }]}`,
		`images: {credentials: [{registry: a.test, username: u, password: ab,hunter2}]}`,
		"images:\n  credentials:\n    - registry: a.test\n      kennwort: hunter2",
		`proxy: {https: "http://hunter2@a.test:99999"}`,
		`  containerd: {registry: {configs: {a: {auth: {auth: hunter2}}}}}`,
		"pki:\n  ca:\n    key: |\n" +
			"    -----BEGIN PRIVATE KEY-----\n    hunter2\n    hunter2\n    -----END PRIVATE KEY-----",
		`  apiServer: {extraArgs: [-token=hunter2]}`,
	} {
		_, err := Load("c.yaml", []byte(base+more+"\n"), Files{})
		if err == nil || strings.Contains(err.Error(), "hun") {
			t.Errorf("for %s got: %v", more, err)
		}
	}
}

func canonical(t *testing.T, text string) string {
	t.Helper()
	c, err := Load("c.yaml", []byte(text), Files{})
	if err != nil {
		t.Fatalf("%v\nfor:\n%s", err, text)
	}
	out, err := c.Canonical()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestDefaults(t *testing.T) {
	got := canonical(t, base)
	for _, want := range []string{
		"endpoint: 192.0.2.10:6443", "hosting: self-hosted", "kubernetes: 1.34.",
		"- 10.2.0.0/16", "- 10.3.0.0/16", "- 24", "clusterDomain: cluster.local",
		"kubeProxy: iptables", "provider: flannel", "keyAlgorithm: ecdsa-p256", "platform: metal",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestSpellingsOfTheSameConfig(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(base))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF and BOM":   "\ufeff" + strings.ReplaceAll(base, "\n", "\r\n"),
		"UTF-16":         inUTF16(binary.LittleEndian, "\ufeff"+base),
		"JSON":           string(asJSON),
		"CR, no newline": strings.ReplaceAll(strings.TrimSpace(base), "\n", "\r"),
		"comments":       "# café ☕\n# caf\xe9\n" + base,
		"URL, no port":   base + "api: {endpoint: \"https://192.0.2.10\"}\n",
		"markers":        "---\n" + base + "...\n---\n# nothing\n",
		"bare version":   edit(`"1.34"`, "v1.34"),
		"merge key":      edit("{name: m0,", "{<<: [{name: m0}, {name: other}],"),
		"one for list":   edit("    - {", "    {"),
		"letter case":    edit("ClusterConfig", "clusterconfig") + "  hosting: Self-Hosted\nplatform: {Metal: }\n",
		"URL endpoint":   base + "api: {endpoint: \"https://192.0.2.10:6443/\"}\n",
		"empty keys":     base + "network:\npools:\n",
	} {
		if diff := cmp.Diff(canonical(t, base), canonical(t, text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCanonicalFormKeepsAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{
		"no", "010", "1e3", "~", "null", " ", "\n", "\t", "#", ": ", "- ", `"`, "'", `\`, "$", "%", "{",
		"é", "\U0001F600", "\r", "0x1", "<<", "2001-01-01", "=", "–", "“", "\u00a0", "\ufffd",
	}
	for range 300 {
		var text string
		for range random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		first := canonical(t, base+fmt.Sprintf(`  taints: []
  files: [{path: /etc/a, mode: 0o640, contents: %[1]q}]
  units: [{name: a.service, enabled: off, dropins: [{name: a.conf, contents: %[1]q}]}]
  kubelet: {providerID: %[1]q, maxPods: 0, extraArgs: [%[2]q]}
  containerd: {key: [%[1]q, 1.5, true]}
`, text, "--provider-id="+text))
		c, err := Load("c.yaml", []byte(first), Files{})
		if err != nil || canonical(t, first) != first {
			t.Fatalf("%q: %v; not stable:\n%s", text, err, first)
		}
		m := c.ControlPlane
		sameText := m.Files[0].Contents.String() == text && m.Kubelet.ExtraArgs[0].Value() == text
		sameRest := m.Taints != nil && *m.Files[0].Mode == 0o640
		if !sameText || !sameRest {
			t.Fatalf("%q changed:\n%s", text, first)
		}
	}
}

func TestOptionsThatExist(t *testing.T) {
	canonical(t, base+`  featureGates: {SidecarContainers: true, GitRepoVolumeDriver: true, AllAlpha: false}
  apiServer: {extraArgs: [--profiling, --max_requests_inflight=1]}
  kubelet: {novel: 1, extraArgs: [--novel]}
allow: [unknown-options]
`)
	canonical(t, base+`  apiServer:
    extraArgs: [--profiling, --max_requests_inflight=1, '--feature-gates=kube:SidecarContainers=true, EnvFiles=1']
`)
	canonical(t, base+`  kubelet:
    cpuManagerPolicy: static
    imageGCLowThresholdPercent: 60
    evictionSoftGracePeriod: {memory.available: 1m}
machineDefaults:
  kubelet:
    kubeReserved: {cpu: 1, memory: 1.5Gi}
    imageGCHighThresholdPercent: 70
    evictionSoft: {memory.available: 7.5%}
etcd: {extraArgs: [--quota-backend-bytes=8589934592, --tls-min-version=TLS1.3, --auto-compaction-retention=1h]}
`)
}

func FuzzLoad(f *testing.F) {
	f.Add(base + "pools: [{name: p, kubelet: &k {maxPods: 1}, containerd: *k, taints: a:NoSchedule}]\n" +
		"network: {nodeMask: 25}\n")
	examples, _ := filepath.Glob("../../../../examples/*/cluster.yaml")
	for _, name := range examples {
		text, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add(base + "  featureGates: {EnvFiles: true}\n  apiServer: {extraArgs: ['--feature-gates=A=1', --v=1]}\n" +
		"pki: {ca: {cert: a, key: b}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		// Here a path can only fail to exist; an absolute one could name any file of this machine.
		text = strings.ReplaceAll(text, "ile: /", "ile: ")
		if _, err := Load("c.yaml", []byte(text), Files{Dir: "/no/such/directory"}); err != nil {
			if _, isBadInput := diag.As(err); !isBadInput || err.Error() == "" {
				t.Errorf("not a diagnostic: %v", err)
			}
		}
	})
}
