package cli_test

import (
	"os"
	"strings"
	"testing"
)

func TestTheFirstControlPlaneNodeRendersTheSameBytes(t *testing.T) {
	p := newProject(t, several+`  kubelet: {maxPods: 9}
overlays: [../shared/dns]
addons: [app, one.yaml]
network: {provider: none, manifests: cni}
`)
	p.write("../shared/dns/kustomization.yaml",
		patch("Deployment", "coredns", "{op: replace, path: /spec/replicas, value: 7}"))
	for path, name := range map[string]string{"app/deep/a.yml": "a", "one.yaml": "b", "cni/c.yaml": "c"} {
		p.write(path, "apiVersion: v1\nkind: Namespace\nmetadata: {name: "+name+"}\n")
	}
	p.write("app/README.md", "not an input")
	p.render(0)

	node := newProject(t, "")
	for path, text := range p.machine("m0") {
		if name, ok := strings.CutPrefix(path, "/etc/render/"); ok {
			node.write(name, text)
		}
	}
	node.render(0, "--secrets", p.path("out/secrets"))
	want := p.files("out")
	for name := range p.files("out/secrets") {
		delete(want, "secrets/"+name)
	}
	if names := changed(want, node.files("out")); names != nil || node.exists("addons/0/README.md") {
		t.Errorf("differ: %v", names)
	}
	if _, carried := p.machine("m1")["/etc/render/cluster.yaml"]; carried {
		t.Error("m1 carries the config")
	}
}

func TestOnlyOneBootstrapUnitIsEnabled(t *testing.T) {
	for keys, want := range map[string][]string{
		"":                        {"enable render-bootstrap.service", "disable bootkube.service"},
		"  bootstrap: bootkube\n": {"disable render-bootstrap.service", "enable bootkube.service"},
	} {
		p := newProject(t, single+keys)
		p.render(0, "--review")
		wantIn(t, p.read("out/machines/m0/index.txt"), want...)
		wantIn(t, p.read("out/systemd/bootkube.service"),
			"--required-pods kube-system/kube-apiserver,kube-system/kube-scheduler,kube-system/kube-controller-manager")
		if strings.Contains(p.read("out/systemd/bootkube.service"), "--strict") {
			t.Error("with --strict, bootkube fails on a second run")
		}
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	p := newProject(t, single)
	wantIn(t, p.render(2, "--require-version", "0.0.0-other"), "this renderer is version")
	p.run(2, "", "extract", "--to", p.path("render"), "--require-version", "0.0.0-other")
	if p.exists("out") || p.exists("render") {
		t.Error("it wrote regardless")
	}
}

func TestStartChecksTheOutputFirst(t *testing.T) {
	p := newProject(t, single)
	start := func(status int) string {
		_, messages := p.run(status, "", "start", "--assets", p.path("out"))
		return messages
	}
	wantIn(t, start(2), "there is no such directory")
	p.render(0)
	p.write("out/images.txt", "edited")
	wantIn(t, start(2), "out/images.txt: error: this is missing, or not as it was rendered")
	p.check(os.Remove(p.path("out/SHA256SUMS")))
	wantIn(t, start(3), "its last render was cut off")
	p.check(os.RemoveAll(p.path("out")))
	p.render(0, "--review")
	wantIn(t, start(2), "this is a review output")
}
