package cli_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/build/release"
)

func TestStrictFailsOnAWarning(t *testing.T) {
	const missingFile = "--authorization-config=/etc/kubernetes/pki/kube-apiserver/a.yaml"
	for _, test := range []struct{ more, warning string }{
		{"api: {endpoint: 'https://api.test/'}", "is taken as port 6443"},
		{"network: {nodeMask: 26}", "leaves a node 61 addresses"},
		{"  kubelet: {maxPods: 254}", "only 253 pods, with a network.nodeMask of [24] (the default)"},
		{"network: {serviceCIDR: 172.17.0.0/20}", "Docker's bridge"},
		{"machineDefaults: {taints: a=b:NoSchedule}", "there will be no DNS"},
		{"  apiServer: {extraArgs: [" + missingFile + "]}", "not among the files of m0"},
		{"pools: [{name: p, replicas: 2}]", "nothing creates machines"},
		{"images: {renderer: 'r.test/renderer:0.0.9'}", "this tag says 0.0.9"},
		{"  files: [{path: /etc/a, contents: “a”}]", "curly quote"},
	} {
		p := newProject(t, single+test.more)
		wantIn(t, p.render(2, "--strict"), "cluster.yaml:8:", "warning", test.warning)
		if p.exists("out") {
			t.Error("--strict wrote an output")
		}
		p.render(0)
	}
}

func TestBuiltInFlagsAreInTheTables(t *testing.T) {
	for _, r := range release.All() {
		const apiServer = "  apiServer: {audit: {enabled: true}, oidc: {issuerURL: 'https://a.test', clientID: a}}\n"
		p := newProject(t, strings.Replace(several, "1.34", r.MinorName(), 1)+apiServer)
		p.render(0)
		controlPlane := p.machine("m0")
		kubeletUnits := controlPlane["kubelet.service"] + p.machine("w0")["kubelet.service"]
		lines := map[string][]string{
			"kubelet": regexp.MustCompile(`--\S+`).FindAllString(kubeletUnits, -1),
			"etcd":    p.pod(controlPlane["/etc/kubernetes/manifests/etcd.yaml"]).Containers[0].Command[1:],
		}
		for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			pod := p.pod(p.read("out/bootstrap-manifests/bootstrap-" + program + ".yaml"))
			lines[program] = pod.Containers[0].Command[1:]
		}
		for program, args := range lines {
			for _, arg := range args {
				p.check(errors.Join(r.Options(program).CheckFlag(arg)...))
			}
		}
	}
}

func TestErrorsInOverlaysNameTheirLine(t *testing.T) {
	patch := func(target, operation string) string {
		return fmt.Sprintf("patches:\n  - {target: {name: %s}, patch: '[{%s}]'}", target, operation)
	}
	addFlag := func(flag string) string {
		return patch("kube-apiserver", "op: add, path: /spec/template/spec/containers/0/command/-, value: "+flag)
	}
	add := func(path, value string) string {
		return patch("kube-scheduler", "op: add, path: /spec/template/spec/"+path+", value: "+value)
	}
	remove := func(path string) string { return patch("kube-scheduler", "op: remove, path: /spec/template/"+path) }
	for _, test := range []struct{ entry, want string }{
		{addFlag("--cloud-provider=external"), "it was removed in 1.33"},
		{addFlag("--anonymous-auth=false"), "cannot be set here"},
		{addFlag("profiling=false"), "is not a flag"},
		{add("hostNetwrk", "true"), "did you mean hostNetwork?"},
		{add("containers/0/args", "[--v, many]"), "--v takes a whole number"},
		{add("containers/0/command", "[kube-scheduler]"), "set flags in controlPlane.scheduler.extraArgs"},
		{add("volumes/-", "{name: a, configMap: {name: a}}"), "no API server to supply the volume a"},
		{add("containers/0/args", "[--bind-address=192.0.2.10]"), "the probes would get no answer"},
		{add("containers/0/imagePullPolicy", "always"), "expected Always"},
		{add("tolerations", "[]"), "must tolerate the control-plane nodes' taints"},
		{remove("metadata/labels"), "by which it selects them"},
		{remove("spec/containers/0/command/0"), "lost its first word"},
		{patch("kube-sheduler", "op: remove, path: /spec"), "did you mean DaemonSet kube-system/kube-scheduler"},
		{"resources:\n  - https://example.com/a.yaml", "is remote"},
		{"resources:\n  - ../cluster.yaml", "leaves the directory"},
		{"resources:\n  - “a.yaml”", "curly quote"},
	} {
		p := newProject(t, single+"overlays: [é]\npools: [{name: p}]\n")
		p.write("é/kustomization.yaml", asWindowsSavesIt("kind: Component\n"+test.entry+"\n"))
		wantIn(t, p.render(2), "é/kustomization.yaml:3", test.want)
	}
}

func TestAnOverlayMayHaveALatin1CommentAndOpenAValueWithADash(t *testing.T) {
	p := newProject(t, single+"overlays: [o]\n")
	p.write("o/kustomization.yaml", "# caf\xe9\nkind: Component\ncommonAnnotations:\n  note: – the spare\n")
	p.render(0)
	wantIn(t, p.read("out/manifests/kube-system_daemonset_kube-scheduler.yaml"), "note: – the spare")

	p.write("o/kustomization.yaml", "kind: Component\ncommonAnnotations:\n  note: caf\xe9\n")
	wantIn(t, p.render(2), "o/kustomization.yaml:3", "Latin-1")
}

func TestFlagsThatDoNotWorkInThePod(t *testing.T) {
	for flag, want := range map[string]string{
		"--audit-policy-file=/etc/kubernetes/audit.yaml": "does not mount",
		"--disable-admission-plugins=NodeRestriction":    "both enabled and disabled",
		"--oidc-issuer-url=https://a.test":               "needs --oidc-client-id",
		"--authorization-mode=Node,RBAC,Webhook":         "needs --authorization-webhook-config-file",
	} {
		p := newProject(t, fmt.Sprintf("%s  apiServer: {extraArgs: [%q]}", single, flag))
		wantIn(t, p.render(2), "cluster.yaml:8:", want)
	}
}

func TestOwnStaticPodsAreChecked(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]%s}}"
	withPod := func(contents string) string {
		return fmt.Sprintf("%s  files: [{path: /etc/kubernetes/manifests/a.yaml, contents: %q}]", single, contents)
	}
	for contents, want := range map[string]string{
		fmt.Sprintf(pod, ", serviceAccountName: a"):                          "needs a service account",
		fmt.Sprintf(pod, ", hostNetwrk: true"):                               "did you mean hostNetwork?",
		strings.Replace(fmt.Sprintf(pod, ""), "{name: a}", "{name: A_b}", 1): "consist of lower case",
		"": "has to hold one Pod",
	} {
		wantIn(t, newProject(t, withPod(contents)).render(2), "cluster.yaml:8:", want)
	}
	newProject(t, withPod(fmt.Sprintf(pod, ""))).render(0)
}
