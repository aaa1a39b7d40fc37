package overlay

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// component takes two lines, so what follows it starts on line 3.
const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"

const clusterText = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-apiserver, namespace: kube-system, labels: {tier: control-plane}}
spec:
  template:
    spec:
      containers:
        - {name: kube-apiserver, image: "registry.k8s.io/kube-apiserver:v1.34.3", command: [kube-apiserver, --v=2]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system, annotations: {}}
spec:
  replicas: 2
  template:
    spec:
      containers:
        - {name: coredns, image: "registry.k8s.io/coredns/coredns:v1.12.1"}
      volumes:
        - {name: config, configMap: {name: coredns}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data: {Corefile: ".:53 {}\n"}
---
apiVersion: v1
kind: Secret
metadata: {name: join, namespace: kube-system}
stringData: {key: hunter2}
`

type files map[string]string

func (f files) dir() *Dir {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return NewDir("prod", fsys)
}

func only(kustomization string) files { return files{"kustomization.yaml": component + kustomization} }

func configMap(name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: apps}\n", name)
}

func cluster(tb testing.TB) []object.Object {
	tb.Helper()
	objects, err := object.Parse("base.yaml", []byte(clusterText))
	if err != nil {
		tb.Fatal(err)
	}
	return objects
}

func mustApply(t *testing.T, f files) []object.Object {
	t.Helper()
	objects, err := Apply(cluster(t), f.dir())
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// origins lists each object as "ID @ Origin".
func origins(objects []object.Object) []string {
	var lines []string
	for _, o := range objects {
		lines = append(lines, fmt.Sprintf("%s @ %s", o.ID(), o.Origin))
	}
	return lines
}

func yamlOf(t *testing.T, objects ...object.Object) string {
	t.Helper()
	var b strings.Builder
	for _, o := range objects {
		text, err := o.YAML()
		if err != nil {
			t.Fatal(err)
		}
		b.Write(text)
	}
	return b.String()
}

// wantDiagnostics takes, for each diagnostic, "file:line " and then a part of its message.
func wantDiagnostics(t *testing.T, err error, want ...string) {
	t.Helper()
	diagnostics, ok := diag.As(err)
	if !ok || len(diagnostics) != len(want) {
		t.Fatalf("want %d diagnostics, got: %v", len(want), err)
	}
	for i, f := range diagnostics {
		place, part, _ := strings.Cut(want[i], " ")
		at := diag.Position{File: f.File, Line: f.Line}
		if at.String() != place || !strings.Contains(f.Message, part) {
			t.Errorf("want %s\ngot  %s", want[i], f)
		}
	}
	for _, leak := range []string{"hunter2", "/files/", "/k0", "render-", "accumulat"} {
		if strings.Contains(err.Error(), leak) {
			t.Errorf("%q shows in: %v", leak, err)
		}
	}
}
