package start_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/clock/clocktest"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

var failures = map[string]kubetest.Failure{
	"403": {Code: http.StatusForbidden},
	// A write conflicts only with one that took effect, such as its own earlier try.
	"409":           {Code: http.StatusConflict, After: true},
	"429":           {Code: http.StatusTooManyRequests},
	"500":           {Code: http.StatusInternalServerError},
	"503":           {Code: http.StatusServiceUnavailable},
	"a timeout":     kubetest.Timeout,
	"a lost answer": kubetest.LostAnswer,
}

// failEachOnce fails every request the first time that a step sends it.
func (w *world) failEachOnce(failure kubetest.Failure) {
	seen := map[string]bool{}
	w.hook = func(r kubetest.Request) kubetest.Failure {
		key := fmt.Sprint(w.step, r)
		if seen[key] {
			return kubetest.Failure{}
		}
		seen[key] = true
		return failure
	}
}

func TestEveryRequestMayFail(t *testing.T) {
	t.Parallel()
	s := render(t, record.SelfHosted, "")
	undisturbed := s.boot(t)
	undisturbed.mustFinish(s.output.Revision)
	for name, failure := range failures {
		t.Run(name, func(t *testing.T) {
			w := s.boot(t)
			w.failEachOnce(failure)
			w.mustFinish(s.output.Revision)
			if diff := cmp.Diff(undisturbed.Cluster.Paths(), w.Cluster.Paths()); diff != "" {
				t.Errorf("the cluster has other objects:\n%s", diff)
			}

			// A failure to read the record must not be taken for a new cluster.
			w.setRecorded(record.RevisionKey, "later")
			w.failEachOnce(failure)
			w.mustFinish("later")
			if writes := w.writes(); len(writes) > 0 {
				t.Errorf("on rejoining it sent %v", writes)
			}
		})
	}
}

func TestARunThatIsCutShortIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	s := render(t, record.SelfHosted, "")
	undisturbed := s.boot(t)
	var cuts []int // the first and last request of each step, and every twentieth
	sent := 0
	lastStep := 0
	undisturbed.hook = func(kubetest.Request) kubetest.Failure {
		sent++
		if undisturbed.step != lastStep {
			cuts = append(cuts, max(sent-1, 1), sent)
		} else if sent%20 == 0 {
			cuts = append(cuts, sent)
		}
		lastStep = undisturbed.step
		return kubetest.Failure{}
	}
	undisturbed.mustFinish(s.output.Revision)

	for _, cut := range slices.Compact(cuts) {
		w := s.boot(t)
		ctx, kill := context.WithCancel(t.Context())
		w.hook = func(kubetest.Request) kubetest.Failure {
			if len(w.Cluster.Requests()) < cut {
				return kubetest.Failure{}
			}
			kill()
			return kubetest.LostAnswer
		}
		if err := w.start(ctx, time.Hour); !errors.Is(err, context.Canceled) {
			t.Fatalf("cut at request %d: got %v", cut, err)
		}
		kill()
		if w.step < 5 && w.Running() != allBootstrapPods {
			t.Errorf("cut at request %d, in step %d: the kubelet has only %q", cut, w.step, w.Running())
		}
		w.hook = nil
		w.mustFinish(s.output.Revision)
		if diff := cmp.Diff(undisturbed.Cluster.Paths(), w.Cluster.Paths()); diff != "" {
			t.Errorf("cut at request %d: the cluster has other objects:\n%s", cut, diff)
		}
	}
}

func TestAFailedWriteIsMadeGoodByTheNextRun(t *testing.T) {
	s := render(t, record.SelfHosted, "")
	for change := 1; change <= 6; change++ { // three pods are started, and three stopped
		w := s.boot(t)
		w.Host.FailChange(change)
		if err := w.start(t.Context(), time.Hour); !errors.Is(err, hosttest.ErrDisk) {
			t.Fatalf("change %d: got %v", change, err)
		}
		w.mustFinish(s.output.Revision)
	}
}

func TestATimeoutSaysWhatStoodInTheWay(t *testing.T) {
	notReady := func(name string) func(*world) {
		return func(w *world) {
			pod := kubetest.Read[corev1.Pod](w.Cluster, systemPods+name)
			pod.Status.Conditions = nil
			w.Cluster.Set(&pod)
		}
	}
	withoutPod := func(status appsv1.DaemonSetStatus) func(*world) {
		return func(w *world) {
			w.Cluster.RunControllers(false)
			w.Cluster.Remove(systemPods + "kube-proxy-cp-1")
			set := kubetest.Read[appsv1.DaemonSet](w.Cluster, daemonSets+"kube-proxy")
			set.Status = status
			w.Cluster.Set(&set)
		}
	}
	noScheduler := func(w *world) {
		w.PutPodLog("bootstrap-kube-scheduler", 0, "no such file")
		w.Cluster.Remove(systemPods + "kube-scheduler-cp-1")
	}
	s := render(t, record.SelfHosted, "")
	for _, test := range []struct {
		step   int
		breaks func(*world)
		want   string
	}{
		{2, func(w *world) { w.Cluster.SetPage("/readyz", 500, "[-]etcd failed") }, "is not ready: etcd failed"},
		{4, notReady("kube-scheduler-cp-1"), "the pod kube-scheduler-cp-1 is not Ready"},
		{4, func(w *world) {
			controlplanetest.Always(w.Own[staticpod.ControllerManager], kubetest.Down)
		}, "the pod kube-controller-manager-cp-1 does not answer"},
		{4, noScheduler, "the DaemonSet kube-scheduler has no pod on this node: bootstrap-kube-controller-manager " +
			"has not started; the log of bootstrap-kube-scheduler ends: no such file"},
		{4, func(w *world) {
			noScheduler(w)
			w.Cluster.Remove(kube.Nodes + "/cp-1")
		}, "the node cp-1 has not registered"},
		{6, withoutPod(appsv1.DaemonSetStatus{}), "the DaemonSet kube-proxy has yet to get its pods"},
		{
			6, withoutPod(appsv1.DaemonSetStatus{ObservedGeneration: 1, DesiredNumberScheduled: 1}),
			"the DaemonSet kube-proxy has yet to get its pods",
		},
		{6, notReady("flannel-cp-1"), "the pod flannel-cp-1 is not Ready"},
		{6, func(w *world) {
			w.node.Status.Conditions[0] = corev1.NodeCondition{Type: "Ready", Status: "False", Message: "no CNI"}
			w.Cluster.Set(w.node)
		}, "this node to be Ready: it is not: no CNI"},
		{7, func(w *world) {
			w.node.Spec.Taints = []corev1.Taint{{Key: record.ControlPlaneRole}}
			w.Cluster.Set(w.node)
			w.Cluster.SetYAML("{apiVersion: v1, kind: Node, metadata: {name: unready}}")
		}, "no worker is Ready, of 2 nodes"},
	} {
		w := s.boot(t)
		breaks := sync.OnceFunc(func() { test.breaks(w) })
		w.hook = func(kubetest.Request) kubetest.Failure {
			if w.step == test.step {
				breaks()
			}
			return kubetest.Failure{}
		}
		err := w.start(t.Context(), time.Second)
		if !errors.Is(err, clocktest.ErrTimeUp) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if w.step != test.step || w.recorded(record.BootstrappedKey) != "" {
			t.Errorf("%s: it went on to step %d", test.want, w.step)
		}
		if test.step < 5 && w.Running() != allBootstrapPods {
			t.Errorf("%s: the kubelet has only %q", test.want, w.Running())
		}
	}
}
