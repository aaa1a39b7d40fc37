package cli_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const (
	apiServerDir       = "/etc/kubernetes/pki/kube-apiserver/"
	apiServerManifest  = "out/manifests/kube-system_daemonset_kube-apiserver.yaml"
	authenticationHead = "apiVersion: apiserver.config.k8s.io/v1beta1, kind: AuthenticationConfiguration"
)

func withAPIServer(keys string) string { return single + "  apiServer: {" + keys + "}\n" }

func withAuthentication(keys string) string {
	return withAPIServer(fmt.Sprintf("authentication: %q", "--- {"+authenticationHead+", "+keys+"}"))
}

// fileOfFlag returns what the first node has at the path that a flag of the API server names.
func (p project) fileOfFlag(flag string) string {
	p.t.Helper()
	name := ""
	for _, arg := range p.pod(p.read(apiServerManifest)).Containers[0].Command {
		if value, found := strings.CutPrefix(arg, "--"+flag+"="); found {
			name = value
		}
	}
	text := p.machine("m0")[name]
	if text == "" || text != p.read("out/tls/kube-apiserver/"+path.Base(name)) {
		p.t.Fatalf("--%s names %q, which the node or the bootstrap lacks", flag, name)
	}
	return text
}

func TestPodSecurityAlwaysExemptsKubeSystem(t *testing.T) {
	for exempt, want := range map[string][]string{
		"[]":                     {"kube-system"},
		"[storage, kube-system]": {"kube-system", "storage"},
		`["no", "007"]`:          {"007", "kube-system", "no"},
	} {
		p := newProject(t, withAPIServer(`podSecurity: {enforce: Baseline, version: 1.30, `+
			`exemptUsernames: ["id: \"a\" #b"], exemptNamespaces: `+exempt+"}"))
		p.render(0, "--strict")
		var file struct {
			Plugins []struct {
				Configuration struct {
					Defaults   map[string]string
					Exemptions map[string][]string
				}
			}
		}
		p.check(yaml.Unmarshal([]byte(p.fileOfFlag("admission-control-config-file")), &file))
		got := file.Plugins[0].Configuration
		wantDefaults := map[string]string{
			"enforce": "baseline", "warn": "privileged", "audit": "privileged",
			"enforce-version": "v1.30", "warn-version": "v1.30", "audit-version": "v1.30",
		}
		wantExemptions := map[string][]string{"namespaces": want, "usernames": {`id: "a" #b`}}
		if diff := cmp.Diff(wantDefaults, got.Defaults) + cmp.Diff(wantExemptions, got.Exemptions); diff != "" {
			t.Errorf("with %s (-want +got):\n%s", exempt, diff)
		}
	}
}

func TestMistakesInTheAPIServersSecurity(t *testing.T) {
	const (
		baseline = "podSecurity: {enforce: baseline}, "
		anyFile  = `authentication: "--- {` + authenticationHead + `}", `
	)
	encryption := func(keys string) string { return withAPIServer("encryption: {" + keys + "}") }
	plugin := func(socket string) string { return encryption("kms: {name: a, socket: '" + socket + "'}") }
	asV1 := strings.NewReplacer("v1beta1", "v1", "1.34", "1.33")
	for _, c := range []struct{ config, says string }{
		{single + "profile: stig", "cis"},
		{withAPIServer("podSecurity: {}"), "sets no level"},
		{withAPIServer("podSecurity: {enforce: strict}"), "restricted"},
		{withAPIServer("podSecurity: {warn: baseline, version: v1.34.1}"), "a minor such as v1.34"},
		{withAPIServer("podSecurity: {warn: baseline, exemptNamespaces: ['team-*']}"), "not a valid name"},
		{withAPIServer("podSecurity: {warn: baseline, exemptUsernames: [a, a]}"), "already listed"},
		{withAPIServer(baseline + "extraArgs: [--admission-control-config-file=/a]"), "podSecurity sets it"},
		{withAPIServer(baseline + "extraArgs: [--disable-admission-plugins=PodSecurity]"), "turns off the plugin"},

		{withAPIServer("authentication: authn.yaml"), "write {file: PATH}"},
		{withAPIServer(`authentication: "a: [b"`), "not valid YAML"},
		{withAPIServer(`authentication: "{` + authenticationHead + `}"`), "as JSON"},
		{withAuthentication("jwt: yes"), "expected a list"},
		{asV1.Replace(withAuthentication("jwt: []")), "write apiserver.config.k8s.io/v1beta1"},
		{withAuthentication("jwt: [{issuer: {url: 'http://id.example.com'}}]"), "jwt[0].issuer.url"},
		{withAuthentication("anonymous: {enabled: false}"), "401 for /livez and /readyz"},
		{withAuthentication("anonymous: {}"), "401 for /livez and /readyz"},
		{withAuthentication("anonymous: {enabled: true, conditions: [{path: /livez}]}"), "401 for /readyz;"},
		{withAPIServer(anyFile + "oidc: {issuerURL: 'https://a.example.com', clientID: a}"), "beside authentication"},
		{withAPIServer(anyFile + "extraArgs: [--oidc-groups-claim=a]"), "beside authentication"},
		{withAPIServer(anyFile + "extraArgs: [--authentication-config=/a]"), "authentication sets it"},

		{encryption("resources: [ConfigMap]"), "did you mean configmaps?"},
		{encryption("resources: [deployments]"), "deployments.apps"},
		{encryption("resources: [configmaps.v1]"), "write configmaps\n"},
		{encryption("resources: [configmaps.core]"), "write configmaps\n"},
		{encryption("resources: [deployments.v1.apps]"), "write deployments.apps"},
		{encryption("resources: [deployment.apps]"), "deployments, replicasets"},
		{encryption("resources: [ingresses.networking]"), "no group networking"},
		{encryption("resources: ['*.*']"), "wildcard"},
		{encryption("resources: [events.events.k8s.io]"), "stored as events"},
		{encryption("resources: [pods, pods]"), "already listed"},
		{encryption("resources: [pods], decryptOnly: [pods]"), "one of the two"},
		{encryption("decryptOnly: [secrets]"), "always encrypted"},
		{encryption("kms: {name: 'a:b', socket: /run/kms/a}"), "letters, digits"},
		{encryption("kms: [{name: a, socket: /run/kms/a}, {name: b, socket: /run/kms/b}]"), "only one plugin"},
		{plugin("unix:///run/kms/a.sock"), "plain absolute path"},
		{plugin("/run/kms/../a.sock"), "plain absolute path"},
		{plugin("/etc/kubernetes/a.sock"), "all of /etc/kubernetes;"},
		{plugin("/etc/kubernetes/pki/etcd/a.sock"), "all of /etc/kubernetes/pki/etcd;"},
		{plugin("/var/lib/etcd/a.sock"), "all of /var/lib/etcd;"},
		{plugin("/run/a.sock"), "all of /run;"},
		{plugin("/var/run/a.sock"), "all of /var/run;"},
		{plugin("/run/kms/" + strings.Repeat("a", 100)), "at most 107 bytes"},
		{withAPIServer("encryption: {resources: pods}, extraArgs: [--encryption-provider-config=/a]"), "sets it"},
	} {
		wantIn(t, newProject(t, c.config).validate(2), c.says)
	}
}

func TestAnAuthenticationFileReachesTheAPIServerAsWritten(t *testing.T) {
	const text = "# Ours.\n{" + authenticationHead +
		", anonymous: {enabled: true, conditions: [{path: /readyz}, {path: /livez}]}}\n"
	p := newProject(t, withAPIServer("authentication: {secretFile: authn.yaml}"))
	p.render(0, "--review") // which opens no secret
	p = newProject(t, p.read("cluster.yaml"))
	p.write("authn.yaml", text)
	p.render(0, "--strict")
	if got := p.fileOfFlag("authentication-config"); got != text {
		t.Errorf("got %q, want %q", got, text)
	}
	p.write("authn.yaml", strings.Replace(text, "Ours", "Hidden", 1))
	if shown := p.diff(1); strings.Contains(shown, "Hidden") || !strings.Contains(shown, "authentication.yaml") {
		t.Errorf("the diff of a secret file:\n%s", shown)
	}
}

func TestTheUsersOwnFilesMayNotLockTheControlPlaneOut(t *testing.T) {
	const (
		admission  = "--admission-control-config-file=" + apiServerDir + "a.yaml"
		enforcing  = "defaults: {enforce: baseline}"
		ownKind    = "apiVersion: pod-security.admission.config.k8s.io/v1, kind: PodSecurityConfiguration, "
		head       = "apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\n"
		keptOut    = "add kube-system to exemptions.namespaces"
		privileged = "{apiVersion: v1, kind: Namespace, metadata: {name: kube-system, " +
			"labels: {pod-security.kubernetes.io/enforce: privileged}}}"
	)
	inline := func(keys string) string {
		return head + "plugins: [{name: Other, configuration: {defaults: 1}}, " +
			"{name: PodSecurity, configuration: {" + ownKind + keys + "}}]"
	}
	byPath := func(name string) string { return head + "plugins: [{name: PodSecurity, path: " + name + "}]" }
	controller := "system:serviceaccount:kube-system:daemon-set-controller"
	for name, c := range map[string]struct{ flags, file, more, says string }{
		"inline":          {admission, inline(enforcing), "", keptOut},
		"relative path":   {admission, byPath("b.yaml"), "", "in b.yaml, defaults.enforce"},
		"absolute path":   {admission, byPath(apiServerDir + "b.yaml"), "", keptOut},
		"other namespace": {admission, inline(enforcing + ", exemptions: {namespaces: [storage]}"), "", keptOut},
		"label too late":  {admission, inline(enforcing), "addons: [system/namespace.yaml]", keptOut},
		"anonymous": {
			"--authentication-config=" + apiServerDir + "a.yaml",
			"--- {" + authenticationHead + ", anonymous: {enabled: true, conditions: [{path: /healthz}]}}",
			"", "in a.yaml, anonymous: the probes",
		},

		"exempt":     {admission, inline(enforcing + ", exemptions: {namespaces: [kube-system]}"), "", ""},
		"controller": {admission, inline(enforcing + ", exemptions: {usernames: ['" + controller + "']}"), "", ""},
		"only warns": {admission, inline("defaults: {warn: restricted}"), "", ""},
		"plugin off": {admission + ", --disable-admission-plugins=PodSecurity", inline(enforcing), "", ""},
		"labelled":   {admission, inline(enforcing), "overlays: [system]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			const files = "  files: [{path: %[1]sa.yaml, contents: %[2]q}, {path: %[1]sb.yaml, contents: %[3]q}]\n"
			p := newProject(t, withAPIServer("extraArgs: ["+c.flags+"]")+
				fmt.Sprintf(files, apiServerDir, c.file, "--- {"+ownKind+enforcing+"}")+c.more)
			p.write("system/kustomization.yaml", "kind: Component\nresources: [namespace.yaml]")
			p.write("system/namespace.yaml", privileged)
			if c.says == "" {
				p.validate(0)
				return
			}
			wantIn(t, p.validate(2), c.says, "cluster.yaml:9")
		})
	}
}

func TestALabelMayNotLockTheControlPlaneOut(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: %s, " +
		"labels: {pod-security.kubernetes.io/%s}}}"
	for _, c := range []struct {
		keys, use, name, label string
		status                 int
	}{
		{"", "addons: [system/namespace.yaml]", "kube-system", "enforce: restricted", 2},
		{"", "overlays: [system]", "kube-system", "enforce: baseline", 2},
		{"", "overlays: [system]", "kube-system", "warn: restricted", 0},
		{"", "overlays: [system]", "team", "enforce: restricted", 0},
		{"podSecurity: {warn: baseline}", "overlays: [system]", "kube-system", "enforce: baseline", 0},
		{"extraArgs: [--disable-admission-plugins=PodSecurity]", "overlays: [system]",
			"kube-system", "enforce: baseline", 0},
	} {
		p := newProject(t, withAPIServer(c.keys)+c.use)
		p.write("system/kustomization.yaml", "kind: Component\nresources: [namespace.yaml]")
		p.write("system/namespace.yaml", fmt.Sprintf(namespace, c.name, c.label))
		if said := p.validate(c.status); c.status != 0 {
			wantIn(t, said, "system/", "keep out the control plane's own pods")
		}
	}
}

func TestAWorkloadThatPodSecurityKeepsOutGetsAWarning(t *testing.T) {
	const driver = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: driver, namespace: storage},
  spec: {selector: {matchLabels: {a: b}},
    template: {metadata: {labels: {a: b}}, spec: {hostNetwork: true, containers: [{name: a, image: a}]}}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: storage, labels: {%s}}}`
	for _, c := range []struct {
		keys, labels string
		warns        bool
	}{
		{"enforce: baseline", "", true},
		{"warn: baseline", "", false},
		{"enforce: baseline, exemptNamespaces: storage", "", false},
		{"enforce: baseline", "pod-security.kubernetes.io/enforce: privileged", false},
	} {
		p := newProject(t, withAPIServer("podSecurity: {"+c.keys+"}")+"addons: [driver.yaml]")
		p.write("driver.yaml", fmt.Sprintf(driver, c.labels))
		if said := p.validate(0); strings.Contains(said, "add storage to exemptNamespaces") != c.warns {
			t.Errorf("with %+v it said:\n%s", c, said)
		}
	}
}

// providersByResource reads an EncryptionConfiguration as the API server does: the first provider writes.
func (p project) providersByResource() map[string]string {
	var file struct {
		Resources []struct {
			Resources []string
			Providers []map[string]struct{ Name, Endpoint, Timeout string }
		}
	}
	p.check(yaml.Unmarshal([]byte(p.fileOfFlag("encryption-provider-config")), &file))
	all := map[string]string{}
	for _, rule := range file.Resources {
		for _, provider := range rule.Providers {
			for kind, kms := range provider {
				name := strings.Join(strings.Fields(fmt.Sprint(kind, " ", kms.Endpoint, " ", kms.Timeout)), "|")
				for _, resource := range rule.Resources {
					all[resource] = strings.TrimSpace(all[resource] + " " + name)
				}
			}
		}
	}
	return all
}

func TestWhatEncryptsAndWhatDecrypts(t *testing.T) {
	p := newProject(t, withAPIServer(`encryption: {resources: [secrets, configmaps], decryptOnly: [a.example.com],
    kms: [{name: old, socket: /run/old/s, decryptOnly: true}, {name: vault, socket: /run/kms/s, timeout: 5s}]}`))
	p.render(0, "--strict")
	const all = "kms|unix:///kms/vault/s|5s secretbox kms|unix:///kms/old/s"
	want := map[string]string{"secrets": all, "configmaps": all + " identity", "a.example.com": "identity " + all}
	if diff := cmp.Diff(want, p.providersByResource()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	for _, file := range []string{apiServerManifest, "out/bootstrap-manifests/bootstrap-kube-apiserver.yaml"} {
		wantIn(t, p.read(file), "mountPath: /kms/vault\n", "path: /run/kms\n", "renderer/encryption")
	}
}

func TestEncryptingOnlySecretsIsTheDefault(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	p.write("cluster.yaml", withAPIServer("encryption: {resources: [secrets]}"))
	if got := p.plan(1); got.Effect != "none" {
		t.Errorf("got %+v", got)
	}
}

func TestARenderRefusesToSkipAStepOfEncryption(t *testing.T) {
	const plugin = "kms: {name: vault, socket: /run/kms/s"
	p := newProject(t, single)
	p.render(0)
	for _, step := range []struct{ keys, refusal string }{
		{"resources: configmaps", "list them under decryptOnly, deploy, and only then move them"},
		{plugin + "}", "add it with `decryptOnly: true`"},
		{"decryptOnly: configmaps, " + plugin + ", decryptOnly: true}", ""},
		{"resources: configmaps, " + plugin + "}", ""},
		{plugin + "}", "etcd has encrypted configmaps"},
		{"resources: configmaps", "only the KMS plugin vault at /run/kms/s can decrypt"},
		{"decryptOnly: configmaps, " + plugin + ", decryptOnly: true}", ""},
		{"", ""},
	} {
		p.write("cluster.yaml", withAPIServer("encryption: {"+step.keys+"}"))
		if step.refusal != "" {
			wantIn(t, p.render(2), step.refusal, "--allow encryption")
			continue
		}
		p.render(0)
	}
}

func TestTheCISProfile(t *testing.T) {
	p := newProject(t, several+"profile: cis\netcd: {os: ubuntu, nodes: [{name: e0, address: 192.0.2.5}]}")
	p.render(0, "--review", "--strict")
	for _, name := range []string{"m0", "e0", "w0", "batch"} {
		index := p.read("out/machines/" + name + "/index.txt")
		wantIn(t, index, "0600 /etc/kubernetes/kubelet.yaml", "0600 /etc/systemd/system/kubelet.service\n")
		if strings.Contains(index, "render-etcd-owner.service") != (name == "e0") {
			t.Errorf("only a member of etcd has the unit for its owner, and %s has:\n%s", name, index)
		}
	}
	wantIn(t, p.read("out/machines/m0/index.txt"), "0600 /etc/render/bootstrap-pods/bootstrap-kube-scheduler.yaml")
	wantIn(t, p.read("out/machines/e0/index.txt"), "0600 /etc/kubernetes/manifests/etcd.yaml")
	wantIn(t, p.read("out/machines/e0/files/etc/kubernetes/manifests/etcd.yaml"), "DAC_OVERRIDE")
	wantIn(t, p.read("out/machines/m0/files/etc/kubernetes/kubelet.yaml"), "rotateCertificates: true")
	wantIn(t, p.read(apiServerManifest), "--audit-log-maxage=30", "--service-account-extend-token-expiration=false")
}

func TestAKeyWinsOverTheProfile(t *testing.T) {
	const flag = "--service-account-extend-token-expiration"
	p := newProject(t, withAPIServer("audit: {enabled: false}, extraArgs: ["+flag+"=true]")+
		"  kubelet: {rotateCertificates: false}\nprofile: cis")
	p.render(0, "--strict")
	command := p.pod(p.read(apiServerManifest)).Containers[0].Command
	isOfProfile := func(arg string) bool { return arg == flag+"=false" || strings.HasPrefix(arg, "--audit") }
	if slices.ContainsFunc(command, isOfProfile) || !slices.Contains(command, flag+"=true") {
		t.Errorf("the command is %v", command)
	}
	node := p.machine("m0")
	wantIn(t, node["/etc/kubernetes/kubelet.yaml"], "rotateCertificates: false")

	onNode := newProject(t, node["/etc/render/cluster.yaml"])
	onNode.render(0)
	if got, want := onNode.read(apiServerManifest), p.read(apiServerManifest); got != want {
		t.Errorf("the first node renders another API server:\n%s", cmp.Diff(want, got))
	}
}

func TestAPrivateKubeletUnitStillRestartsForItsConfig(t *testing.T) {
	for _, system := range []string{"flatcar", "ubuntu"} {
		config := single + "profile: cis\nmachineDefaults: {os: " + system + ", kubelet: {maxPods: 50}}"
		p := newProject(t, config)
		p.render(0)
		p.write("cluster.yaml", strings.Replace(config, "50", "60", 1))
		if got := p.plan(1).Machines[0].Units; !slices.Equal(got, []string{"kubelet.service"}) {
			t.Errorf("on %s it restarts %v", system, got)
		}
		wantIn(t, p.diff(1), "+maxPods: 60")
	}
}
