package overlay

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

const production = `patches:
  - target: {name: kube-apiserver, kind: DaemonSet}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: 750m, memory: 1536Mi}}
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: coredns, namespace: kube-system}
      spec: {replicas: 4}
`

const (
	apiServer = "DaemonSet kube-system/kube-apiserver @ "
	dns       = "Deployment kube-system/coredns @ "
	corefile  = "ConfigMap kube-system/coredns @ "
	join      = "Secret kube-system/join @ "
	top       = "prod/kustomization.yaml"
)

func TestApply(t *testing.T) {
	for name, c := range map[string]struct {
		files    files
		origins  []string
		contains []string
	}{
		"both kinds of patch": {
			only(production),
			[]string{apiServer + top + ":4", dns + top + ":9", corefile + "base.yaml:22", join + "base.yaml:27"},
			[]string{"memory: 1536Mi", "replicas: 4"},
		},
		"nothing to do": {
			only(""),
			[]string{apiServer + "base.yaml:1", dns + "base.yaml:10", corefile + "base.yaml:22", join + "base.yaml:27"},
			[]string{"annotations: {}"},
		},
		"a patch that changes nothing": {
			only("patches: [{target: {kind: Deployment}, patch: '[{op: replace, path: /spec/replicas, value: 2}]'}]"),
			[]string{apiServer + "base.yaml:1", dns + "base.yaml:10", corefile + "base.yaml:22", join + "base.yaml:27"},
			[]string{"annotations: {}"},
		},
		"images and replicas": {
			only("images: [{name: registry.k8s.io/kube-apiserver, newName: example.com/api, newTag: '1.40'}]\n" +
				"replicas: [{name: coredns, count: 5}]"),
			[]string{apiServer + top + ":3", dns + top + ":4", corefile + "base.yaml:22", join + "base.yaml:27"},
			[]string{"image: example.com/api:1.40", "replicas: 5"},
		},
		"an image changed twice": {
			only("images:\n- {name: registry.k8s.io/kube-apiserver, newName: a}\n- {name: a, newName: b}"),
			[]string{apiServer + top, dns + "base.yaml:10", corefile + "base.yaml:22", join + "base.yaml:27"},
			[]string{"image: b:v1.34.3"},
		},
		"patched and then deleted": {
			only(`patches:
- {target: {kind: Secret}, patch: '[{op: add, path: /type, value: Opaque}]'}
- {target: {kind: Secret}, patch: '{$patch: delete, kind: Secret, metadata: {name: any}}'}
- patch: '{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system}}'`),
			[]string{apiServer + "base.yaml:1", dns + "base.yaml:10"},
			nil,
		},
		"a rename reaches what refers to it": {
			only(`patches:
- {target: {kind: ConfigMap}, patch: '[{op: replace, path: /metadata/name, value: zones}]'}`),
			[]string{
				apiServer + "base.yaml:1", dns + top,
				"ConfigMap kube-system/zones @ " + top + ":4", join + "base.yaml:27",
			},
			[]string{"configMap:\n          name: zones"},
		},
		"all annotations replaced": {
			only(`patches:
- {target: {labelSelector: tier=control-plane}, patch: '[{op: add, path: /metadata/annotations, value: {a: b}}]'}
- patch: '{apiVersion: v1, kind: Secret, type: Opaque,
    metadata: {name: join, namespace: kube-system, annotations: null}}'`),
			[]string{apiServer + top + ":4", dns + "base.yaml:10", corefile + "base.yaml:22", join + top + ":5"},
			[]string{"annotations:\n    a: b\n"},
		},
		"a nested component patches what the overlay adds": {
			files{
				"kustomization.yaml":      component + "resources: [more.yaml]\ncomponents: [tune]",
				"more.yaml":               configMap("a") + "---\n" + configMap("b"),
				"tune/kustomization.yaml": component + "patches: [{path: ../b.yaml}]",
				"b.yaml":                  "# tuned\n" + configMap("b") + "data: {9000: 'no'}",
			},
			[]string{
				apiServer + "base.yaml:1", dns + "base.yaml:10", corefile + "base.yaml:22", join + "base.yaml:27",
				"ConfigMap apps/a @ prod/more.yaml:1", "ConfigMap apps/b @ prod/b.yaml:2",
			},
			[]string{`"9000": "no"`},
		},
		"generators": {
			files{
				"kustomization.yaml": component + `configMapGenerator:
- {name: coredns, namespace: kube-system, behavior: merge, files: [zones/a.db, b=zones/a.db], envs: [vars.env]}
secretGenerator:
- {name: s, namespace: apps, literals: [k=v], options: {disableNameSuffixHash: true}}`,
				"zones/a.db": "zone\n",
				"vars.env":   "\ufeffMODE=010\r\n",
			},
			[]string{
				apiServer + "base.yaml:1", dns + "base.yaml:10", corefile + top + ":4", join + "base.yaml:27",
				"Secret apps/s @ " + top + ":6",
			},
			[]string{"Corefile: |", "a.db: |\n    zone", "b: |\n    zone", `MODE: "010"`, "k: dg=="},
		},
		"replacements and a built-in transformer": {
			files{
				"kustomization.yaml": component + "replacements: [{path: r.yaml}]\ntransformers: [t.yaml]",
				"r.yaml": "- source: {kind: Secret}\n" +
					"  targets: [{select: {kind: ConfigMap}, fieldPaths: [data.from], options: {create: true}}]",
				"t.yaml": "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: t}, labels: {a: b}, " +
					"fieldSpecs: [{kind: Secret, path: metadata/labels, create: true}]}",
			},
			[]string{apiServer + "base.yaml:1", dns + "base.yaml:10", corefile + top, join + top},
			[]string{"from: join", "labels:\n    a: b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := mustApply(t, c.files)
			if diff := cmp.Diff(c.origins, origins(got)); diff != "" {
				t.Error(diff)
			}
			text := yamlOf(t, got...)
			for _, part := range c.contains {
				if !strings.Contains(text, part) {
					t.Errorf("no %q in:\n%s", part, text)
				}
			}
			for _, mark := range []string{"render", "$patch", "internal."} {
				if strings.Contains(text, mark) {
					t.Errorf("the mark %q was left in:\n%s", mark, text)
				}
			}
		})
	}
}

func TestDeprecatedFieldsWorkInSilence(t *testing.T) {
	output, err := os.Create(t.TempDir() + "/output")
	if err != nil {
		t.Fatal(err)
	}
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = output, output
	defer func() { os.Stdout, os.Stderr = stdout, stderr }()
	text := yamlOf(t, mustApply(t, files{
		"kustomization.yaml": component + `bases: [base]
commonLabels: {team: core}
imageTags: [{name: registry.k8s.io/coredns/coredns, newTag: v2}]
patchesStrategicMerge: [p.yaml]
patchesJson6902: [{target: {kind: DaemonSet}, patch: '[{op: add, path: /spec/minReadySeconds, value: 7}]'}]
sortOptions: {order: fifo}`,
		"base/kustomization.yaml": "resources: [a.yaml]",
		"base/a.yaml":             configMap("a"),
		"p.yaml":                  configMap("a") + "data: {k: v}",
	})...)
	for _, part := range []string{"matchLabels:\n      team: core", "coredns:v2", "k: v", "minReadySeconds: 7"} {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
	if printed, err := os.ReadFile(output.Name()); err != nil || len(printed) > 0 {
		t.Errorf("printed %q, %v", printed, err)
	}
}

func TestValuesSurvive(t *testing.T) {
	pieces := []string{
		"no", "y", "010", "0o17", "1e3", "1.40", "1_0", "12:30", "2024-01-01", "$(X)", "null", "~", "<<", "=", "---",
		"é", "日本", "😀",
		"\n", "\n", " ", "\t", "\r", "\u0085", "\u2028", "\u00a0", "\ufeff", "\x7f", "\x00",
		"#", ": ", "- ", "'", `"`, `\`, "|", "{", "a",
		strings.Repeat("long ", 20), escapedText + "61",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		values := []any{int64(1<<53 + 1), int64(-1 << 63), random.Int64(), int64(1_000_000), 1.5, true}
		for range 60 {
			var text string
			for range random.IntN(5) {
				text += pieces[random.IntN(len(pieces))]
			}
			values = append(values, text)
		}
		widget := func(field string) object.Object {
			o, err := object.From(&unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"},
				field: values,
			}})
			if err != nil {
				t.Fatal(err)
			}
			return o
		}
		got, err := Apply([]object.Object{widget("given")}, files{
			"kustomization.yaml": component + "patches:\n- path: merge.yaml\n" +
				"- {target: {name: w}, patch: '[{op: copy, from: /given, path: /copied}]'}",
			"merge.yaml": yamlOf(t, widget("merged")),
		}.dir())
		if err != nil {
			t.Fatal(err)
		}
		for _, field := range []string{"given", "merged", "copied"} {
			if diff := cmp.Diff(values, got[0].Unstructured().Object[field]); diff != "" {
				t.Fatalf("%s: %s", field, diff)
			}
		}
	}
}

func TestCustomSchemaStaysInItsOverlay(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, parts: [{id: %s}]}"
	given, err := object.Parse("w.yaml", fmt.Appendf(nil, widget, "a"))
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for i := range 4 {
		f := files{"kustomization.yaml": component + "patches: [{path: p.yaml}]\n", "p.yaml": fmt.Sprintf(widget, "b")}
		want := 1 // without a schema a list is replaced
		if i%2 == 0 {
			want = 2
			f["kustomization.yaml"] += "openapi: {path: schema.json}"
			f["schema.json"] = `{"definitions": {"Widget": {
				"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
				"properties": {"parts": {
					"type": "array", "items": {"type": "object"},
					"x-kubernetes-patch-merge-key": "id", "x-kubernetes-patch-strategy": "merge"}}}}}`
		}
		group.Go(func() {
			got, err := Apply(given, f.dir())
			if err != nil {
				t.Error(err)
			} else if parts := got[0].Unstructured().Object["parts"]; reflect.ValueOf(parts).Len() != want {
				t.Errorf("overlay %d: got %v, want %d parts", i, parts, want)
			}
		})
	}
	group.Wait()
}

func builtInCase(tb testing.TB) ([]object.Object, files) {
	tb.Helper()
	objects := cluster(tb)
	for i := len(objects); i < 35; i++ {
		more, err := object.Parse("more.yaml", []byte(configMap(fmt.Sprint("c", i))))
		if err != nil {
			tb.Fatal(err)
		}
		objects = append(objects, more...)
	}
	return objects, only(`patches:
- target: {kind: DaemonSet, name: kube-apiserver}
  patch: '[{op: add, path: /spec/template/spec/containers/0/command/-, value: --x}]'
- target: {kind: Deployment, name: coredns}
  patch: '[{op: replace, path: /spec/replicas, value: 1}]'`)
}

// The built-in overlays are JSON patches, and loading kustomize's schema would nearly double the time of a render.
func TestJSONPatchesLeaveTheSchemaUnloaded(t *testing.T) {
	objects, f := builtInCase(t)
	openapi.ResetOpenAPI()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := Apply(objects, f.dir()); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	// Memory, unlike time, does not depend on how busy the machine is.
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 {
		t.Errorf("allocated %d MiB, as loading the schema would", used>>20)
	}
}

func BenchmarkApplyJSONPatches(b *testing.B) {
	objects, f := builtInCase(b)
	for b.Loop() {
		if _, err := Apply(objects, f.dir()); err != nil {
			b.Fatal(err)
		}
	}
}
