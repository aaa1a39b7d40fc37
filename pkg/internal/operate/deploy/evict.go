package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// podList asks which pods are still to be evicted.
type podList func(context.Context) ([]corev1.Pod, error)

// evictablePods returns those that a controller brings back, and that a kubelet is there to stop.
func (r *run) evictablePods(ctx context.Context, list podList) ([]corev1.Pod, error) {
	var pods []corev1.Pod
	var nodes []corev1.Node
	err := r.untilAPI(ctx, r.Log, "the list of pods", func(ctx context.Context, api *kube.Client) (err error) {
		pods, err = list(ctx)
		if len(pods) > 0 && err == nil {
			nodes, err = kube.List[corev1.Node](ctx, api, kube.Nodes)
		}
		return err
	})
	isReady := map[string]bool{}
	for _, node := range nodes {
		isReady[node.Name] = kube.NodeReady(node).Status == corev1.ConditionTrue
	}
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return metav1.GetControllerOf(&pod) == nil || !isReady[pod.Spec.NodeName]
	}), err
}

// evictAll works in rounds. Each takes one pod from every controller, or from a DaemonSet as many as workers are
// worked on at a time, and waits for their replacements. A pod that may not be evicted holds up only its own
// controller.
func (r *run) evictAll(ctx context.Context, list podList) error {
	blocked := map[types.UID]bool{}
	var refusals error
	for {
		if err := r.checkLock(); err != nil {
			return err
		}
		pods, err := r.evictablePods(ctx, list)
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return blocked[controllerOf(pod)] })
		if err != nil || len(pods) == 0 {
			return errors.Join(refusals, err)
		}
		if err := r.awaitControllers(ctx, r.Log, r.Timeout); err != nil {
			return errors.Join(refusals, err)
		}
		round := r.nextRound(pods)
		before, err := r.allPods(ctx)
		if err != nil {
			return err
		}
		refusal := r.untilAPI(ctx, r.Log, "the pods to end", func(ctx context.Context, api *kube.Client) error {
			return api.Evict(ctx, round, r.Log)
		})
		if refusal != nil {
			refusals = errors.Join(refusals, refusal)
			if err := r.noteBlocked(ctx, round, blocked); err != nil {
				return errors.Join(refusals, err)
			}
		}
		if err := r.awaitReplacements(ctx, round, countServing(before)); err != nil {
			return errors.Join(refusals, err)
		}
	}
}

func controllerOf(pod corev1.Pod) types.UID {
	if controller := metav1.GetControllerOf(&pod); controller != nil {
		return controller.UID
	}
	return ""
}

func (r *run) allPods(ctx context.Context) (pods []corev1.Pod, err error) {
	err = r.untilAPI(ctx, r.Log, "the list of pods", func(ctx context.Context, api *kube.Client) (err error) {
		pods, err = kube.List[corev1.Pod](ctx, api, kube.Pods)
		return err
	})
	return pods, err
}

// noteBlocked adds the controllers of those pods of a round that are still there.
func (r *run) noteBlocked(ctx context.Context, round []corev1.Pod, blocked map[types.UID]bool) error {
	all, err := r.allPods(ctx)
	for _, pod := range round {
		if slices.ContainsFunc(all, func(other corev1.Pod) bool { return other.UID == pod.UID }) {
			blocked[controllerOf(pod)] = true
		}
	}
	return err
}

// nextRound takes a controller's pod that is not Ready before one that is. After a killed deploy, that is the one
// which is ending already.
func (r *run) nextRound(pods []corev1.Pod) []corev1.Pod {
	// While a node's kube-proxy is away, its Services still lead to pods that have gone. So no other pod goes then.
	if network := slices.DeleteFunc(slices.Clone(pods), isWorkload); len(network) > 0 {
		pods = network
	}
	var round []corev1.Pod
	taken := map[types.UID]int{}
	daemonsAtOnce := r.workersAtOnce()
	for _, wantsServing := range []bool{false, true} {
		for _, pod := range pods {
			controller := metav1.GetControllerOf(&pod)
			most := 1
			if controller.Kind == "DaemonSet" {
				most = daemonsAtOnce
			}
			if isServing(pod) == wantsServing && taken[controller.UID] < most {
				taken[controller.UID]++
				round = append(round, pod)
			}
		}
	}
	return round
}

// isWorkload is false of a pod that may be part of its node's network.
func isWorkload(pod corev1.Pod) bool {
	return !pod.Spec.HostNetwork || metav1.GetControllerOf(&pod).Kind != "DaemonSet"
}

func isServing(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil && kube.PodReady(&pod) }

// replacementGrace is how long a controller may take to create a pod. One that has not by then wants none: it has been
// scaled down, or its work is over.
const replacementGrace = 30 * time.Second

// awaitReplacements waits until each controller of a round has as many Ready pods as before.
func (r *run) awaitReplacements(ctx context.Context, round []corev1.Pod, before map[types.UID]int) error {
	began := r.Clock.Now()
	return r.untilAPI(ctx, r.Log, "the pods to come back", func(ctx context.Context, api *kube.Client) error {
		all, err := kube.List[corev1.Pod](ctx, api, kube.Pods)
		if err != nil {
			return err
		}
		now := countServing(all)
		for _, pod := range round {
			controller := metav1.GetControllerOf(&pod)
			isStarting := func(other corev1.Pod) bool {
				return controllerOf(other) == controller.UID && !isServing(other) && !kube.PodEnded(&other)
			}
			mayGrow := r.Clock.Now().Sub(began) < replacementGrace || slices.ContainsFunc(all, isStarting)
			if now[controller.UID] < before[controller.UID] && mayGrow {
				return fmt.Errorf("the %s %s/%s has %d of %d pods Ready",
					controller.Kind, pod.Namespace, controller.Name, now[controller.UID], before[controller.UID])
			}
		}
		return nil
	})
}

// countServing counts by controller.
func countServing(pods []corev1.Pod) map[types.UID]int {
	counts := map[types.UID]int{}
	for _, pod := range pods {
		if isServing(pod) {
			counts[controllerOf(pod)]++
		}
	}
	return counts
}
