package cli_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func documents(manifests ...string) string {
	return "---\n" + strings.Join(manifests, "\n---\n") + "\n"
}

func bareConfigMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

func definitionOf(kind, scope string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
		"metadata: {name: %[1]s.example.com}, spec: {group: example.com, scope: %[2]s, "+
		"names: {kind: %[3]s, plural: %[1]s}, %[4]s}}", strings.ToLower(kind), scope, kind, oneVersion)
}

const oneVersion = "versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]"

func accountBinding(subject string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: agent}, " +
		"roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: Group, name: g}, " + subject + "]}"
}

func (p project) wantAddons(want ...string) {
	p.t.Helper()
	if got := slices.Sorted(maps.Keys(p.files("out/addons"))); !slices.Equal(got, want) {
		p.t.Errorf("addons/ has %v, want %v", got, want)
	}
}

// wantSameOnFirstNode renders from the copies that m0 gets.
func (p project) wantSameOnFirstNode() project {
	p.t.Helper()
	node := newProject(p.t, "")
	for path, text := range p.machine("m0") {
		if name, isCopy := strings.CutPrefix(path, "/etc/render/"); isCopy {
			node.write(name, text)
		}
	}
	node.render(0, "--secrets", p.path("out/secrets"))
	if want, got := p.read("out/SHA256SUMS"), node.read("out/SHA256SUMS"); got != want {
		p.t.Errorf("the node renders other bytes: %v", changed(p.files("out"), node.files("out")))
	}
	return node
}

func TestAnAddonsNamespaceGoesToTheObjectsThatNeedOne(t *testing.T) {
	p := newProject(t, single+`addons:
  - {path: a.yaml, namespace: shop, createNamespace: true, manage: once}
  - crds.yaml
allow: [external-dependencies]
`)
	p.write("crds.yaml", documents(definitionOf("Near", "Namespaced"), definitionOf("Wide", "Cluster")))
	p.write("a.yaml", documents(
		bareConfigMap("a"),
		bareConfigMap("b, namespace: default, annotations: null"),
		"{apiVersion: example.com/v1, kind: Near, metadata: {name: a}}",
		"{apiVersion: example.com/v1, kind: Wide, metadata: {name: a}}",
		"{apiVersion: other.example.com/v1, kind: Unknown, metadata: {name: a}}",
		accountBinding("{kind: ServiceAccount, name: agent}"),
	))
	p.render(0, "--strict")
	p.wantAddons("clusterrolebinding_agent.yaml", "customresourcedefinition_near.example.com.yaml",
		"customresourcedefinition_wide.example.com.yaml", "default_configmap_b.yaml", "namespace_shop.yaml",
		"shop_configmap_a.yaml", "shop_near_a.yaml", "shop_unknown_a.yaml", "wide_a.yaml")
	wantIn(t, p.read("out/addons/clusterrolebinding_agent.yaml"),
		"  name: g\n- kind: ServiceAccount\n  name: agent\n  namespace: shop\n")
	for name, text := range p.files("out/addons") {
		if strings.Contains(text, "renderer/manage: once") == strings.HasPrefix(name, "customresource") {
			t.Errorf("%s has the wrong mode:\n%s", name, text)
		}
	}
	p.wantSameOnFirstNode()
}

func TestANamespaceIsCreatedOnlyIfNothingElseHasIt(t *testing.T) {
	p := newProject(t, single+`addons:
  - {path: a.yaml, namespace: default, createNamespace: true}
  - {path: a.yaml, namespace: own, createNamespace: true}
  - {path: a.yaml, namespace: shared, createNamespace: true}
  - {path: b.yaml, namespace: shared, createNamespace: true, manage: once}
  - {path: b.yaml, namespace: theirs, createNamespace: false}
  - own.yaml
`)
	p.write("a.yaml", bareConfigMap("a"))
	p.write("b.yaml", bareConfigMap("b"))
	p.write("own.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: own, labels: {team: x}}}")
	p.render(0, "--strict")
	p.wantAddons("default_configmap_a.yaml", "namespace_own.yaml", "namespace_shared.yaml", "own_configmap_a.yaml",
		"shared_configmap_a.yaml", "shared_configmap_b.yaml", "theirs_configmap_b.yaml")
	wantIn(t, p.read("out/addons/namespace_own.yaml"), "team: x")
	wantIn(t, p.read("out/addons/namespace_shared.yaml"), "renderer/manage: once")
	p.wantSameOnFirstNode()
}

func TestAnAddonWithOnlyAPathRendersAsThePathAlone(t *testing.T) {
	p := newProject(t, single+"addons: [a.yaml]")
	p.write("a.yaml", bareConfigMap("a, namespace: default"))
	p.render(0)
	wantIn(t, p.machine("m0")["/etc/render/cluster.yaml"], "addons:\n- addons/0/a.yaml\n")
	p.write("cluster.yaml", single+"addons: {path: a.yaml, manage: always}")
	wantIn(t, p.render(0), "is up to date")
}

func TestMistakesInAnAddonsKeys(t *testing.T) {
	for addons, want := range map[string]string{
		"[{namespace: a}]":                        "cluster.yaml:8:10: error: addons[0]: the path is empty",
		"['']":                                    "addons[0]: the path is empty",
		"[[a.yaml]]":                              "addons[0]: got a list",
		"[{path: a.yaml, namspace: a}]":           "did you mean namespace?",
		"[{path: a.yaml, namespace: A_b}]":        "addons[0].namespace: ",
		"[{path: a.yaml, manage: never}]":         "addons[0].manage: ",
		"[{path: a.yaml, createNamespace: true}]": "there is no namespace to create",
		"[a.yaml, {path: a.yaml, manage: once}]":  "a.yaml is already listed on line 8",
		"[gone.yaml, {path: a.yaml}]":             "gone.yaml does not exist",
		"[a.yaml]":                                "an add-on can get one from addons[].namespace",
		"[marked.yaml]":                           "marked.yaml:1: error: ConfigMap default/a: the renderer writes",
	} {
		p := newProject(t, single+"addons: "+addons)
		p.write("a.yaml", bareConfigMap("a"))
		p.write("marked.yaml", bareConfigMap("a, namespace: default, annotations: {renderer/manage: once}"))
		wantIn(t, p.render(2), want)
	}
}

func TestAWrongNamespaceGivesWarnings(t *testing.T) {
	p := newProject(t, single+"addons: [{path: a.yaml, namespace: gitops}]")
	p.write("a.yaml", documents("{apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}}",
		accountBinding("{kind: ServiceAccount, name: agent, namespace: upstream}")))
	wantIn(t, p.render(0), "addons[0].namespace: nothing in the output creates this namespace",
		"a.yaml:4: warning: ClusterRoleBinding agent: it binds ServiceAccount upstream/agent",
		"set addons[0].namespace to upstream")
	p.write("cluster.yaml", single+"addons: [{path: a.yaml, namespace: upstream, createNamespace: true}]")
	p.render(0, "--strict")
}

func TestTheDiffOfAnAddonThatIsCreatedOnce(t *testing.T) {
	const always = "{path: a.yaml, namespace: shop}"
	const once = "{path: a.yaml, namespace: shop, manage: once}"
	p := newProject(t, "")
	p.write("namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	set := func(addons, secretType string) {
		p.write("cluster.yaml", single+"addons: ["+addons+"]")
		p.write("a.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: a}, type: "+secretType+"}")
	}
	set("namespace.yaml, "+always, "x")
	p.render(0)
	for _, step := range []struct{ addons, secretType, actions, effect, line string }{
		{"namespace.yaml, " + once, "y1", "release", "apply", "no longer managed: Secret shop/a"},
		{"namespace.yaml, " + once, "y2", "keep", "none", "(`manage: once`): Secret shop/a"},
		{"namespace.yaml, " + always, "y2", "change", "apply", "Other objects changed: Secret shop/a"},
		{"namespace.yaml, " + once, "y2", "release", "apply", "no longer managed: Secret shop/a"},
		{"", "y2", "keep release", "apply", "Secret shop/a would go with it"},
	} {
		set(step.addons, step.secretType)
		got := p.plan(1)
		var actions []string
		for _, o := range got.Objects {
			actions = append(actions, o.Action)
		}
		text := p.diff(1)
		adviceFits := strings.Contains(text, "`render apply`") == (step.effect != "none")
		if strings.Join(actions, " ") != step.actions || got.Effect != step.effect || !adviceFits {
			t.Errorf("for %+v:\n%+v", step, got)
		}
		wantIn(t, text, step.line)
		p.render(0)
	}
}

func TestAKustomizationReachesItsBases(t *testing.T) {
	p := newProject(t, single+"addons: [apps/site/overlays/prod]\noverlays: [tuning/prod]\n")
	p.write("apps/site/overlays/prod/kustomization.yaml",
		"resources: [../../base, ../prod/own.yaml]\ncomponents: [../team]\nnamespace: default\n")
	p.write("apps/site/overlays/prod/own.yaml", bareConfigMap("own"))
	p.write("apps/site/overlays/team/kustomization.yaml", "kind: Component\ncommonAnnotations: {team: x}\n")
	p.write("apps/site/base/kustomization.yaml", "resources: [deep/web.yaml]\n")
	p.write("apps/site/base/deep/web.yaml", bareConfigMap("web"))
	p.write("apps/site/base/README.md", "not an input")
	p.write("tuning/prod/kustomization.yaml", "kind: Component\ncomponents: [../dns]\n")
	p.write("tuning/dns/kustomization.yaml", patchOf("Deployment", "/spec/replicas", "7"))
	p.render(0, "--strict")
	p.wantAddons("default_configmap_own.yaml", "default_configmap_web.yaml")
	wantIn(t, p.read("out/addons/default_configmap_web.yaml"), "team: x")
	wantIn(t, p.read("out/manifests/kube-system_deployment_coredns.yaml"), "replicas: 7")

	node := p.wantSameOnFirstNode()
	if !node.exists("addons/0/base/deep/web.yaml") || node.exists("addons/0/base/README.md") {
		t.Errorf("the node has %v", slices.Sorted(maps.Keys(node.files("addons"))))
	}
	p.write("apps/site/base/deep/web.yaml", "\n"+bareConfigMap("web, lables: {}"))
	wantIn(t, p.render(2), "lables")
}

func TestWhatAKustomizationCannotReach(t *testing.T) {
	for kustomization, want := range map[string]string{
		"resources: [../../../base]": "../../../base leaves the directory of the config",
		"resources: [../bsae]":       "apps/bsae does not exist; did you mean base?",
		"resources: [../plain]":      "apps/plain has no kustomization.yaml",
		"resources: [../loop]":       "apps/prod includes itself",
		"resources: [../link]":       "symbolic link that is absolute or leaves the directory of the config",

		"resources: [../base/a.yaml]":                              "only a base or a component",
		"configMapGenerator: [{name: a, files: [../../password]}]": "only a base or a component",
		"resources: [../greedy]":                                   "apps/greedy/kustomization.yaml:1",
	} {
		p := newProject(t, single+"addons: [apps/prod]")
		p.write("password", "hunter2")
		p.write("apps/prod/kustomization.yaml", kustomization)
		p.write("apps/base/kustomization.yaml", "resources: [a.yaml]")
		p.write("apps/base/a.yaml", bareConfigMap("a"))
		p.write("apps/plain/a.yaml", bareConfigMap("a"))
		p.write("apps/loop/kustomization.yaml", "resources: [../prod]")
		p.write("apps/greedy/kustomization.yaml", "configMapGenerator: [{name: a, files: [../../password]}]")
		p.check(os.Symlink(t.TempDir(), p.path("apps/link")))
		wantIn(t, p.render(2), want)
	}

	p := newProject(t, single+"addons: [../shared/prod]")
	p.write("../shared/prod/kustomization.yaml", "resources: [../base]")
	p.write("../shared/base/kustomization.yaml", "resources: []")
	wantIn(t, p.render(2), "unless it lies in the config's directory")
}

func TestABaseInTheOutputIsRefused(t *testing.T) {
	p := newProject(t, single+"addons: [prod]")
	p.write("prod/kustomization.yaml", "resources: [../out/addons/base]")
	p.write("out/addons/base/kustomization.yaml", "resources: [a.yaml]")
	p.write("out/addons/base/a.yaml", bareConfigMap("a, namespace: default"))
	wantIn(t, p.render(2), "which a render fills")
}
