package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// purpose is why a machine is drained.
type purpose int

const (
	// forRestart restarts the kubelet or the runtime, which pods outlive if all goes well.
	forRestart purpose = iota
	forReboot
	forGood
)

// drain cordons a machine's Node and moves its pods. If that fails, the machine has not been changed, and so it
// is uncordoned again.
func (r *run) drain(ctx context.Context, m *survey.Machine, why purpose) error {
	if m.Node == nil {
		return nil
	}
	log := r.logFor(m)
	wasCordoned := m.CordonedByDeploy()
	if why == forRestart && !r.podsFitElsewhere(m.Node) {
		log("not draining it, since no other node would take its pods; they go on running")
		return nil
	}
	if err := r.editNode(ctx, m, "the API to cordon it", cordon); err != nil {
		return err
	}
	if !canStopPods(m) {
		log("not draining it, since its kubelet is not at work")
		return nil
	}
	err := r.movePods(ctx, m, why)
	if err != nil && !wasCordoned {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_ = r.uncordon(ctx, m) // if not now, then by the next deploy
	}
	return err
}

func (r *run) movePods(ctx context.Context, m *survey.Machine, why purpose) error {
	log := r.logFor(m)
	mayMendControllers := why == forRestart && isControlPlane(m)
	limit := r.Timeout
	if mayMendControllers {
		limit = min(limit, controllerGrace)
	}
	err := r.awaitControllers(ctx, log, limit)
	switch hasNoLeader := errors.Is(err, errNoLeader) && ctx.Err() == nil; {
	case hasNoLeader && mayMendControllers:
		log("not draining it, since no controller-manager would replace its pods; they go on running")
		return nil
	case hasNoLeader:
		return fmt.Errorf("%w; repair it first, in a deploy that reboots and removes no machine", err)
	case err != nil:
		return err
	}
	log("draining")
	drain := kube.Drain{Node: m.Name, Unmanaged: why == forGood, Log: log}
	return r.untilAPI(ctx, log, "its pods to move", func(ctx context.Context, api *kube.Client) error {
		return api.Drain(ctx, drain)
	})
}

// canStopPods is false if a drain would wait for ever.
func canStopPods(m *survey.Machine) bool {
	if m.Report != nil && m.Report.Units[kubeletUnit].Active != "active" {
		return false
	}
	return kube.NodeReady(*m.Node).Status != corev1.ConditionUnknown
}

// podsFitElsewhere reports whether another Node is open to the pods that this one is open to.
func (r *run) podsFitElsewhere(node *corev1.Node) bool {
	keepsOff := func(taint corev1.Taint) bool {
		shared := slices.ContainsFunc(node.Spec.Taints, func(own corev1.Taint) bool { return own.MatchTaint(&taint) })
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !shared
	}
	return slices.ContainsFunc(r.cluster.Nodes, func(other corev1.Node) bool {
		if other.Name == node.Name || kube.NodeReady(other).Status != corev1.ConditionTrue {
			return false
		}
		// One that a deploy has cordoned is open again by the time that this one's turn has come.
		cordonedByDeploy := other.Annotations[survey.CordonAnnotation] != ""
		taints := slices.DeleteFunc(slices.Clone(other.Spec.Taints), func(taint corev1.Taint) bool {
			return taint.Key == corev1.TaintNodeUnschedulable
		})
		return (!other.Spec.Unschedulable || cordonedByDeploy) && !slices.ContainsFunc(taints, keepsOff)
	})
}

// cordon leaves a Node that someone else has cordoned as theirs.
func cordon(node *corev1.Node) {
	if !node.Spec.Unschedulable {
		node.Spec.Unschedulable = true
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, survey.CordonAnnotation, "true")
	}
}

func (r *run) uncordon(ctx context.Context, m *survey.Machine) error {
	if !m.CordonedByDeploy() {
		return nil
	}
	return r.editNode(ctx, m, "the API to uncordon it", func(node *corev1.Node) {
		if node.Annotations[survey.CordonAnnotation] != "" {
			node.Spec.Unschedulable = false
			delete(node.Annotations, survey.CordonAnnotation)
		}
	})
}

// editNode changes a machine's Node, if it still has one, and keeps the result.
func (r *run) editNode(ctx context.Context, m *survey.Machine, what string, edit func(*corev1.Node)) error {
	return r.untilAPI(ctx, r.logFor(m), what, func(ctx context.Context, api *kube.Client) error {
		var edited *corev1.Node
		err := api.EditNode(ctx, m.Name, func(node *corev1.Node) {
			edit(node)
			edited = node
		})
		if err == nil {
			m.Node = edited
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}
