package overlay

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDiagnostics(t *testing.T) {
	const add = "patch: '[{op: add, path: /spec/paused, value: true}]'"
	jsonPatch := func(operation string) files {
		return only("patches:\n- target: {kind: Deployment}\n  patch: '[" + operation + "]'")
	}
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"no kustomization": {files{"patch.yaml": ""}, []string{`prod kind: Component"`}},
		"misnamed":         {files{"kustomisation.yaml": ""}, []string{"prod rename kustomisation.yaml"}},
		"two":              {files{"kustomization.yaml": "", "kustomization.yml": ""}, []string{"prod keep one"}},
		"not a Component": {
			files{"kustomization.yaml": "\nkind: Kustomization"},
			[]string{top + `:2 "kind: Component"`},
		},
		"not YAML": {only("a: b: c"), []string{top + ":3 not valid YAML"}},
		"misspelt key": {
			only("patchs: []\nresources: [nope.yaml]"),
			[]string{top + ":3 did you mean patches?", top + ":4 prod/nope.yaml does not exist"},
		},
		"a number for text": {only("images: [{name: a, newTag: 1.40}]"), []string{top + ":3 put it in quotes"}},
		"paths": {
			only("resources:\n- /etc/a.yaml\n- a/../../b\n- ''\n- ."),
			[]string{
				top + ":4 is absolute",
				top + ":5 leaves the directory",
				top + ":6 expected a path",
				top + ":7 includes itself",
			},
		},
		"helm": {only("helmCharts: [{name: a}]"), []string{top + ":3 helm template"}},
		"vars": {only("vars: [{name: A}]"), []string{top + ":3 use replacements"}},
		"plugin": {
			only("generators: ['{apiVersion: example.com/v1, kind: Mine}']"),
			[]string{top + ":3 never runs a plugin"},
		},
		"selectors": {
			only("patches:\n- {target: {name: '*'}, " + add + "}\n- {target: {labelSelector: a>1}, " + add + "}"),
			[]string{top + ":4 regular expression", top + ":5 < and >"},
		},
		"no target": {only("patches: [{" + add + "}]"), []string{top + ":3 needs a target"}},
		"replace it all": {
			only("patches: [{patch: '{$patch: replace, kind: Secret, metadata: {name: join}}'}]"),
			[]string{top + ":3 in each field"},
		},
		"no count":    {only("replicas: [{name: coredns}]"), []string{top + ":3 needs a count"}},
		"misspelt op": {jsonPatch("{op: ad, path: /a, value: 1}"), []string{top + ":4 did you mean add?"}},
		"add below nothing": {
			jsonPatch("{op: add, path: /spec/templat/a, value: 1}"),
			[]string{top + ":4 Deployment kube-system/coredns has no /spec/templat; did you mean template?"},
		},
		"replace nothing": {
			jsonPatch("{op: replace, path: /spec/replica, value: 1}"),
			[]string{top + ":4 cannot replace /spec/replica: " +
				"Deployment kube-system/coredns has no /spec/replica; did you mean replicas?"},
		},
		"past the end": {
			jsonPatch("{op: remove, path: /spec/template/spec/containers/1}"),
			[]string{top + ":4 that list has 1 items"},
		},
		"failed test": {
			jsonPatch("{op: test, path: /spec/replicas, value: 1}"),
			[]string{top + ":4 /spec/replicas failed"},
		},
		"kind removed": {jsonPatch("{op: remove, path: /kind}"), []string{top + ":4 kind"}},
		"every miss at once": {
			only(`patches:
- {target: {kind: DaemonSet, name: kube-apisever}, ` + add + `}
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns}}'
- patch: '{apiVersion: v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system}}'
- {target: {kind: Deployment, name: kube-apiserver}, patch: '{kind: Deployment, metadata: {name: any}}'}
images: [{name: coredns, newTag: v2}]
replicas: [{name: cordns, count: 1}]`),
			[]string{
				top + ":4 name: kube-apisever} matches no object; did you mean DaemonSet kube-system/kube-apiserver?",
				top + ":5 did you mean Deployment kube-system/coredns?",
				top + ":6 did you mean Deployment kube-system/coredns (apiVersion apps/v1)?",
				top + ":7 did you mean DaemonSet kube-system/kube-apiserver?",
				top + ":8 did you mean registry.k8s.io/coredns/coredns?",
				top + `:9 "cordns"; did you mean Deployment kube-system/coredns?`,
			},
		},
		"a miss in a nested component": {
			files{
				"kustomization.yaml":   component + "components: [a]",
				"a/kustomization.yaml": component + "patches: [{target: {name: jion}, path: p.yaml}]",
				"a/p.yaml":             "[]",
			},
			[]string{"prod/a/kustomization.yaml:3 did you mean Secret kube-system/join?"},
		},
		"a base cannot reach outside itself": {
			files{
				"kustomization.yaml":   component + "resources: [a]",
				"a/kustomization.yaml": "patches: [{target: {name: coredns}, " + add + "}]",
			},
			[]string{"prod/a/kustomization.yaml:1 matches no object (a directory under resources"},
		},
		"added twice": {
			files{"kustomization.yaml": component + "resources: [a.yaml]", "a.yaml": clusterText},
			[]string{top + ":3 use a patch"},
		},
		"a bad resource": {
			files{"kustomization.yaml": component + "resources: [a.yaml]", "a.yaml": configMap("a") + "kind: Secret"},
			[]string{`prod/a.yaml:4 duplicate key "kind"`},
		},
		"a bad literal": {
			only("secretGenerator: [{name: s, literals: [hunter2]}]"),
			[]string{top + ":3 expected key=value"},
		},
		"a repeated key": {
			only("secretGenerator: [{name: s, literals: [a=hunter2, a=hunter2]}]"),
			[]string{top + ":3 repeats the key"},
		},
		"nothing to merge": {
			only("secretGenerator: [{name: s, behavior: merge, literals: [a=hunter2]}]"),
			[]string{top + ":3 exists to merge into"},
		},
		"a misshapen patch": {
			only("patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: join, namespace: kube-system}, " +
				"stringData: [hunter2]}'}]"),
			[]string{top + ":3 wrong node kind"},
		},
		"a split secret": {
			only("replacements: [{source: {kind: Secret, fieldPath: stringData.key, " +
				"options: {delimiter: x, index: 3}}, targets: [{select: {kind: ConfigMap}}]}]"),
			[]string{top + ":3 out of bounds"},
		},
		"a secret for a number": {
			only("replacements: [{source: {kind: Secret, fieldPath: stringData.key}, " +
				"targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]"),
			[]string{top + ":3 int"},
		},
		"a bad configuration": {
			files{"kustomization.yaml": component + "configurations: [c.yaml]", "c.yaml": "nameReferences: []"},
			[]string{top + ":3 nameReferences"},
		},
		"a crash": {
			files{
				"kustomization.yaml": component + "openapi: {path: s.json}\nresources: [w.yaml]",
				"s.json":             "{",
				"w.yaml":             "{apiVersion: a.b/v1, kind: W, metadata: {name: w}}",
			},
			[]string{top + ":3 crashed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Apply(cluster(t), c.files.dir())
			t.Log(err)
			wantDiagnostics(t, err, c.want...)
		})
	}
}

func TestNothingIsFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("got a request for %s", r.URL)
	}))
	defer server.Close()
	const plugin = "['{apiVersion: builtin, metadata: {name: p}, kind: "
	for field, want := range map[string]string{
		"resources: [URL]":       "is remote",
		"bases: [URL]":           "is remote",
		"components: [URL]":      "is remote",
		"crds: [URL]":            "is remote",
		"configurations: [URL]":  "is remote",
		"generators: [URL]":      "is remote",
		"transformers: [URL]":    "is remote",
		"validators: [URL]":      "never runs",
		"patches: [{path: URL}]": "is remote",
		"patches: [{Path: URL, patch: '{kind: A, metadata: {name: a}}'}]":         "did you mean path?",
		"patchesStrategicMerge: [URL]":                                            "is remote",
		"patchesJson6902: [{path: URL}]":                                          "is remote",
		"replacements: [{path: URL}]":                                             "is remote",
		"openapi: {path: URL}":                                                    "is remote",
		"configMapGenerator: [{name: a, files: [URL]}]":                           "is remote",
		"configMapGenerator: [{name: a, envs: [URL]}]":                            "is remote",
		"secretGenerator: [{name: a, env: URL}]":                                  "is remote",
		"helmCharts: [{name: a, valuesFile: URL}]":                                "never runs helm",
		"transformers: " + plugin + "PatchTransformer, path: URL}']":              "field patches",
		"transformers: " + plugin + "ValueAddTransformer, targetFilePath: URL}']": "field replacements",
		"generators: " + plugin + "SecretGenerator, files: [URL]}']":              "field secretGenerator",
	} {
		for _, url := range []string{server.URL + "/a.yaml", "git::" + server.URL + "/a/b.git//c?ref=v1"} {
			text := component + strings.ReplaceAll(field, "URL", fmt.Sprintf("%q", url))
			overlay := files{"kustomization.yaml": component + "components: [a]", "a/kustomization.yaml": text}
			_, err := Apply(cluster(t), overlay.dir())
			wantDiagnostics(t, err, "prod/a/kustomization.yaml:3 "+want)
		}
	}
}
