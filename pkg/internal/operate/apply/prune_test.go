package apply_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func TestAGuardedObjectIsPrunedOnlyWithItsOwnPermit(t *testing.T) {
	files := slim(render(t, metal))
	const flannel = "manifests/kube-system_daemonset_flannel.yaml"
	before := slim(render(t, metal, namespace("shop"), definition("example.com", "v1", "Widget"),
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: claim, namespace: default}}"))
	before[flannel] = render(t, metal)[flannel]
	base := bootstrap(t, before)
	guarded := map[change.Permit][]string{
		change.PruneNamespaces: {"/api/v1/namespaces/shop"},
		change.PruneCRDs:       {"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com"},
		change.PruneNetwork:    {daemonSets + "flannel"},
		change.PruneVolumes: {
			"/api/v1/persistentvolumes/disk",
			"/api/v1/namespaces/default/persistentvolumeclaims/claim",
		},
	}
	for permit, want := range guarded {
		t.Run(string(permit), func(t *testing.T) {
			c := base.clone(t)
			kept := c.apply(files).succeeds()
			wantEqual(t, "pruned with no permit", kept.deletions(), nil)
			wantIn(t, strings.Join(kept.printed, "\n"), "add --allow "+string(permit))
			wantEqual(t, "pruned by a later apply", c.apply(files, permit).succeeds().deletions(), want)
		})
	}
	all := base.apply(files, change.Everything).succeeds().deletions()
	wantEqual(t, "how many --allow all prunes", len(all), len(slices.Concat(slices.Collect(maps.Values(guarded))...)))
}

func TestPruningGoesInTheOppositeOrder(t *testing.T) {
	c := bootstrap(t, render(t, metal, namespace("shop"), definition("example.com", "v1", "Widget"),
		configMap("a", "1"), "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: shop}}",
		webhook))
	files := render(t, metal)
	done := c.apply(files, change.Everything).succeeds()
	done.writesInOrder("/hook", "/widgets/w", "/configmaps/a", "/widgets.example.com", "/namespaces/shop")
	wantEqual(t, "what a second apply prints", c.apply(files, change.Everything).succeeds().printed, nil)
}

func TestOnlyWhatWasAppliedIsPruned(t *testing.T) {
	c := bootstrap(t, render(t, metal, configMap("ours", "1"), configMap("taken", "1"), configMap("gone", "1")))
	c.Remove(configMaps + "gone")
	c.Remove(configMaps + "taken")
	c.SetYAML(configMap("taken", "theirs"), configMap("other", "theirs"))
	done := c.apply(render(t, metal)).succeeds()
	wantEqual(t, "what was pruned", done.deletions(), []string{configMaps + "ours"})
	wantIn(t, done.log, "ConfigMap default/taken has been created again by someone else")
}

func TestAnObjectThatIsReplacedDuringItsPruneStays(t *testing.T) {
	c := bootstrap(t, render(t, metal, configMap("a", "1")))
	c.before(writeTo(configMaps+"a"), func() {
		c.Remove(configMaps + "a")
		c.SetYAML(configMap("a", "theirs"))
	})
	c.apply(render(t, metal)).succeeds()
	wantEqual(t, "the value", c.value("a"), "theirs")
}

func TestAnObjectThatMovesToAnotherFileStays(t *testing.T) {
	c := bootstrap(t, render(t, metal, configMap("a", "1")))
	files := render(t, metal)
	files[asset.Manifests+"/moved.yaml"] = asset.File{Data: []byte(configMap("a", "1"))}
	wantEqual(t, "what was pruned", c.apply(files).succeeds().deletions(), nil)
}

func TestWhatAFailedApplyCreatedIsPrunedByTheNext(t *testing.T) {
	files := render(t, metal)
	c := bootstrap(t, files)
	c.Fail(1000, kubetest.Failure{Code: 503}, writeTo(configMaps+"b"))
	c.apply(render(t, metal, configMap("a", "1"), configMap("b", "1"))).timesOut()
	wantEqual(t, "what was pruned", c.apply(files).succeeds().deletions(), []string{configMaps + "a"})
}

func TestNothingIsPrunedFromUnderWhatStays(t *testing.T) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}"
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: shop}}"
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}}"
	crd := definition("example.com", "v1", "Widget")
	for _, test := range []struct {
		before, after []string
		want          string
		deletions     int
	}{
		{[]string{settings, namespace("shop")}, []string{settings}, "ConfigMap shop/a would go with it", 0},
		{[]string{widget("v1", ""), crd}, []string{widget("v1", "")}, "Widget default/w would go with it", 0},
		{[]string{claim, namespace("shop")}, nil, "PersistentVolumeClaim shop/data would go with it", 0},
		{[]string{role, namespace("shop")}, []string{role}, "prune Namespace shop", 1},
	} {
		c := bootstrap(t, slim(render(t, metal, test.before...)))
		done := c.apply(slim(render(t, metal, test.after...)), change.PruneNamespaces, change.PruneCRDs).succeeds()
		wantIn(t, strings.Join(done.printed, "\n"), test.want)
		wantEqual(t, "the deletions beside "+test.want, len(done.deletions()), test.deletions)

		c.apply(slim(render(t, metal)), change.Everything).succeeds()
		wantEqual(t, "the Namespace stays once it is empty", c.Has("/api/v1/namespaces/shop"), false)
	}
}

// The applied set of release 0.1.0 marks no StatefulSet, and a policy may also have been set by hand.
func TestALiveStatefulSetThatDeletesItsClaimsIsGuarded(t *testing.T) {
	const setPath = "/apis/apps/v1/namespaces/default/statefulsets/db"
	c := bootstrap(t, slim(render(t, metal,
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: default}}")))
	check(t, kube.Merge(t.Context(), c.Client(), setPath, map[string]map[string]map[string]string{
		"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}},
	}))
	files := slim(render(t, metal))
	wantEqual(t, "pruned with no permit", c.apply(files).succeeds().deletions(), nil)
	wantEqual(t, "pruned with it", c.apply(files, change.PruneVolumes).succeeds().deletions(), []string{setPath})
}
