package overlay

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/types"
)

// applications lists each kind together, so that what an object refers to is in another batch.
var applications = repeat(8, "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: account%[1]d}}\n") +
	repeat(8, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings%[1]d}, data: {a: b}}\n") +
	repeat(8, `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app%[1]d}
spec:
  template:
    spec:
      serviceAccountName: account%[1]d
      containers:
        - {name: c, image: server, envFrom: [{configMapRef: {name: settings%[1]d}}, {secretRef: {name: token}}]}
`) + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: first}}\n"

const binding = `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: rights}
subjects: [{kind: ServiceAccount, name: base-account2, namespace: second}]
`

// outcome returns all that a caller sees of a build, and into how many batches its sources fall.
func outcome(t *testing.T, f files, batchSize int) (lines []string, batches int) {
	t.Helper()
	p := newPlan(f.dir(), nil)
	p.batchSize = batchSize
	if err := p.readRoot(".", types.KustomizationKind); err != nil {
		t.Fatal(err)
	}
	numbers := make([]int, len(p.sources))
	for n := range numbers {
		numbers[n] = n
	}
	batches = len(p.divide(numbers, p.files))
	objects, err := p.build()
	if err != nil {
		return []string{err.Error()}, batches
	}
	return append(origins(objects), yamlOf(t, objects...)), batches
}

func TestBatchesGiveWhatOneBuildGives(t *testing.T) {
	const renaming = "patches: [{target: {name: .*account1}, patch: '[{op: add, path: /metadata/name, value: x}]'}]"
	for name, c := range map[string]struct {
		top, more, want string
		isIndivisible   bool
	}{
		"references": {top: "namePrefix: top-", more: binding, want: "name: top-base-account2\n  namespace"},
		"generators": {
			top:  "configMapGenerator: [{name: settings1, behavior: merge, literals: [c=d]}, {name: new}]",
			more: binding, want: "c: d",
		},
		"changes": {top: `replicas: [{name: base-app1, count: 7}]
images: [{name: server, newTag: v2}]
patches:
  - patch: '{apiVersion: v1, kind: Namespace, metadata: {name: second, labels: {a: b}}}'
  - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: base-settings3, namespace: second}, $patch: delete}'
  - {target: {kind: Deployment}, patch: '[{op: add, path: /spec/paused, value: true}]'}
`, want: "replicas: 7"},
		"a replacement": {top: `replacements:
  - source: {name: base-app7, fieldPath: spec.template.spec.serviceAccountName}
    targets: [{select: {name: base-app0}, fieldPaths: [spec.template.spec.serviceAccountName]}]
`, want: "serviceAccountName: base-account7"},
		"all annotations": {top: `replacements:
  - source: {name: base-account0, fieldPath: metadata.annotations}
    targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.metadata.annotations], options: {create: true}}]
`, want: "name: base-app7", isIndivisible: true},
		"all metadata": {top: `replacements:
  - source: {name: base-account0, fieldPath: metadata}
    targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.metadata], options: {create: true}}]
`, want: "name: base-app7", isIndivisible: true},
		"annotations replaced": {top: `replacements:
  - source: {name: base-settings0, fieldPath: data}
    targets: [{select: {kind: Deployment}, fieldPaths: [metadata.annotations], options: {create: true}}]
`, want: "name: base-app7"},
		"a miss": {top: "images: [{name: sever, newTag: v2}]", want: "no container has the image"},
		"a duplicate": {
			more: "{apiVersion: v1, kind: ConfigMap, metadata: {name: base-settings0, namespace: second}}",
			want: "already registered",
		},
		"a rename": {top: renaming, want: "serviceAccountName: x", isIndivisible: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := files{
				"kustomization.yaml": "resources: [base, more.yaml]\n" + c.top,
				"more.yaml":          c.more,
				"base/apps.yaml":     applications,
				"base/kustomization.yaml": "resources: [apps.yaml]\nnamePrefix: base-\nnamespace: second\n" +
					"secretGenerator: [{name: token, literals: [a=b]}]",
			}
			want, _ := outcome(t, f, defaultBatchSize)
			if !slices.ContainsFunc(want, func(line string) bool { return strings.Contains(line, c.want) }) {
				t.Errorf("one build lacks %q: %s", c.want, want)
			}
			got, batches := outcome(t, f, 2)
			if (batches == 0) != c.isIndivisible {
				t.Errorf("got %d batches", batches)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPrefixesThatCollideInNoBatch(t *testing.T) {
	f := files{
		"kustomization.yaml":   "resources: [a, others.yaml, b]",
		"a/kustomization.yaml": "resources: [o.yaml]\nnamePrefix: left",
		"a/o.yaml":             configMap("7-right"),
		"others.yaml":          repeat(8, "---\n"+strings.ReplaceAll(configMap("otherN"), "N", "%[1]d")),
		"b/kustomization.yaml": "resources: [o.yaml]\nnameSuffix: right",
		"b/o.yaml":             configMap("left7-"),
	}
	if got, batches := outcome(t, f, 2); batches == 0 || !strings.Contains(got[0], "already registered") {
		t.Errorf("got %d batches, and %s", batches, got)
	}
}

func TestTooManyObjects(t *testing.T) {
	const list = "{apiVersion: v1, kind: ConfigMapList, items: ["
	_, err := Load(files{
		"kustomization.yaml": "resources:\n- a.yaml\n- b.yaml\n- c.yaml",
		"a.yaml":             configMap("a"),
		"b.yaml":             list + repeat(maxObjects, "{metadata: {name: b%[1]d}},") + "]}",
		"c.yaml":             configMap("c"),
	}.dir())
	wantDiagnostics(t, err, "prod/kustomization.yaml:3 has 5001 objects, past the limit of 5000")
}

// This one is for the race detector.
func TestBuildsRunSideBySide(t *testing.T) {
	const resources = "resources: [a.yaml]\n"
	var builds sync.WaitGroup
	for _, kustomization := range []string{
		resources + "namespace: a",
		resources + "patches: [{target: {name: a}, patch: '{kind: W, metadata: {name: a}, spec: {a: b}}'}]",
		resources + "patches: [{target: {name: a}, patch: '[{op: copy, from: /kind, path: /copy}]'}]",
		resources + "openapi: {path: schema.json}",
		resources + "namePrefix: a-",
	} {
		builds.Go(func() {
			objects, err := Load(files{
				"kustomization.yaml": kustomization,
				"a.yaml":             "{apiVersion: example.com/v1, kind: W, metadata: {name: a}}",
				"schema.json":        `{"definitions": {}}`,
			}.dir())
			if err != nil || len(objects) != 1 {
				t.Errorf("%s: got %d objects, %v", kustomization, len(objects), err)
			}
		})
	}
	builds.Wait()
}
