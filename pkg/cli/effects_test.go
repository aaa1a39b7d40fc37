package cli_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// plan is what a program reads of `render diff --format json`.
type plan struct {
	Effect   string
	Machines []struct {
		Name, Effect string
		Reasons      []string
		Units, Pods  []string
	}
	Pools []struct {
		Name, Effect string
		Destroyed    int
	}
	Workloads []struct{ Name string }
	Objects   []struct {
		Kind, Name, Action, Effect string
		Allow                      []string
	}
	Warnings []string
	Steps    []struct {
		Task            string
		Machines, Allow []string
	}
}

// plan compares cluster.yaml with out/.
func (p project) plan(wantStatus int, flags ...string) plan {
	p.t.Helper()
	args := []string{"diff", "--config", p.path("cluster.yaml"), "--out", p.path("out"), "--format", "json"}
	out, _ := p.run(wantStatus, "", slices.Concat(args, flags, []string{"--allow", "all"})...)
	var parsed plan
	p.check(json.Unmarshal([]byte(out), &parsed))
	return parsed
}

func TestEachKeyOfTheSchemaHasARow(t *testing.T) {
	out, _ := newProject(t, "").run(0, "", "schema")
	var schema schemaNode
	if err := json.Unmarshal([]byte(out), &schema); err != nil {
		t.Fatal(err)
	}
	keys := schema.keys("", schema.Definitions)
	if len(keys) < len(keyEffects) {
		t.Fatalf("the schema has only %d keys", len(keys))
	}
	hasRow := func(key string) bool {
		return slices.ContainsFunc(keyEffects, func(row keyEffect) bool { return row.key == key })
	}
	for _, key := range keys {
		if !hasRow(key) && !hasRow(asMachineDefault(key)) {
			t.Errorf("%s has no row in keyEffects, which has to say what an edit of it does", key)
		}
	}
	for _, row := range keyEffects {
		if !slices.Contains(keys, row.key) {
			t.Errorf("the schema has no key %s", row.key)
		}
	}
}

// asMachineDefault gives a machine setting the same name in each of its places, where it has the same effect.
func asMachineDefault(key string) string {
	places := []string{
		"controlPlane.nodes[].", "etcd.nodes[].", "pools[].nodes[].", "controlPlane.", "etcd.", "pools[].",
	}
	for _, place := range places {
		if setting, found := strings.CutPrefix(key, place); found {
			return "machineDefaults." + setting
		}
	}
	return key
}

type schemaNode struct {
	Ref         string `json:"$ref"`
	AnyOf       []schemaNode
	Items       *schemaNode
	Properties  map[string]schemaNode
	Definitions map[string]schemaNode
}

// keys returns those below a node that have none below them. The kubelet's and kube-proxy's own settings count as
// one key each, and so does a value that may be given as a file.
func (n schemaNode) keys(path string, definitions map[string]schemaNode) []string {
	var keys []string
	name := strings.TrimPrefix(n.Ref, "#/definitions/")
	mayBeFile := len(n.AnyOf) > 1 && slices.Contains(slices.Collect(maps.Keys(n.AnyOf[1].Properties)), "file")
	switch {
	case name == "Kubelet":
		return []string{path, path + ".extraArgs"}
	case name == "KubeProxyConfiguration" || mayBeFile:
	case name != "":
		return definitions[name].keys(path, definitions)
	case len(n.AnyOf) > 0:
		return n.AnyOf[0].keys(path, definitions)
	case n.Items != nil:
		if inner := n.Items.keys(path+"[]", definitions); len(inner) > 1 {
			return inner
		}
	default:
		for _, key := range slices.Sorted(maps.Keys(n.Properties)) {
			keys = append(keys, n.Properties[key].keys(strings.TrimPrefix(path+"."+key, "."), definitions)...)
		}
	}
	if len(keys) == 0 {
		return []string{path}
	}
	return keys
}

func TestEachKeyHasItsEffect(t *testing.T) {
	for name, config := range effectBases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config)
			p.withEffectInputs()
			p.render(0)
			if got := p.plan(0); got.Effect != "none" || len(got.Steps) > 0 {
				t.Errorf("with no edit: %+v", got)
			}
			for _, row := range keyEffects {
				if row.base == name {
					t.Run(row.key, func(t *testing.T) { project{t, p.dir}.checkEffect(config, row) })
				}
			}
		})
	}
}

func (p project) checkEffect(config string, row keyEffect) {
	p.write("cluster.yaml", withValue(p.t, config, row.key, row.value))
	switch row.effect {
	case refused:
		p.diff(2, "--allow", "all")
	case unseen:
		p.diff(0)
	default:
		if got := p.plan(1); got.Effect != row.effect {
			p.t.Errorf("the effect of %s is %s, want %s:\n%+v", row.value, got.Effect, row.effect, got)
		}
	}
}

// withValue sets a key, in the first item of each list on the way to it.
func withValue(t *testing.T, config, key, value string) string {
	t.Helper()
	var document map[string]any
	var parsed any
	if err := yaml.Unmarshal([]byte(config), &document); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(value), &parsed); err != nil {
		t.Fatal(err)
	}
	steps := strings.Split(key, ".")
	parent := document
	for _, step := range steps[:len(steps)-1] {
		name, isList := strings.CutSuffix(step, "[]")
		switch {
		case isList:
			parent = parent[name].([]any)[0].(map[string]any)
			continue
		case parent[name] == nil:
			parent[name] = map[string]any{}
		}
		parent = parent[name].(map[string]any)
	}
	parent[steps[len(steps)-1]] = parsed
	return string(must(yaml.Marshal(document)))
}

// withEffectInputs writes the files that the bases and the rows name.
func (p project) withEffectInputs() {
	for _, name := range []string{"one", "two"} {
		ca := newAuthority(name, newECDSA(), nil, nil)
		p.write(name+".crt", ca.certPEM())
		p.write(name+".key", ca.keyPEM())
	}
	p.write("one-twice.crt", p.read("one.crt")+p.read("two.crt"))
	p.write("one-saved-again.key", "A comment.\n"+p.read("one.key"))
	p.write("base.yaml", "machineDefaults: {kubelet: {maxPods: 60}}")
	p.write("addon.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}")
	p.write("bare.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	p.write("other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}")
	p.write("dns/kustomization.yaml", patchOf("Deployment", "/spec/replicas", "5"))
	p.write("drain/kustomization.yaml", patchOf("MachineDeployment", "/spec/template/spec/minReadySeconds", "5"))
}

func patchOf(kind, path, value string) string {
	return "kind: Component\npatches:\n- target: {kind: " + kind + "}\n" +
		"  patch: '[{op: add, path: " + path + ", value: " + value + "}]'\n"
}
