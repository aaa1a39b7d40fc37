package apply_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/change"
)

func TestAnObjectUnderAnotherIDIsNeverPruned(t *testing.T) {
	const (
		role   = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a%s}}"
		space  = "{apiVersion: v1, kind: Namespace, metadata: {name: a%s}}"
		widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a%s}}"
		scaler = "{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: default}}"
		event  = "{apiVersion: %s, kind: Event, metadata: {name: a, namespace: default}}"
		stray  = ", namespace: default"
	)
	for _, test := range []struct{ name, manifest, one, other string }{
		{"a ClusterRole's namespace", role, stray, ""},
		{"another stray namespace", role, stray, ", namespace: kube-system"},
		{"a Namespace's namespace", space, stray, ""},
		{"a kind that someone else defines", widget, stray, ""},
		{"a version", scaler, "v1", "v2"},
		{"a group", event, "v1", "events.k8s.io/v1"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := bootstrap(t, slim(render(t, metal)))
			c.SetYAML(strings.Replace(definition("example.com", "v1", "Widget"), "Namespaced", "Cluster", 1))
			for _, variant := range []string{test.one, test.other, test.one} {
				done := c.apply(slim(render(t, metal, fmt.Sprintf(test.manifest, variant))), change.Everything)
				wantEqual(t, "what was pruned", done.succeeds().deletions(), nil)
				wantEqual(t, "a prune is announced", strings.Contains(fmt.Sprint(done.printed), "prune"), false)
			}
			pruned := c.apply(slim(render(t, metal)), change.Everything).succeeds().deletions()
			wantEqual(t, "how many are pruned once the object leaves", len(pruned), 1)
		})
	}
}

func TestTheSameNameInAnotherNamespaceIsAnotherObject(t *testing.T) {
	c := bootstrap(t, slim(render(t, metal, configMap("a", "1"))))
	moved := slim(render(t, metal, strings.Replace(configMap("a", "1"), "default", "kube-public", 1)))
	wantEqual(t, "what was pruned", c.apply(moved).succeeds().deletions(), []string{configMaps + "a"})
}

func TestBothIDsInAnAppliedSetOfTheFirstRelease(t *testing.T) {
	const entry = `{"Group":"","Kind":"Namespace","Namespace":%q,"Name":"shop","version":"v1",` +
		`"digests":["000000000000"],"added":1,"changed":1,"guarded":"prune-namespaces"}`
	files := slim(render(t, metal, namespace("shop")))
	c := bootstrap(t, files)
	c.setAppliedSet(fmt.Sprintf(`{"format":1,"serial":2,"revisions":["a","b"],"objects":[`+entry+","+entry+"]}",
		"default", ""))
	wantEqual(t, "what was pruned", c.apply(files, change.Everything).succeeds().deletions(), nil)
	wantEqual(t, "the entries", strings.Count(c.appliedSetJSON(), `"shop"`), 1)
}

func TestAnObjectThatCouldNeverExistIsForgotten(t *testing.T) {
	const homeless = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}"
	widgets := definition("example.com", "v1", "Widget")
	c := bootstrap(t, slim(render(t, metal, widgets)))
	check(t, c.applier(slim(render(t, metal, widgets, homeless)), t.Logf).Begin(t.Context()))
	c.apply(slim(render(t, metal, widgets)), change.Everything).succeeds()
}
