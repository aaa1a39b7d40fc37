package apply

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// workload has the fields that tell of a rollout, of each kind that has one.
type workload struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas       int
		Paused         bool
		Selector       *metav1.LabelSelector
		UpdateStrategy struct {
			Type          string
			RollingUpdate struct{ Partition int }
		}
	}
	Status struct {
		ObservedGeneration int64

		Replicas, UpdatedReplicas, AvailableReplicas, UpToDateReplicas  int
		DesiredNumberScheduled, UpdatedNumberScheduled, NumberAvailable int
	}
}

// progress returns "" once the rollout is done.
func (w workload) progress() string {
	want, updated, available, all := w.Spec.Replicas, w.Status.UpdatedReplicas, w.Status.AvailableReplicas, w.Status.Replicas
	switch w.Kind {
	case "DaemonSet":
		want, updated, available, all = w.Status.DesiredNumberScheduled, w.Status.UpdatedNumberScheduled, w.Status.NumberAvailable, 0
	case "MachineDeployment": // done when no old machine is left; whether a cloud has new ones to give is not for an apply to wait on
		want, updated, available = all, w.Status.UpToDateReplicas, all
	}
	switch {
	case w.Spec.Paused || w.Spec.UpdateStrategy.Type == "OnDelete" || w.Spec.UpdateStrategy.RollingUpdate.Partition > 0:
		return ""
	case w.Status.ObservedGeneration < w.Metadata.Generation:
		return "its controller has not seen the change"
	case updated < want || available < want || all > updated:
		return fmt.Sprintf("%d of %d updated, %d available", updated, want, available)
	}
	return ""
}

func (r *run) awaitRollouts(ctx context.Context, objects []object.Object) error {
	for _, o := range objects {
		if id := o.ID(); !slices.Contains([]string{"apps/DaemonSet", "apps/Deployment", "apps/StatefulSet", "cluster.x-k8s.io/MachineDeployment"}, id.Group+"/"+id.Kind) {
			continue
		}
		if err := r.until(ctx, o.ID().String(), func(ctx context.Context) error { return r.checkRollout(ctx, o) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkRollout(ctx context.Context, o object.Object) error {
	target, err := r.API.PathOf(ctx, o)
	if err != nil {
		return err
	}
	w, err := kube.Get[workload](ctx, r.API, target)
	switch {
	case err != nil || w.progress() == "":
		return err
	case w.Kind == "MachineDeployment" || w.Status.ObservedGeneration < w.Metadata.Generation:
		return errors.New(w.progress())
	}
	pods, err := kube.Get[corev1.PodList](ctx, r.API, "/api/v1/namespaces/"+w.Metadata.Namespace+"/pods?labelSelector="+url.QueryEscape(metav1.FormatLabelSelector(w.Spec.Selector)))
	if err != nil {
		return err
	}
	lagging := slices.DeleteFunc(slices.Clone(pods.Items), func(pod corev1.Pod) bool {
		current := pod.Labels["pod-template-generation"] == w.Metadata.Annotations[appsv1.DeprecatedTemplateGeneration]
		return current && kube.PodReady(&pod) && pod.DeletionTimestamp == nil
	})
	if w.Kind == "DaemonSet" && len(lagging) > 0 && len(pods.Items) >= w.Status.DesiredNumberScheduled && r.allOnLostNodes(ctx, lagging) {
		r.Log("%s: not waiting for its pods on %d nodes that are lost or deleted", o.ID(), len(lagging))
		return nil
	}
	if i := slices.IndexFunc(lagging, func(pod corev1.Pod) bool { return !kube.PodReady(&pod) }); i >= 0 {
		return progress.Problem{Summary: w.progress(), Detail: kube.PodProblem(&lagging[i]).Error()}
	}
	return errors.New(w.progress())
}

// allOnLostNodes keeps one dead machine from holding up every apply. A deleted Node's pods stay for up to five minutes.
func (r *run) allOnLostNodes(ctx context.Context, pods []corev1.Pod) bool {
	return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		node, err := kube.Get[corev1.Node](ctx, r.API, kube.Nodes+"/"+nodeOf(pod))
		lost := apierrors.IsNotFound(err) || err == nil && kube.NodeReady(node).Status == corev1.ConditionUnknown
		return !lost
	})
}

// nodeOf returns the node of a DaemonSet's pod. Until the pod is scheduled, only its affinity names it.
func nodeOf(pod corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// awaitCertificates waits until each control-plane node that is up has the names that the output's record asks for.
func (r *run) awaitCertificates(ctx context.Context) error {
	return r.until(ctx, "the control-plane nodes' certificates", func(ctx context.Context) error {
		masters, err := kube.Get[corev1.NodeList](ctx, r.API, kube.Nodes+"?labelSelector="+url.QueryEscape(record.ControlPlaneRole))
		for _, node := range masters.Items {
			listed := slices.ContainsFunc(r.Assets.Record.ControlPlaneNodes, func(m record.Node) bool { return m.Name == node.Name })
			if listed && kube.NodeReady(node).Status == corev1.ConditionTrue && node.Annotations[record.CertifiedAnnotation] != r.Assets.Record.CertificateDigest() {
				return fmt.Errorf("the guard of %s has not reissued them yet", node.Name)
			}
		}
		return err
	})
}
