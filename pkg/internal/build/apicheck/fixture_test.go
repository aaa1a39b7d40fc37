package apicheck

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// sample is some objects, and a part of the one message that they get. With none, a real API server takes them.
type sample struct{ objects, want string }

func server(minor int, flags ...string) Server {
	return Server{Minor: minor, ServiceCIDR: []netip.Prefix{netip.MustParsePrefix("10.3.0.0/16")}, CommandLine: flags}
}

func parse(t testing.TB, text string) []object.Object {
	t.Helper()
	objects, err := object.Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return objects
}

func checkAll(objects []object.Object, s Server) diag.Diagnostics {
	return append(object.Check(objects), Check(objects, s)...).Sorted()
}

func (s sample) compare(t *testing.T, got diag.Diagnostics) {
	t.Helper()
	isRight := s.want == "" && len(got) == 0 || s.want != "" && len(got) == 1 && strings.Contains(got.Error(), s.want)
	if !isRight {
		t.Errorf("%s\nwant %q, got %v", s.objects, s.want, got)
	}
}

func run(t *testing.T, samples []sample) {
	t.Helper()
	for _, s := range samples {
		s.compare(t, checkAll(parse(t, s.objects), server(34)))
	}
}

func documents(texts ...string) string { return strings.Join(texts, "\n---\n") }

// manifest takes more fields for the metadata, and the fields beside it.
func manifest(apiVersion, kind, metadata, fields string) string {
	if !strings.HasPrefix(metadata, "name:") {
		metadata = "name: a, " + metadata
	}
	if !strings.Contains(metadata, "namespace:") {
		metadata = "namespace: default, " + metadata
	}
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {" + metadata + "}, " + fields + "}"
}

func template(container, pod string) string {
	return "template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: a, " + container + "}], " +
		pod + "}}"
}

const ownSelector = "selector: {matchLabels: {app: a}}, "

// deployment takes more fields for its container and its pod.
func deployment(container, pod string) string {
	return manifest("apps/v1", "Deployment", "", "spec: {"+ownSelector+template(container, pod)+"}")
}

func service(name, spec string) string {
	return manifest("v1", "Service", "name: "+name, "spec: {"+spec+"}")
}

func crd(versions string) string {
	return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.example.com}, " +
		"spec: {group: example.com, scope: Namespaced, names: {kind: W, plural: ws}, versions: [" + versions + "]}}"
}

// crdOf defines the kind W, with a schema for its spec.
func crdOf(spec string) string {
	return crd("{name: v1, served: true, storage: true, " +
		"schema: {openAPIV3Schema: {type: object, properties: {spec: " + spec + "}}}}")
}

func widget(spec string) string { return manifest("example.com/v1", "W", "", "spec: "+spec) }
