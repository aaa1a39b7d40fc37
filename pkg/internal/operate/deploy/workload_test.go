package deploy_test

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// podStartup is longer than a worker's whole turn, so that only the budget keeps the next drain back.
const podStartup = 45 * time.Second

// workload is a ReplicaSet with a disruption budget, and the controllers for both.
type workload struct {
	replicas, minAvailable int
	pods                   []*webPod
	made                   int
	// budget is the budget's text as it was last set.
	budget string
}

type webPod struct {
	name    string
	host    *host
	started time.Time
	ready   bool
}

func (w *workload) on(h *host) bool {
	return slices.ContainsFunc(w.pods, func(pod *webPod) bool { return pod.host == h })
}

func (w *workload) forget(name string) {
	w.pods = slices.DeleteFunc(w.pods, func(pod *webPod) bool { return pod.name == name })
	w.budget = ""
}

func (f *fleet) tickWorkload() {
	w := &f.web
	for len(w.pods) < w.replicas {
		h := f.schedule()
		if h == nil {
			break
		}
		w.made++
		pod := &webPod{name: fmt.Sprint("web-", w.made), host: h, started: time.Now()}
		w.pods = append(w.pods, pod)
		f.setPod(pod)
	}
	var healthy int
	for _, pod := range w.pods {
		if ready := time.Since(pod.started) > podStartup && !pod.host.off; ready != pod.ready {
			pod.ready = ready
			f.setPod(pod)
		}
		if pod.ready {
			healthy++
		}
	}
	if f.mustServe && healthy < w.minAvailable {
		f.breach("the workload is down to %d pods", healthy)
	}
	budget := fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: default},
  spec: {selector: {matchLabels: {app: web}}},
  status: {currentHealthy: %d, desiredHealthy: %d, disruptionsAllowed: %d}}`,
		healthy, w.minAvailable, max(healthy-w.minAvailable, 0))
	if budget != w.budget {
		w.budget = budget
		f.server.SetYAML(budget)
	}
}

// schedule prefers a host that has no pod yet.
func (f *fleet) schedule() *host {
	var chosen *host
	for _, h := range f.hosts {
		if !h.kubeletWorks() || !f.hasNode(h.name) {
			continue
		}
		node := f.node(h.name)
		keepsOff := func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoSchedule }
		isOpen := !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, keepsOff)
		isReady := kube.NodeReady(node).Status == corev1.ConditionTrue
		if isOpen && isReady && (chosen == nil || f.web.on(chosen)) {
			chosen = h
		}
	}
	return chosen
}

func (f *fleet) setPod(pod *webPod) {
	ready := corev1.ConditionFalse
	if pod.ready {
		ready = corev1.ConditionTrue
	}
	f.server.SetYAML(fmt.Sprintf(`{apiVersion: v1, kind: Pod,
  metadata: {name: %s, namespace: default, labels: {app: web},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]},
  spec: {nodeName: %s}, status: {phase: Running, conditions: [{type: Ready, status: "%s"}]}}`,
		pod.name, pod.host.name, ready))
}
