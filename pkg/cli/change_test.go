package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// edited returns a project that was rendered from one config, and now has another.
func edited(t *testing.T, before, after string, flags ...string) project {
	p := newProject(t, before)
	p.render(0, flags...)
	p.write("cluster.yaml", after)
	return p
}

func (p plan) steps() string {
	var steps []string
	for _, step := range p.Steps {
		steps = append(steps, strings.Join(slices.Concat([]string{step.Task}, step.Machines, step.Allow), " "))
	}
	return strings.Join(steps, "; ")
}

func TestTheStepsMakeBeforeTheyBreak(t *testing.T) {
	const workers = "pools: [{name: p, nodes: [{name: w0}]}]\n"
	const audit = "  apiServer: {audit: {enabled: true}}\n"
	const static = "  hosting: static\n"
	const moved = "api: {endpoint: new.test, extraSANs: [192.0.2.10, old.test]}\n"
	older := strings.Replace(single, "1.34", "1.33", 1)
	newer := strings.Replace(single, "1.34", "1.35", 1)
	for _, c := range []struct{ name, before, after, want string }{
		{"a comment", single, single + "# a", ""},
		{"a flag", single, single + "  scheduler: {extraArgs: [--v=2]}", "apply; refresh m0"},
		{"a flag with its file", single, single + audit, "install m0; apply"},
		{"a flag of a static pod", single + static, single + static + "  scheduler: {extraArgs: [--v=2]}",
			"install m0"},
		{"an endpoint", single + workers + "api: {endpoint: old.test}", single + workers + moved,
			"apply; install w0 p; refresh m0"},
		{"an earlier endpoint goes", single + moved, single + "api: {endpoint: new.test}",
			"apply api-endpoint; refresh m0"},
		{"an upgrade with the same etcd", single + static + workers, newer + static + workers,
			"install --only control-plane m0; apply; install m0; install w0 p"},
		{"an upgrade", older + static + workers, single + static + workers,
			"install --only etcd m0; install --only control-plane m0; apply; install m0; install w0 p"},
		{"a renamed worker", single + workers, single + strings.Replace(workers, "w0", "w1", 1),
			"apply; refresh m0; create w1; retire w0"},
		{"a replaced member of etcd", several,
			strings.Replace(several, "m2, address: 192.0.2.12", "m3, address: 192.0.2.13, join: true", 1),
			"retire m2; apply; create m3; install m0 m1"},
		{"a member of etcd at another address", several, strings.Replace(several, "2.12", "2.13, join: true", 1),
			"apply; replace m2; install m0 m1"},
		{"another OS", single + workers, single + strings.Replace(workers, "w0", "w0, os: ubuntu", 1),
			"refresh m0; replace w0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := edited(t, c.before, c.after).plan(min(len(c.want), 1)).steps(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestADiffCountsTheMachinesThatGo(t *testing.T) {
	const zones = "zones: [us-east-1a, us-east-1b, us-east-1c]"
	pools := func(text string) string { return onAWS + "pools: [" + text + ", {name: other}]" }
	for _, c := range []struct {
		before, after, effect string
		destroyed             int
		says                  string
	}{
		{"{name: a, replicas: 30}", "{name: b, replicas: 30}", "destroy", 30,
			"a (30 machines deleted, since the config"},
		{"{name: a, replicas: 9, " + zones + "}", "{name: a, replicas: 9, zones: [us-east-1a, us-east-1b]}",
			"destroy", 3, "destroys (3): a (3 machines deleted, since the pool is spread over other zones"},
		{"{name: a, replicas: 2}", "{name: a, replicas: 1}", "destroy", 1, "1 machine deleted, since the pool shrinks"},
		{"{name: a, autoscale: {max: 10}}", "{name: b}", "destroy", 10, "up to 10 machines"},
		{"{name: a, replicas: 30}", "{name: a, replicas: 30, managedBy: external}", "apply", 0, "handed over: a\n"},
		{"{name: a, replicas: 0}", "{name: a, replicas: 0, kubelet: {maxPods: 9}}", "apply", 0, "roll: none\n"},
		{"{name: a, replicas: 0}", "{name: b, replicas: 0}", "apply", 0, "roll: none\n"},
	} {
		t.Run(c.after, func(t *testing.T) {
			p := edited(t, pools(c.before), pools(c.after), "--review")
			got := p.plan(1, "--review")
			destroyed := 0
			for _, pool := range got.Pools {
				destroyed += pool.Destroyed
			}
			if got.Effect != c.effect || destroyed != c.destroyed {
				t.Errorf("got %s of %d machines, want %s of %d", got.Effect, destroyed, c.effect, c.destroyed)
			}
			text := p.diff(1, "--review")
			wantIn(t, text, c.says)
			if !strings.HasPrefix(text, "Worst effect: "+c.effect+"\n") {
				t.Errorf("it opens with:\n%s", text)
			}
			if warned := strings.Contains(p.render(0, "--review"), "warning"); warned != (c.destroyed > 0) {
				t.Errorf("a render warns: %t", warned)
			}
		})
	}
}

func TestADiffKnowsAnObjectAsTheServerDoes(t *testing.T) {
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a%s}}"
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: default}, " +
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: %s}]}}}}"
	const scaler = "{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, " +
		"metadata: {name: a, namespace: default}, " +
		"spec: {maxReplicas: 2, scaleTargetRef: {kind: Deployment, name: a}}}"
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}"
	for _, c := range []struct{ object, before, after, want string }{
		{role, ", namespace: default", "", "[{ClusterRole a change apply []}]"},
		{scaler, "v1", "v2", "[{HorizontalPodAutoscaler a change apply []}]"},
		{job, "a:1", "a:2", "[{Job a recreate apply [recreate]}]"},
		{namespace, "a", "b", "[{Namespace a prune destroy [prune-namespaces]} {Namespace b create apply []}]"},
	} {
		p := newProject(t, single+"addons: [a.yaml]")
		p.write("a.yaml", fmt.Sprintf(c.object, c.before))
		p.render(0)
		p.write("a.yaml", fmt.Sprintf(c.object, c.after))
		if got := fmt.Sprint(p.plan(1).Objects); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestADiffPrunesNothingFromUnderWhatStays(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	const definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, " +
		"metadata: {name: as.a.test}, spec: {group: a.test, scope: Namespaced, names: {kind: A, plural: as}, " +
		oneVersion + "}}"
	const resource = "{apiVersion: a.test/v1, kind: A, metadata: {name: a, namespace: shop}}"
	p := newProject(t, single+"addons: [a.yaml]")
	p.write("a.yaml", namespace+"\n---\n"+definition+"\n---\n"+resource)
	p.render(0)
	p.write("a.yaml", resource)
	const want = "[{CustomResourceDefinition as.a.test keep apply []} {Namespace shop keep apply []}]"
	if got := fmt.Sprint(p.plan(1).Objects); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantIn(t, p.diff(1), "Namespace shop stays in the cluster", "A shop/a would go with it", "`render apply`")
}

func TestADiffSaysWhatBecomesOfEtcdsMembers(t *testing.T) {
	const m1 = "    - {name: m1, address: 192.0.2.11}\n"
	for _, c := range []struct{ name, before, after, want string }{
		{"another order", several, strings.Replace(several, m1, "", 1) + m1, ""},
		{"one joins anew", several, strings.Replace(several, "2.11", "2.11, join: true", 1), "members change"},
		{"another OS", several, several + "  os: ubuntu\n", "replace m0, m1, m2 as members of etcd, one at a time"},
		{"the only one", single, single + "  arch: arm64\n", "m0 is etcd's only member"},
		{"a worker", several, strings.Replace(several, "name: w0", "name: w0, os: ubuntu", 1), ""},
	} {
		warnings := strings.Join(edited(t, c.before, c.after).plan(1).Warnings, "\n")
		if !strings.Contains(warnings, c.want) || c.want == "" && warnings != "" {
			t.Errorf("%s: got %q, want %q", c.name, warnings, c.want)
		}
	}
}

func TestAWorkerHasNoGuardToRestart(t *testing.T) {
	moved := strings.Replace(several, "api.example.com", "new.test, extraSANs: [api.example.com]", 1)
	machines := edited(t, several, moved).plan(1).Machines
	if w0 := machines[3]; w0.Name != "w0" || !slices.Equal(w0.Units, []string{"kubelet.service"}) {
		t.Errorf("got %+v", w0)
	}
}

func TestWhatNamesAChangedFileRestarts(t *testing.T) {
	const config = single + `  apiServer:
    extraArgs: [--admission-control-config-file=/etc/kubernetes/pki/kube-apiserver/a.yaml]
machineDefaults:
  kubelet: {extraArgs: [--image-credential-provider-config=/etc/provider.yaml]}
  units: [{name: own.service, contents: "[Service]\nEnvironmentFile=-/etc/own.env\nExecStart=/bin/true\n"}]
  files:
    - path: /etc/kubernetes/pki/kube-apiserver/a.yaml
      contents: |
        apiVersion: apiserver.config.k8s.io/v1
        kind: AdmissionConfiguration
        plugins: [{name: ResourceQuota, path: /etc/kubernetes/pki/kube-apiserver/b.yaml}]
    - {path: /etc/kubernetes/pki/kube-apiserver/b.yaml, contents: nested}
    - {path: /etc/provider.yaml, contents: provider}
    - {path: /etc/own.env, contents: variables}
    - {path: /etc/own.env.old, contents: unused}
    - {path: /etc/sysctl.d/90-own.conf, contents: a.b=sysctls}
`
	bothKinds(t, func(t *testing.T, flags ...string) {
		p := edited(t, config, config, flags...)
		for contents, want := range map[string]string{
			"nested":    "[] [kube-apiserver]",
			"provider":  "[kubelet.service] []",
			"variables": "[own.service] []",
			"sysctls":   "[systemd-sysctl.service] []",
			"unused":    "[] []",
		} {
			p.write("cluster.yaml", strings.Replace(config, contents+"}", "other}", 1))
			m := p.plan(1, flags...).Machines[0]
			if got := fmt.Sprint(m.Units, m.Pods); m.Effect != "install" || got != want {
				t.Errorf("%s: got %s of %s, want an install of %s", contents, m.Effect, got, want)
			}
		}
	})
}

func TestARenderWarnsOfWhatOnlyAnApplyRefuses(t *testing.T) {
	const raised = "pools: [{name: p, tokenGeneration: 2}]\npki: {adminGeneration: 2}\napi: {endpoint: a.old.test}"
	for _, c := range []struct{ old, with, want string }{
		{"tokenGeneration: 2", "tokenGeneration: 1", "--allow revoked-credentials"},
		{"adminGeneration: 2", "adminGeneration: 0", "--allow revoked-credentials"},
		{"a.old.test", "new.test", "--allow api-endpoint"},
		{"a.old.test", "new.test, extraSANs: ['*.old.test']", "keep that endpoint working"},
		{"a.old.test", "'a.old.test:443'", "keep that endpoint working"},
	} {
		p := edited(t, single+raised, single+strings.Replace(raised, c.old, c.with, 1))
		said := p.render(0)
		wantIn(t, said, "warning", c.want)
		if !strings.HasPrefix(c.want, "--allow") && strings.Contains(said, "--allow") {
			t.Errorf("%s needs no permit:\n%s", c.with, said)
		}
	}
}

func TestNoSummaryHidesAMachineThatGoes(t *testing.T) {
	var workers []string
	for i := range 30 {
		workers = append(workers, fmt.Sprintf("{name: w%02d}", i))
	}
	p := edited(t, single+"pools: [{name: p, nodes: ["+strings.Join(workers, ", ")+"]}]", single+"pools: [{name: p}]")
	for _, format := range []string{"text", "markdown"} {
		summary, _, _ := strings.Cut(p.diff(1, "--format", format), "\n\n")
		lines := strings.Split(summary, "\n")
		wantIn(t, lines[0], "Worst effect", "destroy")
		wantIn(t, lines[1], "Machines to retire", "w00, w01", "w28, w29")
	}
}

func TestLikewiseIsOnlyForTheSameChange(t *testing.T) {
	write := func(p project, a, b string) {
		const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {name: %q}}\n"
		p.write("a.yaml", fmt.Sprintf(object+"---\n"+object, "a", a, "b", b))
	}
	for _, values := range [][2]string{
		{"build-abcdef0123", "other-ffffffffff"},
		{"2027-01-01T01:00:00Z", "2027-01-01T02:00:00Z"},
	} {
		p := newProject(t, single+"addons: [a.yaml]")
		write(p, "same", "same")
		p.render(0, "--review")
		write(p, values[0], values[1])
		wantIn(t, p.diff(1, "--review"), values[0], values[1])
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	const config = single + "machineDefaults: {files: [{path: /etc/a, contents: {file: a}}]}"
	p := edited(t, single, config, "--review")
	for _, contents := range []string{
		strings.Repeat("`", 30_000), strings.Repeat("`", 15_000), strings.Repeat("a\n", 40_000),
	} {
		p.write("a", contents)
		if length := utf8.RuneCountInString(p.diff(1, "--review", "--format", "markdown")); length > 65_536 {
			t.Errorf("%d characters", length)
		}
	}
}

func TestLikewiseIsOnlyForTheSameKey(t *testing.T) {
	const object = "{apiVersion: a.test/v1, kind: A, metadata: {name: %s}, spec: {%s: {memory: %s}}}\n---\n"
	p := newProject(t, single+"addons: [a.yaml]")
	write := func(size string) {
		all := fmt.Sprintf(object+object+object, "a", "limits", size, "b", "requests", size, "c", "limits", size)
		p.write("a.yaml", all)
	}
	write("1Gi")
	p.render(0, "--review")
	write("2Gi")
	wantIn(t, p.diff(1, "--review"), "   requests:\n-    memory: 1Gi", "# likewise addons/a_c.yaml")
}

func TestTheTextNamesEveryPlaceOfAChange(t *testing.T) {
	var workers []string
	for i := range 12 {
		workers = append(workers, fmt.Sprintf("{name: w%02d}", i))
	}
	config := single + "pools: [{name: p, nodes: [" + strings.Join(workers, ", ") + "]}]\n"
	p := edited(t, config, config+"machineDefaults: {kubelet: {maxPods: 50}}", "--review")
	_, places, _ := strings.Cut(p.diff(1, "--review"), "# likewise")
	wantIn(t, places, "w10, w11")
}
