package apply_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func TestAnUpgradeEndsAsANewClusterWould(t *testing.T) {
	files := render(t, upgraded, configMap("kept", "2"), configMap("added", "1"))
	c := bootstrap(t, render(t, metal, configMap("kept", "1"), configMap("dropped", "1")))
	done := c.apply(files).succeeds()
	wantEqual(t, "the recorded revision", c.recorded(record.RevisionKey), done.revision)
	wantIn(t, done.log, "the cluster demo is at the revision "+done.revision)

	got := c.state()
	for path, want := range bootstrap(t, files).state() {
		if path != appliedSetPath && !strings.Contains(path, "/controllerrevisions/") {
			wantEqual(t, "the spec of "+path, got[path]["spec"], want["spec"])
			wantEqual(t, "the data of "+path, got[path]["data"], want["data"])
		}
	}
	again := c.apply(files).succeeds()
	wantEqual(t, "what a second apply prints", again.printed, nil)
	wantEqual(t, "the cluster after a second apply", c.state(), got)
}

func TestTheOrderOfAnApply(t *testing.T) {
	c := bootstrap(t, render(t, metal, configMap("dropped", "1")))
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: shop}}"
	addons := []string{
		webhook, widget, configMap("a", "1"), definition("example.com", "v1", "Widget"), namespace("shop"),
	}
	done := c.apply(render(t, upgraded, addons...)).succeeds()
	for _, controller := range []string{"kube-controller-manager", "kube-scheduler"} {
		done.writesInOrder(
			"/render-applied", "/configmaps/kube-proxy",
			"/daemonsets/kube-apiserver", "/daemonsets/"+controller, "/daemonsets/kube-proxy",
			"/namespaces/shop", "/widgets.example.com", "/configmaps/a", "/widgets/w", "/hook",
			"/configmaps/dropped",
		)
	}
	wantEqual(t, "the last write", done.writes[len(done.writes)-1], "patch "+recordPath)
}

func TestADryRunPrintsWhatWouldChangeAndWritesNothing(t *testing.T) {
	c := bootstrap(t, render(t, metal,
		configMap("same", "1"), configMap("edited", "1"), configMap("dropped", "1"), namespace("old")))
	files := render(t, metal, configMap("same", "1"), configMap("edited", "2"), namespace("new"),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: new}}")
	done := c.run(t.Context(), files, apply.Options{DryRun: true}).succeeds()
	wantEqual(t, "the plan", done.printed, []string{
		"change ConfigMap default/edited",
		"create Namespace new",
		"create ConfigMap new/inside",
		"prune ConfigMap default/dropped",
		"keep Namespace old, which the output no longer has; to prune it, add --allow prune-namespaces",
	})
	wantEqual(t, "the writes", done.writes, nil)
	entries, err := os.ReadDir(c.dir)
	check(t, err)
	wantEqual(t, "the files in the directory", len(entries), 0)
	wantEqual(t, "what the real apply prints", c.apply(files).succeeds().printed, done.printed)
}

func TestEveryInvalidObjectIsNamedBeforeAnyIsApplied(t *testing.T) {
	widgets := definition("example.com", "v1", "Widget")
	c := bootstrap(t, render(t, metal, widgets))
	c.apply(render(t, metal, widgets, configMap("valid", "1"),
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: typo, namespace: default}, spce: {}}",
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: homeless}}",
	)).isRefused("refuses Widget default/typo", ".spce", "Widget homeless needs a namespace")
}

func TestARefusalAfterTheDryRunIsNotRetried(t *testing.T) {
	c := bootstrap(t, render(t, metal, configMap("dropped", "1")))
	c.Fail(1, kubetest.Failure{Code: 422}, writeTo(configMaps+"a"))
	done := c.apply(render(t, metal, configMap("a", "1")))
	if _, badInput := diag.As(done.err); !badInput {
		t.Errorf("got %v, want a refusal", done.err)
	}
	wantEqual(t, "what was pruned", done.deletions(), nil)
}

func TestAnObjectThatFailsHoldsUpNoOther(t *testing.T) {
	c := bootstrap(t, render(t, metal))
	c.Fail(2, kubetest.Failure{Code: 500}, writeTo(configMaps+"a"))
	done := c.apply(render(t, metal, configMap("a", "1"), configMap("b", "1"))).succeeds()
	tries := slices.DeleteFunc(done.writes, func(write string) bool { return !strings.Contains(write, configMaps) })
	a := "apply " + configMaps + "a"
	wantEqual(t, "the tries", tries, []string{a, "apply " + configMaps + "b", a, a})
	wantIn(t, done.log, "waiting for the API to take addons/: ConfigMap default/a")
}

func TestAnApplyWaitsForTheCertificatesOfReadyControlPlaneNodes(t *testing.T) {
	files := render(t, upgraded)
	base := bootstrap(t, render(t, metal))
	digest := base.applier(files, t.Logf).Assets.Record.CertificateDigest()
	for _, test := range []struct {
		name, node, certified string
		ready                 corev1.ConditionStatus
		waits                 bool
	}{
		{"earlier certificates", "m0", "earlier", corev1.ConditionTrue, true},
		{"reissued", "m0", digest, corev1.ConditionTrue, false},
		{"a node that is down", "m0", "earlier", corev1.ConditionUnknown, false},
		{"a node that has left the config", "m9", "earlier", corev1.ConditionTrue, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := base.clone(t)
			n := node(test.node, test.ready)
			n.Labels = map[string]string{record.ControlPlaneRole: ""}
			n.Annotations = map[string]string{record.CertifiedAnnotation: test.certified}
			c.Set(n)
			done := c.apply(files)
			if test.waits {
				done.timesOut("the guard of m0 has not reissued them yet")
			} else {
				done.succeeds()
			}
			wantEqual(t, "the API server was applied", done.firstWrite("/daemonsets/kube-apiserver") >= 0, !test.waits)
		})
	}
}

func TestTheEarlierOfTwoAppliesStops(t *testing.T) {
	first := slim(render(t, metal, configMap("first", "1")))
	second := slim(render(t, metal, configMap("dropped", "1"), configMap("second", "1")))
	base := bootstrap(t, slim(render(t, metal, configMap("dropped", "1"))))
	for name, path := range map[string]string{
		"before the first has written": appliedSetPath,
		"during the control plane":     daemonSets + "kube-apiserver",
		"during the add-ons":           configMaps + "first",
	} {
		t.Run(name, func(t *testing.T) {
			c := base.clone(t)
			var later outcome
			c.before(writeTo(path), func() { later = c.elsewhere().apply(second).succeeds() })
			earlier := c.apply(first)
			if _, final := diag.As(earlier.err); !final {
				t.Fatalf("got %v, want a final error", earlier.err)
			}
			wantIn(t, earlier.err.Error(), "another apply, of the revision "+later.revision+", has begun")
			wantEqual(t, "the recorded revision", c.recorded(record.RevisionKey), later.revision)
			wantEqual(t, "the later output's object is there", c.Has(configMaps+"dropped"), true)
		})
	}
}

func TestTwoAppliesOfOneOutputBothFinish(t *testing.T) {
	c := bootstrap(t, render(t, metal, configMap("dropped", "1")))
	files := render(t, metal, configMap("a", "1"))
	c.before(writeTo(configMaps+"a"), func() { c.elsewhere().apply(files).succeeds() })
	c.apply(files).succeeds()
	wantEqual(t, "the dropped object is there", c.Has(configMaps+"dropped"), false)
}

func TestADirectoryThatCannotBeWrittenGetsAWarning(t *testing.T) {
	c := bootstrap(t, render(t, metal))
	check(t, os.MkdirAll(filepath.Join(c.dir, ".render-applied", "in-the-way"), 0o700))
	wantIn(t, c.apply(render(t, metal, configMap("a", "1"))).succeeds().log, "warning:", "--allow rollback")
}

func TestApplyDirsNamesOnlyDirectoriesWithObjects(t *testing.T) {
	c := emptyCluster(t)
	var log []any
	applier := c.applier(slim(render(t, metal)), func(_ string, args ...any) { log = append(log, args...) })
	check(t, applier.ApplyDirs(t.Context(), asset.Addons, asset.Pools))
	wantEqual(t, "the requests for empty directories", len(c.Requests()), 0)
	check(t, applier.ApplyDirs(t.Context(), asset.Addons, asset.Manifests))
	wantEqual(t, "the count and the names", log, []any{2, "manifests/"})
	wantEqual(t, "the record is there", c.Has(kube.SystemConfigMaps+"/cluster-config"), true)
}
