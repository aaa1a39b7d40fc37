package deploy

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// evictablePods returns the old pods that a controller brings back, and that a kubelet is there to stop.
func (r *run) evictablePods(ctx context.Context) ([]corev1.Pod, error) {
	var pods []corev1.Pod
	var nodes []corev1.Node
	err := r.untilAPI(ctx, r.Log, "the list of pods", func(ctx context.Context, api *kube.Client) (err error) {
		pods, err = r.rotations().OldPods(ctx, record.Roots...)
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

// evictOldPods works in rounds. Each takes one pod from every controller, or from a DaemonSet as many as workers are
// worked on at a time, and waits until the controller has as many Ready pods as before.
func (r *run) evictOldPods(ctx context.Context) error {
	for {
		if err := r.checkLock(); err != nil {
			return err
		}
		pods, err := r.evictablePods(ctx)
		if err != nil || len(pods) == 0 {
			return err
		}
		if err := r.replacePods(ctx, r.nextRound(pods)); err != nil {
			return err
		}
	}
}

// nextRound takes a controller's pod that is not Ready before one that is. After a killed deploy, that is the one
// which is ending already.
func (r *run) nextRound(pods []corev1.Pod) []corev1.Pod {
	var round []corev1.Pod
	taken := map[types.UID]int{}
	for _, wantsServing := range []bool{false, true} {
		for _, pod := range pods {
			controller := metav1.GetControllerOf(&pod)
			most := 1
			if controller.Kind == "DaemonSet" {
				most = r.workersAtOnce()
			}
			if isServing(pod) == wantsServing && taken[controller.UID] < most {
				taken[controller.UID]++
				round = append(round, pod)
			}
		}
	}
	return round
}

func isServing(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil && kube.PodReady(&pod) }

func (r *run) replacePods(ctx context.Context, round []corev1.Pod) error {
	var before map[types.UID]int
	err := r.untilAPI(ctx, r.Log, "the list of pods", func(ctx context.Context, api *kube.Client) error {
		all, err := kube.List[corev1.Pod](ctx, api, kube.Pods)
		before = countServing(all)
		return err
	})
	if err != nil {
		return err
	}
	err = r.untilAPI(ctx, r.Log, "the pods to end", func(ctx context.Context, api *kube.Client) error {
		return api.Evict(ctx, round, r.Log)
	})
	if err != nil {
		return err
	}
	return r.untilAPI(ctx, r.Log, "the pods to come back", func(ctx context.Context, api *kube.Client) error {
		all, err := kube.List[corev1.Pod](ctx, api, kube.Pods)
		if err != nil {
			return err
		}
		now := countServing(all)
		for _, pod := range round {
			controller := metav1.GetControllerOf(&pod)
			mayFinish := controller.Kind == "Job"
			if !mayFinish && now[controller.UID] < before[controller.UID] {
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
		if controller := metav1.GetControllerOf(&pod); controller != nil && isServing(pod) {
			counts[controller.UID]++
		}
	}
	return counts
}
