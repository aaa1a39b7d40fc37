package object

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

func TestCheck(t *testing.T) {
	const needsNamespace = "needs an explicit metadata.namespace; an add-on can get one from addons[].namespace"
	const (
		meta = ", metadata: {name: a, namespace: b}"
		pod  = "{apiVersion: v1, kind: Pod" + meta + ", spec: "
		crd  = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws}, " +
			"spec: {group: a.b, names: {kind: W}, scope: Namespaced}}\n---\n"
	)
	for text, want := range map[string][]string{
		pod + "{containers: [{name: c, image: 'localhost:5000/a:1', resources: {limits: {cpu: 1}}}]}}": nil,
		"{apiVersion: a.b/v1, kind: W, metadata: {name: a}, anything: 1}":                              nil,
		"{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway" + meta + "}":                        nil,
		pod + "{hostNetwrok: true, priority: 5000000000, nodeSelector: {a: no}}}": {
			"Pod b/a: spec.hostNetwrok: unknown field; did you mean hostNetwork?",
			"Pod b/a: spec.nodeSelector.a: expected text, found a boolean; put it in quotes",
			"Pod b/a: spec.priority: expected a whole number (int32), found a number",
		},
		pod + "{containers: [{name: c, resources: {limits: {memory: 1GB}}}, {name: d, image: 'a b'}]}}": {
			"Pod b/a: spec.containers[0].resources.limits.memory: expected a quantity such as 500m or 2Gi",
			`Pod b/a: image "a b": invalid reference format`,
		},
		pod + "{containers: [{name: c}]}}": {`Pod b/a: spec.containers[0]: container "c" has no image`},
		"{apiVersion: v1, kind: Secret" + meta + ", data: {k: hunter2}}": {
			"Secret b/a: data.k: expected base64, found text",
		},
		"{apiVersion: apps/v1, kind: Deploymnet" + meta + "}": {
			"Deploymnet b/a: Kubernetes has no kind Deploymnet in apps/v1; did you mean Deployment?",
		},
		"{apiVersion: policy/v1beta1, kind: PodDisruptionBudget" + meta + "}": {
			"PodDisruptionBudget b/a: Kubernetes does not serve PodDisruptionBudget in policy/v1beta1; " +
				"use apiVersion policy/v1",
		},
		"{apiVersion: extensions/v1beta1, kind: Ingress" + meta + "}": {
			"Ingress b/a: Kubernetes does not serve Ingress in extensions/v1beta1; use apiVersion networking.k8s.io/v1",
		},
		"{apiVersion: v1, kind: Secret, metadata: {name: a}}":      {"Secret a: " + needsNamespace},
		crd + "{apiVersion: a.b/v1, kind: W, metadata: {name: a}}": {"W a: " + needsNamespace},
		"{apiVersion: v1, kind: Node, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Node" + meta + "}": {
			"Node b/a: defined twice: also at f.yaml:1",
		},
	} {
		var got []string
		for _, f := range Check(mustParse(t, text)) {
			got = append(got, f.Message)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestCheckBlamesTheUsersCopy(t *testing.T) {
	users := mustParse(t, head)[0]
	ours := users
	ours.Origin = diag.Position{}
	for _, objects := range [][]Object{{users, ours}, {ours, users}} {
		if diagnostics := Check(objects); len(diagnostics) != 1 || diagnostics[0].Position != users.Origin {
			t.Errorf("got %v", diagnostics)
		}
	}
}
