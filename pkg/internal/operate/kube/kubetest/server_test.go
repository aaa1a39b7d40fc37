package kubetest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// step is one request, and the status and the part of the body that the real server answers it with.
type step struct {
	verb, path, body string
	code             int
	contains         string
}

func play(t *testing.T, server *kubetest.Server, steps []step) {
	t.Helper()
	for _, s := range steps {
		request := httptest.NewRequest(strings.Replace(s.verb, "APPLY", "PATCH", 1), s.path, strings.NewReader(s.body))
		if s.verb == "APPLY" {
			request.Header.Set("Content-Type", "application/apply-patch+yaml")
			request.URL.RawQuery += "&fieldManager=test"
		}
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, request)
		if answer.Code != s.code || !strings.Contains(answer.Body.String(), s.contains) {
			t.Errorf("%s %s: got %d %s, want %d with %q", s.verb, s.path, answer.Code, answer.Body, s.code, s.contains)
		}
	}
}

func named(name, rest string) string { return "metadata: {name: " + name + "}\n" + rest }

func TestWrites(t *testing.T) {
	const job = "/apis/batch/v1/namespaces/shop/jobs/a"
	play(t, kubetest.New(t), []step{
		{"APPLY", job, named("a", "spec: {template: {a: 1}}"), 404, `namespaces \"shop\" not found`},
		{"POST", "/api/v1/namespaces", named("shop", ""), 201, ""},
		{"APPLY", job + "?dryRun=All", named("a", "spec: {template: {a: 1}}"), 200, ""},
		{"GET", job, "", 404, ""},
		{"APPLY", job, named("a", "spec: {template: {a: 1}}"), 201, `"generation":1`},
		{"PATCH", job + "/status", "{\"status\": {\"active\": 1}, \"spec\": null}", 200, `"generation":1`},
		{"APPLY", job, named("a", "spec: {template: {a: 1}}\nstatus: {active: 9}"), 200, `"active":1`},
		{"APPLY", job, named("a", "spec: {template: {a: 1}, suspend: true}"), 200, `"generation":2`},
		{"APPLY", job, named("a", "spec: {template: {a: 2}}"), 422, "field is immutable"},
		{"PUT", job, "metadata: {name: a, resourceVersion: '1'}", 409, ""},
		{"DELETE", job, `{"preconditions": {"uid": "other"}}`, 409, ""},
		{"DELETE", "/api/v1/namespaces/shop", "", 200, ""},
		{"GET", job, "", 404, ""},
		{"GET", "/api/v1/namespaces/default/nodes", "", 404, ""},
	})
}

func TestEveryVersionOfACustomResourceNamesOneObject(t *testing.T) {
	const crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com"
	definition := named("widgets.example.com", `
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1beta1, served: true}
    - {name: v2, served: false}
    - name: v1
      served: true
      schema: {openAPIV3Schema: {properties: {parts: {items: {properties: {size: {}}}}}}}
`)
	play(t, kubetest.New(t), []step{
		{"GET", "/apis/example.com", "", 404, ""},
		{"APPLY", crd, definition, 201, ""},
		{"GET", "/apis/example.com", "", 200, `"preferredVersion":{"groupVersion":"example.com/v1",`},
		{"APPLY", "/apis/example.com/v1/widgets/a", named("a", "parts: [{age: 1}]"), 500, ".parts[0].age: field not"},
		{"APPLY", "/apis/example.com/v1/widgets/a", named("a", "parts: [{size: 1}]"), 201, ""},
		{"GET", "/apis/example.com/v1beta1/widgets/a", "", 200, `"apiVersion":"example.com/v1beta1"`},
		{"GET", "/apis/example.com/v2/widgets/a", "", 404, ""},
		{"DELETE", crd, "", 200, ""},
		{"APPLY", crd, definition, 201, ""},
		{"GET", "/apis/example.com/v1/widgets/a", "", 404, ""},
	})
}

func TestAListComesInPages(t *testing.T) {
	server := kubetest.New(t)
	for i := range 6 {
		server.SetYAML(fmt.Sprintf("{kind: Node, metadata: {name: n%d, labels: {zone: z%d}}}", i, i%2))
	}
	var pages []string
	for token := ""; token != "" || pages == nil; {
		page := kubetest.Read[unstructured.UnstructuredList](server,
			"/api/v1/nodes?labelSelector=zone%3Dz0&limit=2&continue="+token)
		var names []string
		for _, node := range page.Items {
			names = append(names, node.GetName())
		}
		pages = append(pages, strings.Join(names, " "))
		token = page.GetContinue()
	}
	if want := []string{"n0 n2", "n4"}; !slices.Equal(pages, want) {
		t.Errorf("got %q, want %q", pages, want)
	}
}

func TestALostAnswerAndAWatchOverASocket(t *testing.T) {
	server := kubetest.New(t)
	socket := httptest.NewTLSServer(server)
	defer socket.Close()
	watch, err := socket.Client().Get(socket.URL + "/api/v1/nodes?watch=true")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = watch.Body.Close() }()

	server.Fail(1, kubetest.LostAnswer, kubetest.Request.Writes)
	answer, err := socket.Client().Post(socket.URL+"/api/v1/nodes", "", strings.NewReader(named("a", "")))
	if err == nil {
		_ = answer.Body.Close()
		t.Errorf("got %s, want no answer", http.StatusText(answer.StatusCode))
	}
	var event struct{ Type string }
	if err := json.NewDecoder(watch.Body).Decode(&event); err != nil || event.Type != "ADDED" {
		t.Errorf("got %q and %v, want the Node to be added all the same", event.Type, err)
	}
}

func TestEviction(t *testing.T) {
	const (
		pods   = "/api/v1/namespaces/default/pods/"
		pod    = "{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default, labels: {%s}}, status: {%s}}"
		ready  = `phase: Running, conditions: [{type: Ready, status: "True"}]`
		budget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %[1]s, namespace: default},
  spec: {selector: {matchLabels: {%[1]s: a}}}, status: {disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1}}`
	)
	server := kubetest.New(t)
	server.SetYAML(
		fmt.Sprintf(budget, "web"),
		fmt.Sprintf(budget, "shop"),
		fmt.Sprintf(pod, "first", "web: a", ready),
		fmt.Sprintf(pod, "second", "web: a", ready),
		fmt.Sprintf(pod, "unready", "web: a", "phase: Running"),
		fmt.Sprintf(pod, "finished", "web: a, shop: a", "phase: Succeeded"),
		fmt.Sprintf(pod, "twice", "web: a, shop: a", ready),
		fmt.Sprintf(pod, "free", "", ready),
	)
	play(t, server, []step{
		{"GET", "/api/v1", "", 200, `"pods/eviction"`},
		{"POST", pods + "first/eviction", "{}", 201, "Success"},
		{"POST", pods + "first/eviction", "{}", 404, ""},
		{"POST", pods + "second/eviction", "{}", 429, "DisruptionBudget"},
		{"GET", pods + "second", "", 200, ""},
		{"POST", pods + "unready/eviction", "{}", 201, ""},
		{"POST", pods + "finished/eviction", "{}", 201, ""},
		{"POST", pods + "twice/eviction", "{}", 500, "more than one"},
		{"POST", pods + "free/eviction", "{}", 201, ""},
	})
}
