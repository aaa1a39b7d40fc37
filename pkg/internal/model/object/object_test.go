package object

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestFromUndoesDecode(t *testing.T) {
	const policy = "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}"
	for _, test := range []struct {
		typed runtime.Object
		text  string
	}{
		{&appsv1.DaemonSet{}, `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {
		  revisionHistoryLimit: 0,
		  template: {spec: {
		    containers: [{name: a, securityContext: {privileged: false}}, {name: b, resources: {limits: {cpu: 500m}}}],
		    volumes: [{name: v, emptyDir: {}}]}}}}`},
		{&networkingv1.NetworkPolicy{}, "{" + policy + ", spec: {podSelector: {}, ingress: [{}]}}"},
		{&networkingv1.NetworkPolicy{}, "{" + policy + ", spec: {podSelector: {}}}"},
		{&corev1.Namespace{}, "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"},
		{&corev1.Service{}, "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 53}]}}"},
	} {
		want := mustParse(t, test.text)[0]
		if err := want.Decode(test.typed); err != nil {
			t.Fatal(err)
		}
		got, err := From(test.typed)
		if diff := cmp.Diff(want.content, got.content); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	if _, err := From(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}}); err == nil {
		t.Error("took an object without TypeMeta")
	}
}

func TestDecodeIsStrict(t *testing.T) {
	err := mustParse(t, head+"Data: {}")[0].Decode(&corev1.ConfigMap{})
	const want = "f.yaml:4: error: ConfigMap b/a: Data: unknown field; did you mean data?"
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestImages(t *testing.T) {
	objects := mustParse(t, `apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
spec:
  image: not-in-a-pod
  pools:
    - containers: [{image: b}, {image: a}, {name: none}]
      initContainers: [{image: a}]
      ephemeralContainers: [{image: c}]
      volumes: [{image: {reference: d}}, {rbd: {image: disk}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: a}
default: {containers: [{image: a}]}`)
	mapped := objects[0].MapImages(func(image string) string { return "m/" + image })
	got := [][]string{objects[0].Images(), mapped.Images(), objects[1].Images()}
	want := [][]string{{"a", "b", "c", "d"}, {"m/a", "m/b", "m/c", "m/d"}, nil}
	if diff := cmp.Diff(want, got); diff != "" || mapped.Origin.Line != 1 {
		t.Error(diff, mapped.Origin)
	}
}

func TestRedacted(t *testing.T) {
	secret := mustParse(t, "{apiVersion: v1, kind: Secret, "+
		"metadata: {name: a, annotations: {"+lastApplied+": x, b: c}}, data: {k: x}, stringData: [x]}")[0]
	got, err := secret.Redacted().YAML()
	want := `apiVersion: v1
data:
  k: <secret>
kind: Secret
metadata:
  annotations:
    b: c
    ` + lastApplied + `: <secret>
  name: a
stringData: <secret>
`
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Error(err, diff)
	}
	custom := mustParse(t, "{apiVersion: a.b/v1, kind: Secret, metadata: {name: a}, data: {k: x}}")[0].Redacted()
	if TextAt(secret.content, "data", "k") != "x" || TextAt(custom.content, "data", "k") != "x" {
		t.Error("redacted the original, or a custom kind")
	}
}

func TestFileNames(t *testing.T) {
	long := strings.Repeat("x", 250)
	objects := mustParse(t, head+`---
kind: RoleList
apiVersion: rbac.authorization.k8s.io/v1
items:
- metadata: {name: "system:Node/../é"}
- metadata: {name: "a:b"}
- metadata: {name: "a-b"}
- metadata: {name: `+long+`1}
- metadata: {name: `+long+`2}`)
	got := FileNames(objects)
	if diff := cmp.Diff([]string{"b_configmap_a.yaml", "role_system-node-..--.yaml"}, got[:2]); diff != "" {
		t.Error(diff)
	}
	distinct := got[2] != got[3] && got[4] != got[5]
	wellFormed := strings.HasPrefix(got[2], "role_a-b__") && len(got[4]) <= 200
	if !distinct || !wellFormed {
		t.Errorf("got %q", got[2:])
	}
	slices.Reverse(objects)
	slices.Reverse(got)
	if diff := cmp.Diff(got, FileNames(objects)); diff != "" {
		t.Errorf("the order matters: %s", diff)
	}
}
