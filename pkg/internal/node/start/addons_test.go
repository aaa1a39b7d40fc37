package start_test

import (
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock/clocktest"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// refuse has the API answer each write of the add-on with a status.
func (w *world) refuse(code int) {
	w.hook = func(r kubetest.Request) kubetest.Failure {
		if r.Writes() && r.Path == addon {
			return kubetest.Failure{Code: code}
		}
		return kubetest.Failure{}
	}
}

// applyWithoutAddons runs `render apply` with the add-ons taken out, and returns that revision.
func (w *world) applyWithoutAddons() string {
	files := asset.Set{}
	for name, file := range w.output.Files {
		if !strings.HasPrefix(name, asset.Addons+"/") {
			files[name] = file
		}
	}
	fixed, err := apply.NewAssets(w.t.TempDir(), files)
	check(w.t, err)
	w.Cluster.SetVersion("v" + fixed.Record.Kubernetes)
	applier := apply.Applier{API: w.Cluster.Client(), Assets: fixed, Clock: clocktest.New(time.Minute), Log: w.t.Logf}
	check(w.t, applier.Run(w.t.Context(), apply.Options{Print: func(string) {}}))
	return fixed.Revision
}

func TestABrokenAddOnDoesNotHoldUpTheBootstrap(t *testing.T) {
	s := render(t, record.SelfHosted, "")
	for _, code := range []int{422, 500} {
		w := s.boot(t)
		w.refuse(code)
		check(t, w.start(t.Context(), 3*time.Minute))
		w.expectSaid("ConfigMap default/addon")
		w.expectSaid("not applied; fix the cause, and run `render apply`")
		if w.recorded(record.BootstrappedKey) != "true" || w.recorded(record.RevisionKey) != "" {
			t.Errorf("after a %d, the cluster is not recorded as bootstrapped with no revision", code)
		}

		w.hook = nil
		w.mustFinish(w.applyWithoutAddons())
		if writes := w.writes(); len(writes) > 0 {
			t.Errorf("after the apply, a rerun sent %v", writes)
		}
	}
}

func TestARerunAppliesTheAddOnsThatWereLeftOut(t *testing.T) {
	w := render(t, record.SelfHosted, "").boot(t)
	w.refuse(422)
	w.mustFinish("")
	w.hook = nil
	// A node daemon among the add-ons is not one that the bootstrap waits for.
	w.Cluster.SetYAML(`{apiVersion: v1, kind: Pod, spec: {nodeName: cp-1, hostNetwork: true},
  metadata: {name: agent, namespace: kube-system,
    ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]}}`)
	w.mustFinish(w.output.Revision)
	if !w.Cluster.Has(addon) {
		t.Error("the add-on is not applied")
	}
}

func TestAnAddOnIsRetriedWhileAPodIsStarting(t *testing.T) {
	w := render(t, record.SelfHosted, "").boot(t)
	w.Cluster.SetYAML("{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, status: {phase: Pending}}")
	began := time.Now()
	w.hook = func(r kubetest.Request) kubetest.Failure {
		if r.Path == addon && w.Machine.Clock.Now().Sub(began) < 5*time.Minute {
			return kubetest.Failure{Code: 500}
		}
		return kubetest.Failure{}
	}
	w.mustFinish(w.output.Revision)
}

func TestAnApplyTakesOverFromABootstrapThatWaits(t *testing.T) {
	w := render(t, record.SelfHosted, "").boot(t)
	fixed := ""
	w.hook = func(r kubetest.Request) kubetest.Failure {
		if r.Path != addon {
			return kubetest.Failure{}
		}
		w.hook = nil
		fixed = w.applyWithoutAddons()
		return kubetest.Failure{Code: 500}
	}
	check(t, w.start(t.Context(), time.Minute))
	w.expectSaid("`render apply` has taken over")
	if w.Cluster.Has(addon) || w.recorded(record.RevisionKey) != fixed {
		t.Error("the bootstrap has undone the apply")
	}
}
