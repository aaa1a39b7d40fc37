package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	apiServerSet  = "out/manifests/kube-system_daemonset_kube-apiserver.yaml"
	bootstrapAPI  = "out/bootstrap-manifests/bootstrap-kube-apiserver.yaml"
	componentHead = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
)

func flagsNamed(command []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(command), func(arg string) bool { return !strings.HasPrefix(arg, name+"=") })
}

func TestExtraArgsReplaceRepeatAndStayText(t *testing.T) {
	p := newProject(t, single+`  apiServer:
    extraArgs:
      - --service-account-issuer=https://b.example
      - --service-account-issuer=https://a.example
      - --oidc-issuer-url=https://id.example
      - --oidc-client-id=a
      - '--oidc-username-prefix=$(NODE_ADDRESS) $$ $x "#: {{y}}'
`)
	p.render(0)
	for _, file := range []string{apiServerSet, bootstrapAPI} {
		command := p.pod(p.read(file)).Containers[0].Command
		want := []string{
			"--service-account-issuer=https://b.example", "--service-account-issuer=https://a.example",
			`--oidc-username-prefix=$$(NODE_ADDRESS) $$$ $x "#: {{y}}`,
		}
		got := append(flagsNamed(command, "--service-account-issuer"), flagsNamed(command, "--oidc-username-prefix")...)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
}

func patch(kind, name, operation string) string {
	return componentHead + "patches:\n" +
		"  - target: {kind: " + kind + ", name: " + name + "}\n" +
		"    patch: |\n" +
		"      - " + operation + "\n"
}

func TestOnePatchReachesEveryForm(t *testing.T) {
	addFlag := func(pod string) string { return "{op: add, path: " + pod + "/containers/0/command/-, value: --v=4}" }
	for _, hosting := range []string{"self-hosted", "static"} {
		p := newProject(t, several+"  hosting: "+hosting+"\noverlays: [api, etcd]\nallow: [unknown-options]\n")
		p.write("api/kustomization.yaml", patch("DaemonSet", "kube-apiserver", addFlag("/spec/template/spec")))
		p.write("etcd/kustomization.yaml", patch("Pod", "etcd", addFlag("/spec")))
		p.render(0)
		node := p.machine("m1")
		forms := []string{p.read(bootstrapAPI), node["/etc/kubernetes/manifests/etcd.yaml"]}
		static, isStatic := node["/etc/kubernetes/manifests/kube-apiserver.yaml"]
		if isStatic != (hosting == "static") || isStatic == p.exists(apiServerSet) {
			t.Fatalf("%s: static pod %t, DaemonSet %t", hosting, isStatic, p.exists(apiServerSet))
		}
		if isStatic {
			wantIn(t, static, "--advertise-address=192.0.2.11")
			forms = append(forms, static)
		} else {
			forms = append(forms, p.read(apiServerSet))
		}
		for _, form := range forms {
			if !slices.Contains(p.pod(form).Containers[0].Command, "--v=4") {
				t.Errorf("%s: the patch did not reach:\n%s", hosting, form)
			}
		}
	}
}

func TestOverlaysThatBreakTheControlPlane(t *testing.T) {
	const pod = "/spec/template/spec"
	for want, overlay := range map[string]string{
		"set flags in controlPlane.apiServer.extraArgs": patch("DaemonSet", "kube-apiserver",
			"{op: replace, path: "+pod+"/containers/0/command, value: [kube-apiserver]}"),
		"--secure-port cannot be changed": patch("DaemonSet", "kube-apiserver",
			"{op: add, path: "+pod+"/containers/0/args, value: [--secure-port=443]}"),
		"no API server to supply the volume extra": patch("DaemonSet", "kube-scheduler",
			"{op: add, path: "+pod+"/volumes/-, value: {name: extra, configMap: {name: x}}}"),
		"no API server to supply a service account": patch("Pod", "etcd",
			"{op: add, path: /spec/serviceAccountName, value: x}"),
		"hostNetwork must stay on": patch("DaemonSet", "kube-scheduler",
			"{op: remove, path: "+pod+"/hostNetwork}"),
		"nothing is mounted at /var/lib/etcd": patch("Pod", "etcd",
			"{op: remove, path: /spec/containers/0/volumeMounts/0}"),
		"the pod has no such volume": patch("Pod", "etcd",
			"{op: remove, path: /spec/volumes/0}"),
		"did you mean replicas": patch("Deployment", "coredns",
			"{op: add, path: /spec/replica, value: 1}"),
	} {
		p := newProject(t, single+"overlays: [mine]\n")
		p.write("mine/kustomization.yaml", overlay)
		wantIn(t, p.render(2), "mine/kustomization.yaml:", want)
		if p.exists("out") {
			t.Errorf("%s: wrote output", want)
		}
	}
	p := newProject(t, single+"overlays: [mine]\n")
	p.write("mine/kustomization.yaml", componentHead+"namePrefix: prod-\n")
	wantIn(t, p.render(2),
		"cluster.yaml:8:12: error: overlays[0]: this overlay removes or renames DaemonSet kube-system/kube-apiserver")
}

func TestAChangedConfigMapRollsItsDaemonSet(t *testing.T) {
	p := newProject(t, single)
	p.render(0, "--review")
	before := p.files("out/manifests")
	p.write("cluster.yaml", single+"network: {mtu: 1400}\n")
	p.render(0, "--review")
	want := []string{"kube-system_configmap_flannel.yaml", "kube-system_daemonset_flannel.yaml"}
	if diff := cmp.Diff(want, changed(before, p.files("out/manifests"))); diff != "" {
		t.Error(diff)
	}
}

func TestAddonsAreMirroredListedAndChecked(t *testing.T) {
	p := newProject(t, single+`addons: [web.yaml]
images: {mirror: mirror.example.com/k8s}
pools: [{name: p, containerd: {sandbox_image: "r.test/idle:1"}}]
`)
	const web = `apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default}
spec: {containers: [{name: web, image: "nginx:1"}]}
`
	p.write("web.yaml", web)
	p.render(0)
	wantIn(t, p.read("out/addons/default_pod_web.yaml"), "image: mirror.example.com/k8s/library/nginx:1")
	wantIn(t, p.read("out/images.txt"),
		"mirror.example.com/k8s/library/nginx:1\n",
		"mirror.example.com/k8s/pause:",
		"mirror.example.com/k8s/etcd:",
		"mirror.example.com/k8s/idle:1")
	wantIn(t, p.machine("p")["/etc/containerd/config.toml"], `sandbox_image = "mirror.example.com/k8s/idle:1"`)

	const reserved = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-config, namespace: kube-system}\n"
	p.write("web.yaml", web+"---\n"+reserved)
	wantIn(t, p.render(2), "web.yaml:6:", "cluster-config")
}

// bootkube is the consumer here; the rules are those of its v0.14.0.
func TestOutputKeepsBootkubesContract(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	for name, text := range p.files("out/manifests") {
		holdsSeveral := strings.Contains(text, "\n---") || strings.Contains(text, "\nkind: List\n")
		if !strings.HasPrefix(text, "apiVersion: ") || holdsSeveral {
			t.Errorf("manifests/%s is not exactly one object", name)
		}
		clusterWide := strings.HasPrefix(name, "clusterrole") || strings.HasPrefix(name, "validatingadmissionpolicy")
		if !clusterWide && !strings.Contains(text, "\n  namespace: kube-system\n") {
			t.Errorf("manifests/%s has no explicit namespace", name)
		}
	}
	pods := p.files("out/bootstrap-manifests")
	tls := p.files("out/tls")
	for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		text := pods["bootstrap-"+program+".yaml"]
		wantIn(t, text, "\n  name: bootstrap-"+program+"\n")
		wantIn(t, p.read("out/manifests/kube-system_daemonset_"+program+".yaml"), "\n  name: "+program+"\n")
		pod := p.pod(text)
		c := pod.Containers[0]
		claimsResources := c.Ports != nil || c.Resources.Requests != nil
		hasProbe := c.LivenessProbe != nil || c.ReadinessProbe != nil || c.StartupProbe != nil
		if claimsResources || hasProbe {
			t.Errorf("bootstrap-%s claims what its self-hosted pod needs", program)
		}
		if len(pod.Volumes) != 1 || pod.Volumes[0].HostPath.Path != "/etc/kubernetes/bootstrap-secrets/"+program {
			t.Errorf("bootstrap-%s mounts %v", program, pod.Volumes)
		}
		for _, arg := range c.Command {
			if _, file, named := strings.Cut(arg, "=/etc/kubernetes/pki/"); named && tls[file] == "" {
				t.Errorf("%s names a file that tls/ lacks", arg)
			}
		}
	}
}
