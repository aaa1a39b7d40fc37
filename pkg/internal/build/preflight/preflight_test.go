package preflight_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/preflight"
	"github.com/renderer/renderer/pkg/internal/build/render"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

const head = `apiVersion: renderer/v1
kind: ClusterConfig
name: test
kubernetes: "1.34"
controlPlane:
`

const oneNode = "  nodes: [{name: m0, address: 192.0.2.10}]\n"

const overlay = `kind: Component
patches:
  - target: {kind: Pod, name: etcd}
    patch: |
      - {op: add, path: /spec/containers/0/command/-, value: --snapshot-count=7}
      - {op: add, path: /spec/containers/0/command/-, value: --max-wals=7}
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plan returns the preflight of a config that starts at line 6, with every binary but those that are lacking.
func plan(t *testing.T, rest string, lacking ...string) *preflight.Preflight {
	t.Helper()
	files := config.Files{Dir: t.TempDir(), OpenSecrets: true}
	check(t, os.Mkdir(filepath.Join(files.Dir, "overlay"), 0o700))
	for name, text := range map[string]string{
		"tokens.csv":                 "swordfish,ann,1,ab1-cd2",
		"policy.yaml":                "apiVersion: audit.k8s.io/v1\nrules: [{level: None, users: [swordfish, kubernetes-policy]}]",
		"slip.yaml":                  "apiVersion: audit.k8s.io/v1\nrules: [{level: None, swordfish}]",
		"partial.yaml":               "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: default}}",
		"overlay/kustomization.yaml": overlay,
		"secret.yaml":                "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: default}}",
	} {
		check(t, os.WriteFile(filepath.Join(files.Dir, name), []byte(text), 0o600))
	}
	cfg, err := config.Load("cluster.yaml", []byte(head+rest), files)
	check(t, err)
	inputs, err := render.OpenInputs(cfg, files)
	check(t, err)
	rendered, err := render.NewPlan(cluster.New(cfg), inputs)
	check(t, err)
	binaries := map[string]trial.Binary{}
	for name, minor := range rendered.Minors() {
		if !slices.Contains(lacking, name) {
			binaries[name] = trial.Binary{Path: "/bin/" + name, Version: minor}
		}
	}
	p, err := rendered.Preflight(binaries)
	check(t, err)
	return p
}

func program(p *preflight.Preflight, name string) trial.Program {
	programs := p.Trials[0].Programs
	return programs[slices.IndexFunc(programs, func(program trial.Program) bool { return program.Name == name })]
}

// summarize returns the summary as text, if the programs of this name exit with a message and all their suspects are guilty.
func summarize(t *testing.T, p *preflight.Preflight, name, message string) string {
	results := make([]trial.Result, len(p.Trials))
	for i, one := range p.Trials {
		for _, program := range one.Programs {
			verdict := trial.Verdict{Outcome: trial.Passed}
			if program.Name == name {
				verdict = trial.Verdict{Outcome: trial.Exited, Message: message}
				verdict.Culprits, _ = trial.Likeliest(program.Suspects, "")
			}
			results[i].Programs = append(results[i].Programs, verdict)
		}
		for _, text := range one.Objects {
			var verdict trial.ObjectVerdict
			if strings.Contains(string(text), `"kind":"`+name+`"`) {
				verdict.Causes = []trial.Cause{{Field: "data[a]", Message: message}}
			}
			results[i].Objects = append(results[i].Objects, verdict)
		}
	}
	summary, err := p.Summarize(results)
	check(t, err)
	return fmt.Sprintf("checked %q\nunchecked %q\n%v", summary.Checked, summary.Unchecked, summary.Errors)
}

func TestARefusalIsReportedAtItsLine(t *testing.T) {
	const tokens = "/etc/kubernetes/pki/kube-apiserver/tokens.csv"
	for name, test := range map[string]struct{ config, program, message, want string }{
		"a flag": {
			"  scheduler:\n    extraArgs:\n      - --v=2\n      - --kube-api-qps=7\n",
			"kube-scheduler", "no", "cluster.yaml:10:9: error: controlPlane.scheduler.extraArgs[1]: with --kube-api-qps",
		},
		"a flag that a key gives": {
			"  apiServer:\n    oidc: {issuerURL: 'https://a.test', clientID: a}\n",
			"kube-apiserver", "no", "controlPlane.apiServer.oidc.issuerURL",
		},
		"an overlay's flag": {"overlays: [overlay]\n", "etcd", "no", "kustomization.yaml:5: error: with --snapshot-count"},
		"a secret file": {
			"  apiServer: {extraArgs: [--token-auth-file=" + tokens + "]}\n" +
				"  files: [{path: " + tokens + ", contents: {secretFile: tokens.csv}}]\n",
			"kube-apiserver", `bad swordfi in "ab1-cd2"`, `tokens.csv, kube-apiserver exits: bad <secret> in "<secret>"`,
		},
		"a key's secret file": {
			"  apiServer: {audit: {enabled: true, policy: {secretFile: policy.yaml}}}\n",
			"kube-apiserver", "no swordfish", "exits: no <secret>",
		},
		"a secret file's fields, flag and path": {
			"  apiServer: {audit: {enabled: true, policy: {secretFile: policy.yaml}}}\n",
			"kube-apiserver", `--audit-policy-file: /etc/kubernetes/pki/kube-apiserver/ca.crt: "level" of audit rules`,
			`--audit-policy-file: /etc/kubernetes/pki/kube-apiserver/ca.crt: "level" of audit rules`,
		},
		"a secret that has become a key": {
			"  apiServer: {audit: {enabled: true, policy: {secretFile: slip.yaml}}}\n",
			"kube-apiserver", "no swordfish", "exits: no <secret>",
		},
		"a kubelet with another command": {
			"  units: [{name: kubelet.service, dropins: [{name: a.conf, " +
				`contents: "[Service]\nExecStart=\nExecStart=/opt/bin/kubelet"}]}]` + "\n",
			"", "", "a unit of yours replaces its command",
		},
		"a kubelet with a command from a raw config": {
			`  merge: ['{"ignition": {"version": "3.4.0"}, "systemd": {"units": [{"name": "kubelet.service", "dropins": ` +
				`[{"name": "a.conf", "contents": "[Service]\nExecStart=\nExecStart=/opt/bin/kubelet"}]}]}}']` + "\n",
			"", "", "a unit of yours replaces its command",
		},
		"a file whose contents are in a lower layer": {
			"  apiServer: {extraArgs: [--token-auth-file=" + tokens + "]}\n" +
				"  files: [{path: " + tokens + ", mode: '0600'}]\n" +
				"machineDefaults: {files: [{path: " + tokens + ", contents: a}]}\n",
			"kube-apiserver", "no", "error: machineDefaults.files[0].contents",
		},
		"part of an object": {"addons: [partial.yaml]\n", "Deployment", "no", "default/d: the API server refuses it"},
		"a waived part of an object": {
			"addons: [partial.yaml]\nallow: [external-dependencies]\n", "Deployment", "no", "d: it needs an object",
		},
		"a waived dependency": {
			"addons: [secret.yaml]\nallow: [external-dependencies]\n", "Secret", "a not found", "s: it needs an object",
		},
		"the layer that wins": {
			"machineDefaults: {kubelet: {maxPods: 90}}\npools: [{name: a, kubelet: {maxPods: 80}}]\n",
			"kubelet", "no", "error: pools[0].kubelet.maxPods",
		},
		"a nested setting": {
			"network: {kubeProxySettings: {iptables: {syncPeriod: 1m}}}\n",
			"kube-proxy", "no", "error: network.kubeProxySettings.iptables.syncPeriod",
		},
		"no suspect": {"", "kube-scheduler", "no", "cluster.yaml:5:1: error: controlPlane.scheduler.extraArgs"},
		"a Secret":   {"addons: [secret.yaml]\n", "Secret", "swordfish", "data[a]: the reason may quote a secret value"},
		"a file of the OS": {
			"", "kubelet", "open /etc/site/a.crt: no such file or directory", "needs a file that the config does not write",
		},
		"a file among the keys": {
			"", "kubelet", "open /etc/kubernetes/pki/a.crt: no such file or directory", "kubelet exits: open",
		},
	} {
		got := summarize(t, plan(t, oneNode+test.config), test.program, test.message)
		if !strings.Contains(got, test.want) || strings.Contains(got, "swordfi") {
			t.Errorf("%s: want %q in:\n%s", name, test.want, got)
		}
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	p := plan(t, oneNode, "etcd", "kube-proxy")
	if programs := p.Trials[0].Programs; len(programs) != 1 || programs[0].Name != "kubelet" {
		t.Errorf("it runs %d programs", len(programs))
	}
	got := summarize(t, p, "", "")
	for _, want := range []string{"kube-scheduler: the directory has no etcd", "has no kube-proxy", "kubelet 1.34, as on m0"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestEachDifferentMachineIsTriedOnce(t *testing.T) {
	p := plan(t, `  nodes:
    - {name: m0, address: 192.0.2.10}
    - {name: m1, address: 192.0.2.11, files: [{path: /etc/kubernetes/pki/etcd/a, contents: a}]}
    - {name: m2, address: 192.0.2.12, files: [{path: /etc/motd, contents: a}]}
pools:
  - {name: a, nodes: [{name: w0, labels: {a: b}}, {name: w1, kubelet: {maxPods: 50}}]}
  - {name: b}
api: {endpoint: api.test}
`)
	got := summarize(t, p, "", "")
	for _, want := range []string{
		`"etcd 3.6, as on m0, m2"`, `"kube-apiserver 1.34, as on m1"`, `"kubelet 1.34, as on m0, m1, m2"`,
		`"kubelet 1.34, as on the pool a, w0, the pool b"`, `"kubelet 1.34, as on w1"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

func TestAProgramGetsWhatItsPodWould(t *testing.T) {
	p := plan(t, oneNode+`  apiServer:
    audit: {enabled: true}
    encryption: {kms: [{name: a, socket: /run/kms/a.sock}]}
    extraArgs: ['--api-audiences=$(A)$$']
etcd: {nodes: [{name: e0, address: 192.0.2.30}, {name: e1, address: 192.0.2.31}, {name: e2, address: 192.0.2.32}]}
`)
	api := program(p, "kube-apiserver")
	for _, want := range []string{"--api-audiences=$(A)$$", "--etcd-servers=https://127.0.0.1:2379"} {
		if !slices.Contains(api.Args, want) || !slices.Contains(api.StandaloneArgs, want) {
			t.Errorf("it lacks %s", want)
		}
	}
	if len(api.StandaloneArgs) != len(api.Args)-1 || strings.Contains(fmt.Sprint(api.StandaloneArgs), "encryption") {
		t.Errorf("without its KMS plugin it gets %v", api.StandaloneArgs)
	}
	for name := range api.Files {
		if strings.Contains(name, "controller-manager") || strings.HasPrefix(name, "/etc/render") {
			t.Errorf("it can see %s", name)
		}
	}
	if slices.Contains(api.Writable, "/") || !strings.Contains(fmt.Sprint(api.Writable), "/var/log") {
		t.Errorf("it can write to %v", api.Writable)
	}
	if etcd := program(p, "etcd"); !slices.Contains(etcd.Args, "--initial-cluster=e0=https://192.0.2.30:2380") {
		t.Errorf("etcd gets %v", etcd.Args)
	}
}

func TestOnlyAServerThatIsUsedIsLeftOut(t *testing.T) {
	withFile := func(flag, text string) string {
		const name = "/etc/kubernetes/pki/kube-apiserver/a.yaml"
		return fmt.Sprintf("  apiServer: {extraArgs: [--%s=%s]}\n  files: [{path: %[2]s, contents: %q}]\n", flag, name, text)
	}
	egress := func(connection string) string {
		return withFile("egress-selector-config-file", "# transport\napiVersion: apiserver.k8s.io/v1beta1\n"+
			"kind: EgressSelectorConfiguration\negressSelections: [{name: cluster, connection: "+connection+"}]")
	}
	authorizers := func(more string) string {
		return withFile("authorization-config", "# Webhook\napiVersion: apiserver.config.k8s.io/v1\n"+
			"kind: AuthorizationConfiguration\nauthorizers: [{type: RBAC, name: rbac}"+more+"]")
	}
	const kubeconfig = "clusters: [{cluster: {server: 'https://a.test'}}]"
	for _, test := range []struct{ config, want string }{
		{"  apiServer: {encryption: {resources: [endpoints]}}\n", ""},
		{"  apiServer: {encryption: {kms: [{name: a, socket: /run/kms/a.sock}]}}\n", "the KMS plugin"},
		{egress("{proxyProtocol: Direct}"), ""},
		{egress("{proxyProtocol: GRPC, transport: {uds: {udsName: /run/a.sock}}}"), "the egress proxy"},
		{authorizers(""), ""},
		{authorizers(", {type: Webhook, name: a, webhook: {timeout: 3s}}"), "the authorization webhook"},
		{withFile("audit-webhook-config-file", kubeconfig), "the audit webhook"},
	} {
		_, unchecked, _ := strings.Cut(summarize(t, plan(t, oneNode+test.config), "", ""), `unchecked ["`)
		if got, _, _ := strings.Cut(unchecked, ":"); got != test.want {
			t.Errorf("%s: left out %q, want %q", test.config, got, test.want)
		}
	}
}
