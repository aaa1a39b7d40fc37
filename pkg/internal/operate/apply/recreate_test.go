package apply_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const jobPath = "/apis/batch/v1/namespaces/default/jobs/migrate"

// job returns a Job that mounts a ConfigMap.
func job(configMap string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: default},
  spec: {template: {spec: {volumes: [{name: v, configMap: {name: ` + configMap + `}}]}}}}`
}

func TestAChangedJobHoldsUpNothingElse(t *testing.T) {
	c := bootstrap(t, slim(render(t, metal, job("a-1"), configMap("a-1", "1"), configMap("dropped", "1"))))
	revision := c.recorded(record.RevisionKey)
	files := slim(render(t, metal, job("a-2"), configMap("a-2", "2")))
	const advice = "add --allow recreate"
	c.dryRun(files).isRefused(advice)
	c.run(t.Context(), files, apply.Options{Preflight: true}).isRefused(advice)

	done := c.apply(files).endsRefused("Job default/migrate stays as it is", "spec.template cannot be changed", advice)
	wantEqual(t, "the plan", done.printed, []string{
		"keep Job default/migrate, which cannot be changed in place",
		"create ConfigMap default/a-2",
		"keep ConfigMap default/a-1, which the output no longer has; Job default/migrate still names it",
		"prune ConfigMap default/dropped",
	})
	wantEqual(t, "what was deleted", done.deletions(), []string{configMaps + "dropped"})
	wantEqual(t, "the new value", c.value("a-2"), "2")
	wantEqual(t, "the recorded revision", c.recorded(record.RevisionKey), revision)

	done = c.apply(files, change.Recreate).succeeds()
	wantEqual(t, "the plan", done.printed, []string{"recreate Job default/migrate", "prune ConfigMap default/a-1"})
	wantEqual(t, "what was deleted", done.deletions(), []string{jobPath, configMaps + "a-1"})
	wantEqual(t, "a second plan", c.apply(files, change.Recreate).succeeds().printed, nil)
}

func TestARecreationSurvivesEachFailure(t *testing.T) {
	base := bootstrap(t, slim(render(t, metal, job("a"))))
	files := slim(render(t, metal, job("b")))
	for _, verb := range []kubetest.Verb{kubetest.Delete, kubetest.Apply} {
		for name, failure := range failures {
			c := base.clone(t)
			c.Fail(1, failure, func(r kubetest.Request) bool { return r.Verb == verb && writeTo(jobPath)(r) })
			c.apply(files, change.Recreate).succeeds()
			volume := kubetest.Read[batchv1.Job](c.Server, jobPath).Spec.Template.Spec.Volumes[0]
			wantEqual(t, fmt.Sprint("the volume after ", verb, ": ", name), volume.ConfigMap.Name, "b")
		}
	}
}

func TestARecreationWaitsForFinalizers(t *testing.T) {
	c := bootstrap(t, slim(render(t, metal, job("a"))))
	leaving := kubetest.Read[batchv1.Job](c.Server, jobPath)
	leaving.Finalizers = []string{"example.com/slow"}
	leaving.DeletionTimestamp = new(metav1.Now())
	c.Set(&leaving)
	files := slim(render(t, metal, job("b"), configMap("b", "1")))
	c.apply(files, change.Recreate).timesOut("still being deleted", "example.com/slow")
	c.Remove(jobPath)
	wantEqual(t, "the plan", c.apply(files).succeeds().printed, []string{"create Job default/migrate"})
}

func TestWhatHoldsDataTakesASecondPermit(t *testing.T) {
	const set = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: default},
  spec: {serviceName: %s, persistentVolumeClaimRetentionPolicy: {whenDeleted: %s}}}`
	crd := definition("example.com", "v1", "Widget")
	for _, test := range []struct {
		before, after, loss string
		permit              change.Permit
	}{
		{fmt.Sprintf(set, "a", "Delete"), fmt.Sprintf(set, "b", "Retain"), "all that it holds", change.PruneVolumes},
		{crd, strings.Replace(crd, "Namespaced", "Cluster", 1), "every object of its kind", change.PruneCRDs},
	} {
		c := bootstrap(t, slim(render(t, metal, test.before)))
		files := slim(render(t, metal, test.after))
		done := c.apply(files, change.Recreate).endsRefused(test.loss, "--allow recreate,"+string(test.permit))
		wantEqual(t, "what was deleted", done.deletions(), nil)
		done = c.apply(files, change.Recreate, test.permit).succeeds()
		wantIn(t, done.printed[0], "recreate ", test.loss)
		wantEqual(t, "how many were deleted", len(done.deletions()), 1)
	}
}

func TestNothingGoesAheadOfABlockedControlPlane(t *testing.T) {
	c := bootstrap(t, slim(render(t, metal)))
	files := slim(render(t, metal, configMap("a", "1")))
	const name = "manifests/kube-system_daemonset_kube-apiserver.yaml"
	files[name] = asset.File{Data: []byte(strings.ReplaceAll(string(files[name].Data), "tier:", "layer:"))}
	c.apply(files).isRefused("DaemonSet kube-system/kube-apiserver", "--allow recreate")
}

func TestAResourceIsRecreatedOnlyIfItsNewDefinitionStillAsksForThat(t *testing.T) {
	const crdPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com"
	const size = "size: {type: integer}"
	base := bootstrap(t, slim(render(t, metal, widgets("v1", size), widget("v1", "size: 1"))))
	files := slim(render(t, metal, widgets("v1", size+", weight: {type: integer}"), widget("v1", "size: 2")))
	for lifted, deletions := range map[bool]int{true: 0, false: 1} {
		c := base.clone(t).waiting(time.Minute)
		immutable := true
		c.Intercept(func(r kubetest.Request) kubetest.Failure {
			if lifted && writeTo(crdPath)(r) || r.Verb == kubetest.Delete {
				immutable = false
			}
			if immutable && r.Resource == "widgets" && r.Verb == kubetest.Apply {
				return kubetest.Failure{Code: 422}
			}
			return kubetest.Failure{}
		})
		done := c.apply(files, change.Recreate).succeeds()
		wantEqual(t, fmt.Sprint("the deletions if the rule is lifted: ", lifted), len(done.deletions()), deletions)
		live := kubetest.Read[struct{ Spec struct{ Size int } }](c.Server,
			"/apis/example.com/v1/namespaces/default/widgets/w")
		wantEqual(t, "the size", live.Spec.Size, 2)
	}
}
