package object

import "testing"

func TestIsPartial(t *testing.T) {
	const deployment, service = "apiVersion: apps/v1, kind: Deployment", "apiVersion: v1, kind: Service"
	for text, want := range map[string]bool{
		deployment + ", spec: {replicas: 3}":                                           true,
		deployment + ", spec: {selector: {}}":                                          false,
		deployment + ", spec: {template: {spec: {containers: [{name: a, image: a}]}}}": true,
		service:                              true,
		service + ", spec: {type: NodePort}": true,
		service + ", spec: {ports: [{port: 80}]}":                             false,
		"apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition": true,
		"apiVersion: v1, kind: ConfigMap":                                     false,
	} {
		objects := mustParse(t, "{metadata: {name: a.b.c, namespace: a}, "+text+"}")
		if got := objects[0].IsPartial(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
