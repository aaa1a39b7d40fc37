package overlay

import (
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

const locatedBase = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    example.com/tier: front
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: web
          image: web:1
          env:
            - {name: A, value: a}
            - {name: B, value: b}
`

const locatedPatch = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: web
          env:
            - {name: C, value: c}
`

const locatedKustomization = `resources: [web.yaml]
labels: [{pairs: {team: a}}]
images: [{name: web, newTag: "2"}]
patches:
  - path: patch.yaml
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/replicas, value: 2}
      - op: add
        path: /spec/template/spec/containers/-
        value:
          name: side
          image: side:1
      - {op: add, path: /spec/template/spec/containers/-, value: {name: last, image: last:1}}
`

func TestLocateInKustomization(t *testing.T) {
	dir := files{"web.yaml": locatedBase, "patch.yaml": locatedPatch, "kustomization.yaml": locatedKustomization}.dir()
	objects, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	const containers = "spec.template.spec.containers"
	for field, want := range map[string]string{
		"metadata.labels":                   "web.yaml:5",
		"metadata.labels[example.com/tier]": "web.yaml:6",
		"spec.template.spec.restartPolicy":  "web.yaml:10",
		containers + "[0].env[2].value":     "web.yaml:16",
		containers + "[0].env[0].value":     "patch.yaml:10",
		containers + "[0].image":            "kustomization.yaml:3",
		"spec.replicas":                     "kustomization.yaml:8",
		containers + "[1].ports":            "kustomization.yaml:11",
		containers + "[1].image":            "kustomization.yaml:13",
		containers + "[2].image":            "kustomization.yaml:14",
	} {
		if got := objects[0].Locate(field).String(); got != dir.show(want) {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}

func TestLocateBlamesTheOverlayThatSetTheField(t *testing.T) {
	objects, err := object.Parse("", []byte(locatedBase))
	if err != nil {
		t.Fatal(err)
	}
	const head = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
	for _, f := range []files{
		{"kustomization.yaml": head + "patches: [{path: patch.yaml}]", "patch.yaml": locatedPatch},
		{"kustomization.yaml": head + "replicas: [{name: web, count: 3}]"},
	} {
		objects, err = Apply(objects, f.dir())
		if err != nil {
			t.Fatal(err)
		}
	}
	for field, want := range map[string]string{
		"spec.template.spec.containers[0].env[0]": "patch.yaml:10",
		"spec.replicas": "kustomization.yaml:3",
	} {
		if got := objects[0].Locate(field).String(); got != (files{}).dir().show(want) {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}
