package object

import (
	"math/rand/v2"
	"testing"
)

const located = `{apiVersion: v1, kind: Namespace, metadata: {name: first}}
---
apiVersion: a.b/v1
kind: W
metadata:
  name: a
  labels:
    a: b
    a.b/c: d
stringData:
  tls.key: x
spec:
  clusterIP: 10.0.0.1
  template:
    metadata:
      labels: {a: b}
  ports:
    - {name: a, port: 1}
    - name: b
      port: 2
  versions:
    - schema:
        openAPIV3Schema:
          properties:
            spec: {}
`

func TestLocate(t *testing.T) {
	o := mustParse(t, located)[1]
	for field, want := range map[string]int{
		"":                       3,
		"status.phase":           3,
		"metadata.labels":        7,
		"metadata.labels.a":      8,
		"metadata.labels.a.b/c":  9,
		"metadata.labels[a.b/c]": 9,
		"metadata.labels[none]":  7,
		"data[tls.key]":          11,
		"spec.clusterIPs[0]":     13,
		"spec.template.labels":   16,
		"spec.ports[1].port":     20,
		"spec.ports[1].nodePort": 19,
		"spec.ports[7].port":     17,

		`.spec.ports[port=2,protocol="TCP"].port`:               20,
		"spec.validation.openAPIV3Schema.properties[spec].type": 25,
	} {
		if got := o.Locate(field); got.Line != want || got.File != "f.yaml" {
			t.Errorf("%s: got %s, want line %d", field, got, want)
		}
	}
}

func TestLocateStaysInTheObject(t *testing.T) {
	o := mustParse(t, located)[1]
	parts := []string{"spec", "ports", "labels", "validation", "metadata", "a", ".", "[", "]", "1", "-1", "=", `"`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var field string
		for range random.IntN(9) {
			field += parts[random.IntN(len(parts))]
		}
		if got := o.Locate(field); got.Line < 3 || got.Line > 25 {
			t.Fatalf("%q: got %s", field, got)
		}
	}
}
