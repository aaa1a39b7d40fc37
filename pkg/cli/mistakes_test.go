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
	for more, warning := range map[string]string{
		"api: {endpoint: 'https://api.test/'}":      "is taken as port 6443",
		"network: {nodeMask: 26}":                   "leaves a node 61 addresses",
		"  kubelet: {maxPods: 254}":                 "only 253 pods, with a network.nodeMask of [24] (the default)",
		"network: {serviceCIDR: 172.17.0.0/20}":     "Docker's bridge",
		"machineDefaults: {taints: a=b:NoSchedule}": "there will be no DNS",
		"  apiServer: {extraArgs: [--authorization-config=/etc/kubernetes/pki/kube-apiserver/a.yaml]}": "not among the files of m0",
		"pools: [{name: p, replicas: 2}]":             "nothing creates machines",
		"images: {renderer: 'r.test/renderer:0.0.9'}": "this tag says 0.0.9",
	} {
		p := newProject(t, single+more)
		if wantIn(t, p.render(2, "--strict"), "cluster.yaml:8:", "warning", warning); p.exists("out") {
			t.Error("--strict wrote an output")
		}
		p.render(0)
	}
}

func TestBuiltInFlagsAreInTheTables(t *testing.T) {
	for _, r := range release.All() {
		p := newProject(t, strings.Replace(several, "1.34", r.MinorName(), 1)+"  apiServer: {audit: {enabled: true}, oidc: {issuerURL: 'https://a.test', clientID: a}}\n")
		p.render(0)
		master := p.machine("m0")
		lines := map[string][]string{
			"kubelet": regexp.MustCompile(`--\S+`).FindAllString(master["kubelet.service"]+p.machine("w0")["kubelet.service"], -1),
			"etcd":    p.pod(master["/etc/kubernetes/manifests/etcd.yaml"]).Containers[0].Command[1:],
		}
		for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			lines[program] = p.pod(p.read("out/bootstrap-manifests/bootstrap-" + program + ".yaml")).Containers[0].Command[1:]
		}
		for program, args := range lines {
			for _, arg := range args {
				p.check(errors.Join(r.Options(program).CheckFlag(arg)...))
			}
		}
	}
}

func TestFaultsOfOverlaysNameTheirLine(t *testing.T) {
	const command = "{target: {name: kube-apiserver}, patch: '[{op: add, path: /spec/template/spec/containers/0/command/-, value: %s}]'}"
	const spec = "{target: {name: kube-scheduler}, patch: '[{op: add, path: /spec/template/spec/%s}]'}"
	for entry, want := range map[string]string{
		"patches:\n  - " + fmt.Sprintf(command, "--cloud-provider=external"):                                                        "it was removed in 1.33",
		"patches:\n  - " + fmt.Sprintf(spec, "hostNetwrk, value: true"):                                                             "did you mean hostNetwork?",
		"patches:\n  - " + fmt.Sprintf(spec, "containers/0/args, value: [--v, many]"):                                               "--v takes a whole number",
		"patches:\n  - " + fmt.Sprintf(spec, "containers/0/command, value: [kube-scheduler]"):                                       "set flags in controlPlane.scheduler.extraArgs",
		"patches:\n  - " + fmt.Sprintf(spec, "volumes/-, value: {name: a, configMap: {name: a}}"):                                   "no API server to supply the volume a",
		"patches:\n  - {target: {name: kube-sheduler}, patch: '[{op: remove, path: /spec}]'}":                                       "did you mean DaemonSet kube-system/kube-scheduler",
		"patches:\n  - " + fmt.Sprintf(command, "--anonymous-auth=false"):                                                           "cannot be set here",
		"patches:\n  - " + fmt.Sprintf(command, "profiling=false"):                                                                  "is not a flag",
		"patches:\n  - " + fmt.Sprintf(spec, "containers/0/args, value: [--bind-address=192.0.2.10]"):                               "the probes would get no answer",
		"patches:\n  - " + fmt.Sprintf(spec, "containers/0/imagePullPolicy, value: always"):                                         "expected Always",
		"patches:\n  - {target: {name: kube-scheduler}, patch: '[{op: remove, path: /spec/template/metadata/labels}]'}":             "by which it selects them",
		"patches:\n  - {target: {name: kube-scheduler}, patch: '[{op: remove, path: /spec/template/spec/containers/0/command/0}]'}": "lost its first word",
		"patches:\n  - " + fmt.Sprintf(spec, "tolerations, value: []"):                                                              "must tolerate the control-plane nodes' taints",
		"resources:\n  - https://example.com/a.yaml":                                                                                "is remote",
		"resources:\n  - ../cluster.yaml":                                                                                           "leaves the directory",
	} {
		p := newProject(t, single+"overlays: [é]\npools: [{name: p}]\n")
		p.write("é/kustomization.yaml", asWindowsSavesIt("kind: Component\n"+entry+"\n"))
		wantIn(t, p.render(2), "é/kustomization.yaml:3", want)
	}
}

func TestFlagsThatDoNotWorkInThePod(t *testing.T) {
	for flag, want := range map[string]string{
		"--audit-policy-file=/etc/kubernetes/audit.yaml": "does not mount",
		"--disable-admission-plugins=NodeRestriction":    "both enabled and disabled",
		"--oidc-issuer-url=https://a.test":               "needs --oidc-client-id",
		"--authorization-mode=Node,RBAC,Webhook":         "needs --authorization-webhook-config-file",
	} {
		wantIn(t, newProject(t, fmt.Sprintf("%s  apiServer: {extraArgs: [%q]}", single, flag)).render(2), "cluster.yaml:8:", want)
	}
}

func TestOwnStaticPodsAreChecked(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]%s}}"
	for contents, want := range map[string]string{
		fmt.Sprintf(pod, ", serviceAccountName: a"):                          "needs a service account",
		fmt.Sprintf(pod, ", hostNetwrk: true"):                               "did you mean hostNetwork?",
		strings.Replace(fmt.Sprintf(pod, ""), "{name: a}", "{name: A_b}", 1): "only lower-case",
		"": "has to hold one Pod",
	} {
		wantIn(t, newProject(t, fmt.Sprintf("%s  files: [{path: /etc/kubernetes/manifests/a.yaml, contents: %q}]", single, contents)).render(2), "cluster.yaml:8:", want)
	}
	newProject(t, fmt.Sprintf("%s  files: [{path: /etc/kubernetes/manifests/a.yaml, contents: %q}]", single, fmt.Sprintf(pod, ""))).render(0)
}
