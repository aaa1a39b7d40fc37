package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	settings     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: kube-system}, data: {%s}}"
	settingsPath = kube.SystemConfigMaps + "/settings"
	widget       = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {%s}}"
	// widgets takes the one version that it serves.
	widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - name: %s
      served: true
      schema:
        openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}
`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func parse(t *testing.T, format string, args ...any) object.Object {
	t.Helper()
	objects, err := object.Parse("addon.yaml", fmt.Appendf(nil, format, args...))
	check(t, err)
	return objects[0]
}

func isFinal(err error) bool {
	_, final := diag.As(err)
	return final
}

func anyRequest(kubetest.Request) bool { return true }

func TestApplyReplacesItsOwnFieldsAndLeavesMergedOnes(t *testing.T) {
	server := kubetest.New(t)
	client := server.Client()
	check(t, client.Apply(t.Context(), parse(t, settings, "dropped: a, edited: a")))
	check(t, client.SetData(t.Context(), "settings", map[string]string{"merged": "a"}))
	check(t, client.Apply(t.Context(), parse(t, settings, "edited: b")))
	got := kubetest.Read[corev1.ConfigMap](server, settingsPath)
	wantEqual(t, "the data", got.Data, map[string]string{"edited": "b", "merged": "a"})

	var requests []string
	for _, r := range server.Requests() {
		requests = append(requests, string(r.Verb)+" "+r.Query.Encode())
	}
	const apply = "apply fieldManager=render&fieldValidation=Strict&force=true"
	wantEqual(t, "the requests", requests, []string{"get ", apply, "patch fieldManager=render-status", apply})
}

func TestApplyMarksAnObjectWhateverItsAnnotations(t *testing.T) {
	for annotations, want := range map[string]map[string]string{
		"null":   {"renderer/applied": "true"},
		"{a: b}": {"renderer/applied": "true", "a": "b"},
	} {
		server := kubetest.New(t)
		o := parse(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: %s}}", annotations)
		check(t, server.Client().Apply(t.Context(), o))
		got := kubetest.Read[corev1.Namespace](server, "/api/v1/namespaces/shop")
		wantEqual(t, "the annotations", got.Annotations, want)
	}
}

func TestOnlyARefusalOfTheObjectIsFinal(t *testing.T) {
	server := kubetest.New(t)
	client := server.Client()
	for code, final := range map[int]bool{400: true, 422: true, 403: false, 409: false, 429: false, 500: false} {
		server.Fail(1, kubetest.Failure{Code: code}, kubetest.Request.Writes)
		err := client.Apply(t.Context(), parse(t, settings, ""))
		if err == nil || isFinal(err) != final {
			t.Errorf("after a %d: got %v, want final to be %t", code, err, final)
		}
	}

	err := client.Apply(t.Context(), parse(t, widget, "size: 1"))
	if isFinal(err) || !strings.Contains(fmt.Sprint(err), "does not serve Widget in example.com/v1") {
		t.Errorf("before its CRD: got %v", err)
	}
	server.SetYAML(fmt.Sprintf(widgets, "v1"))
	check(t, client.Apply(t.Context(), parse(t, widget, "size: 1")))
	err = client.Apply(t.Context(), parse(t, widget, "weight: 1"))
	if !isFinal(err) || !strings.Contains(err.Error(), "addon.yaml:1") {
		t.Errorf("with an unknown field: got %v, want a refusal at the object's line", err)
	}
	if err := client.Apply(t.Context(), parse(t, "{apiVersion: v1, kind: Pod, metadata: {name: a}}")); !isFinal(err) {
		t.Errorf("with no namespace: got %v, want a refusal", err)
	}
}

func TestAnErrorAboutASecretDoesNotQuoteIt(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: %s}, type: %s}"
	server := kubetest.New(t)
	client := server.Client()
	check(t, client.Apply(t.Context(), parse(t, secret, "default", "Opaque")))
	err := client.Apply(t.Context(), parse(t, secret, "default", "private"))
	if !isFinal(err) || strings.Contains(err.Error(), "private") {
		t.Errorf("a refusal: got %v", err)
	}
	server.Fail(1, kubetest.Failure{Code: 403}, anyRequest)
	err = client.Apply(t.Context(), parse(t, secret, "default", "Opaque"))
	wantEqual(t, "a 403", fmt.Sprint(err), "Forbidden (the rest may quote a value, and is not shown)")
	if err := client.Apply(t.Context(), parse(t, secret, "missing", "Opaque")); !apierrors.IsNotFound(err) {
		t.Errorf("a missing namespace: got %v, want it named", err)
	}
}

func TestDryRun(t *testing.T) {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: %s},
  spec: {replicas: %d}}`
	server := kubetest.New(t)
	server.RunControllers(true)
	client := server.Client()
	check(t, client.Apply(t.Context(), parse(t, deployment, "default", 1)))
	server.ClearRequests()
	for name, test := range map[string]struct {
		object object.Object
		want   change.Action
	}{
		"the same, with a status": {parse(t, deployment, "default", 1), kube.Unchanged},
		"an edit":                 {parse(t, deployment, "default", 2), change.Update},
		"a new object":            {parse(t, deployment, "kube-system", 1), change.Create},
		"in a namespace to come":  {parse(t, deployment, "shop", 1), change.Create},
		"of a kind to come":       {parse(t, widget, ""), change.Create},
	} {
		got, err := client.DryRun(t.Context(), test.object)
		check(t, err)
		wantEqual(t, name, got.Action, test.want)
	}
	for _, r := range server.Requests() {
		if r.Writes() {
			t.Errorf("a dry run sent %s", r)
		}
	}
	server.SetYAML(fmt.Sprintf(widgets, "v1"))
	if _, err := client.DryRun(t.Context(), parse(t, widget, "weight: 1")); !isFinal(err) {
		t.Errorf("an unknown field: got %v, want a refusal", err)
	}
}

func TestServes(t *testing.T) {
	server := kubetest.New(t)
	client := server.Client()
	kind := parse(t, widget, "").GroupVersionKind()
	for _, version := range []string{"v2", "v1"} {
		server.SetYAML(fmt.Sprintf(widgets, version))
		served, err := client.Serves(t.Context(), kind)
		check(t, err)
		wantEqual(t, "v1 is served while the CRD has "+version, served, version == "v1")
	}
	server.Fail(1, kubetest.Failure{Code: 503}, anyRequest)
	if _, err := server.Client().Serves(t.Context(), kind); err == nil {
		t.Error("a 503 was taken for an answer")
	}
}

func TestDeleteOwn(t *testing.T) {
	const path = "/apis/example.com/v1/widgets/w"
	o := parse(t, widget, "size: 1")
	base := kubetest.New(t)
	base.SetYAML(fmt.Sprintf(widgets, "v1"))
	check(t, base.Client().Apply(t.Context(), o))
	failing := func(path string) func(*kubetest.Server) {
		return func(s *kubetest.Server) {
			s.Fail(1, kubetest.Failure{Code: 503}, func(r kubetest.Request) bool { return r.Path == path })
		}
	}
	type result struct{ Foreign, Failed, Remains bool }
	for _, test := range []struct {
		name    string
		arrange func(*kubetest.Server)
		want    result
	}{
		{"ours", func(*kubetest.Server) {}, result{}},
		{"gone", func(s *kubetest.Server) { s.Remove(path) }, result{}},
		{"gone with its CRD", func(s *kubetest.Server) {
			s.Remove("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com")
		}, result{}},
		{"served in another version", func(s *kubetest.Server) { s.SetYAML(fmt.Sprintf(widgets, "v2")) }, result{}},
		{"someone else's", func(s *kubetest.Server) {
			s.SetYAML(fmt.Sprintf(widget, ""))
		}, result{Foreign: true, Remains: true}},
		{"discovery fails", failing("/apis/example.com/v1"), result{Failed: true, Remains: true}},
		{"the read fails", failing(path), result{Failed: true, Remains: true}},
	} {
		server := base.Clone(t)
		test.arrange(server)
		foreign, err := server.Client().DeleteOwn(t.Context(), o.GroupVersionKind(), o.ID())
		remains := server.Has(path) || server.Has("/apis/example.com/v2/widgets/w")
		wantEqual(t, test.name, result{foreign, err != nil, remains}, test.want)
	}
}

func TestDryRunTellsAnImmutableFieldFromAWrongValue(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, spec: {clusterIP: %s}}"
	server := kubetest.New(t)
	client := server.Client()
	check(t, client.Apply(t.Context(), parse(t, service, "10.0.0.5")))
	preview, err := client.DryRun(t.Context(), parse(t, service, "None"))
	check(t, err)
	wantEqual(t, "the action", preview.Action, change.Remake)
	wantEqual(t, "the fields", preview.Immutable, []string{"spec.clusterIP"})

	isCreate := func(r kubetest.Request) bool { return r.Verb == kubetest.Create && r.DryRun }
	server.Fail(1, kubetest.Failure{Code: 422, Message: "must be a valid IP"}, isCreate)
	_, err = client.DryRun(t.Context(), parse(t, service, "nonsense"))
	if !isFinal(err) || !strings.Contains(err.Error(), "must be a valid IP") {
		t.Errorf("got %v, want a refusal of the value", err)
	}
}

func TestOnlyWhatADeletionFreesMayStandInTheWayOfARecreation(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, spec: {clusterIP: %s}}"
	taken := metav1.StatusCause{Field: "spec.ports[0].nodePort", Message: "provided port is already allocated"}
	wrong := metav1.StatusCause{Field: "spec.ports[0].port", Message: "must be between 1 and 65535"}
	invalid := func(causes ...metav1.StatusCause) kubetest.Failure {
		return kubetest.Failure{Code: 422, Details: &metav1.StatusDetails{Causes: causes}}
	}
	server := kubetest.New(t)
	client := server.Client()
	check(t, client.Apply(t.Context(), parse(t, service, "10.0.0.5")))
	for name, test := range map[string]struct {
		failure   kubetest.Failure
		recreates bool
	}{
		"its own port":  {invalid(taken), true},
		"its own quota": {kubetest.Failure{Code: 403, Message: "exceeded quota: services"}, true},
		"a wrong value": {invalid(taken, wrong), false},
		"no permission": {kubetest.Failure{Code: 403}, false},
	} {
		server.Fail(1, test.failure, func(r kubetest.Request) bool { return r.Verb == kubetest.Create })
		preview, err := client.DryRun(t.Context(), parse(t, service, "None"))
		wantEqual(t, name+": it is recreated", preview.Action == change.Remake, test.recreates)
		wantEqual(t, name+": there is no error", err == nil, test.recreates)
	}
}

func TestAnotherClientsWriteIsNotTakenForAChange(t *testing.T) {
	server := kubetest.New(t)
	client := server.Client()
	o := parse(t, settings, "a: b")
	check(t, client.Apply(t.Context(), o))
	server.Intercept(func(r kubetest.Request) kubetest.Failure {
		if r.DryRun {
			server.Intercept(nil)
			check(t, server.Client().SetData(t.Context(), "settings", map[string]string{"theirs": "1"}))
		}
		return kubetest.Failure{}
	})
	preview, err := client.DryRun(t.Context(), o)
	check(t, err)
	wantEqual(t, "the action", preview.Action, kube.Unchanged)
}

func TestListReadsEveryPage(t *testing.T) {
	server := kubetest.New(t)
	for i := range 1202 {
		server.SetYAML(fmt.Sprintf("{kind: Node, metadata: {name: n%d, labels: {odd: '%d'}}}", i, i%2))
	}
	nodes, err := kube.List[corev1.Node](t.Context(), server.Client(), kube.Labelled(kube.Nodes, "odd=1"))
	check(t, err)
	wantEqual(t, "the nodes", len(nodes), 601)
	wantEqual(t, "the requests", len(server.Requests()), 2)
}
