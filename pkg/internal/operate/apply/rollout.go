package apply

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// awaitRollouts waits for each workload among the objects in turn.
func (a Applier) awaitRollouts(ctx context.Context, objects []object.Object) error {
	for _, o := range objects {
		if !hasRollout(o.ID()) {
			continue
		}
		err := a.until(ctx, o.ID().String(), func(ctx context.Context) error { return a.checkRollout(ctx, o) })
		if err != nil {
			return err
		}
	}
	return nil
}

// checkRollout returns what a workload's rollout is waiting for, or nil.
func (a Applier) checkRollout(ctx context.Context, o object.Object) error {
	target, err := a.API.PathOf(ctx, o)
	if err != nil {
		return err
	}
	w, err := kube.Get[workload](ctx, a.API, target)
	if err != nil {
		return err
	}
	state := w.progress()
	if state == "" {
		return nil
	}
	if w.Kind == "MachineDeployment" || !w.observed() {
		return errors.New(state)
	}

	selector := metav1.FormatLabelSelector(w.Spec.Selector)
	pods, err := kube.Get[corev1.PodList](ctx, a.API, kube.Labelled(kube.PodsIn(w.Metadata.Namespace), selector))
	if err != nil {
		return err
	}
	lagging := w.lagging(pods.Items)
	onEveryNode := w.Kind == "DaemonSet" && len(pods.Items) >= w.Status.DesiredNumberScheduled
	if onEveryNode && a.allOnLostNodes(ctx, lagging) {
		a.Log("%s: not waiting for its pods on %d nodes that are lost or deleted", o.ID(), len(lagging))
		return nil
	}
	for _, pod := range lagging {
		if !kube.PodReady(&pod) {
			return progress.Problem{Summary: state, Detail: kube.PodProblem(&pod).Error()}
		}
	}
	return errors.New(state)
}

// allOnLostNodes keeps one dead machine from holding up every apply. It is false if there are no pods.
// A deleted Node counts as lost, since its pods stay for up to five minutes.
func (a Applier) allOnLostNodes(ctx context.Context, pods []corev1.Pod) bool {
	for _, pod := range pods {
		node, err := kube.Get[corev1.Node](ctx, a.API, kube.Nodes+"/"+nodeOf(pod))
		silent := err == nil && kube.NodeReady(node).Status == corev1.ConditionUnknown
		if !silent && !apierrors.IsNotFound(err) {
			return false
		}
	}
	return len(pods) > 0
}

// nodeOf returns the node of a DaemonSet's pod. Until the pod is scheduled, only its affinity names it.
func nodeOf(pod corev1.Pod) string {
	if pod.Spec.NodeName != "" {
		return pod.Spec.NodeName
	}
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil {
		return ""
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return ""
	}
	for _, term := range required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}
