package start

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Each check returns nil if a wait is over, and otherwise what stands in the way.

func (s *starter) checkAPI(ctx context.Context) error {
	noAPI := s.plane.CheckAPI(ctx)
	if err := s.plane.ReviewBootstrap(ctx, staticpod.APIServer, noAPI != nil); err != nil {
		return err
	}
	if noAPI != nil {
		return s.plane.WhyNoAPI(ctx, noAPI)
	}
	return nil
}

func (s *starter) checkOwnPods(ctx context.Context) error {
	if err := s.checkAPI(ctx); err != nil {
		return err
	}
	pods, err := s.plane.API.SystemPods(ctx, s.plane.Node.Name)
	if err != nil {
		return err
	}
	if err := s.reviewPodMakers(ctx, pods); err != nil {
		return err
	}
	for _, program := range staticpod.Plane {
		if err := s.checkOwnPod(ctx, program, pods); err != nil {
			return err
		}
	}
	return nil
}

// reviewPodMakers counts it against the bootstrap controller-manager and scheduler while this node lacks a pod.
func (s *starter) reviewPodMakers(ctx context.Context, pods []corev1.Pod) error {
	lacksPod := slices.ContainsFunc(staticpod.Plane, func(name string) bool { return kube.PodOf(pods, name) == nil })
	return errors.Join(
		s.plane.ReviewBootstrap(ctx, staticpod.ControllerManager, lacksPod),
		s.plane.ReviewBootstrap(ctx, staticpod.Scheduler, lacksPod),
	)
}

// checkOwnPod wants both a Ready status and an answer, since a status outlives a power cut.
func (s *starter) checkOwnPod(ctx context.Context, program string, pods []corev1.Pod) error {
	if s.plane.Node.Hosting == record.Static {
		if s.plane.Probe(ctx, program) != nil {
			return s.plane.StaticPodProblem(program, "is not ready")
		}
		return nil
	}
	pod := kube.PodOf(pods, program)
	switch {
	case pod == nil:
		return s.whyNoPod(ctx, program)
	case !kube.PodReady(pod):
		return kube.PodProblem(pod)
	}
	if err := s.plane.Probe(ctx, program); err != nil {
		return progress.Problem{Summary: "the pod " + pod.Name + " does not answer", Detail: err.Error()}
	}
	return nil
}

// whyNoPod looks at what it takes to make a DaemonSet's pod: a Node, a controller-manager and a scheduler.
func (s *starter) whyNoPod(ctx context.Context, program string) error {
	if _, err := s.ownNode(ctx); err != nil {
		return progress.Problem{
			Summary: "the node " + s.plane.Node.Name + " has not registered",
			Detail:  "if this lasts, `journalctl -u kubelet` says why",
		}
	}
	var details []string
	for _, needed := range []string{staticpod.ControllerManager, staticpod.Scheduler} {
		pod := staticpod.BootstrapName(needed)
		if line := s.plane.LastLogLine(pod); line != "" {
			details = append(details, "the log of "+pod+" ends: "+line)
		} else {
			details = append(details, pod+" has not started")
		}
	}
	return progress.Problem{
		Summary: "the DaemonSet " + program + " has no pod on this node",
		Detail:  strings.Join(details, "; "),
	}
}

func (s *starter) ownNode(ctx context.Context) (corev1.Node, error) {
	return kube.Get[corev1.Node](ctx, s.plane.API, kube.Nodes+"/"+s.plane.Node.Name)
}

// checkNoBootstrapPod deletes the mirror pods of those that have ended, which would take the kubelet 2 to 4 s more.
func (s *starter) checkNoBootstrapPod(ctx context.Context) error {
	for _, program := range staticpod.Plane {
		if !s.plane.BootstrapEnded(program) {
			return errors.New("the pod " + staticpod.BootstrapName(program) + " still runs")
		}
	}
	pods, err := s.plane.API.SystemPods(ctx, s.plane.Node.Name)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if pod.Labels["tier"] != staticpod.BootstrapTier {
			continue
		}
		if err := s.plane.API.DeleteMirrorPod(ctx, &pod); err != nil {
			return err
		}
	}
	return nil
}

func (s *starter) checkOwnNode(ctx context.Context) error {
	node, err := s.ownNode(ctx)
	if err != nil {
		return err
	}
	if err := s.checkDaemonsExist(ctx); err != nil {
		return err
	}
	pods, err := s.plane.API.SystemPods(ctx, s.plane.Node.Name)
	if err != nil {
		return err
	}
	// A node is Ready once a network's config file is there, even if its daemon then crashes.
	for _, pod := range pods {
		if s.isNodeDaemon(&pod) && !kube.PodReady(&pod) {
			return kube.PodProblem(&pod)
		}
	}
	if ready := kube.NodeReady(node); ready.Status != corev1.ConditionTrue {
		return progress.Problem{Summary: "it is not", Detail: ready.Message}
	}
	return nil
}

// checkDaemonsExist is for a controller-manager that ended, at the hand-over or before, with only some pods made.
func (s *starter) checkDaemonsExist(ctx context.Context) error {
	sets, err := kube.List[appsv1.DaemonSet](ctx, s.plane.API, kube.SystemDaemonSets)
	if err != nil {
		return err
	}
	for _, set := range sets {
		status := set.Status
		lacksPods := status.ObservedGeneration == 0 || status.CurrentNumberScheduled < status.DesiredNumberScheduled
		if lacksPods && s.hasDaemonSet(set.Namespace, set.Name) {
			return errors.New("the DaemonSet " + set.Name + " has yet to get its pods")
		}
	}
	return nil
}

// isNodeDaemon reports whether a pod is one that a node needs, such as its network's. A cloud's controllers
// do not count: what they lack is fixed outside the cluster, once that is up. Nor does an add-on.
func (s *starter) isNodeDaemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return false
	}
	return s.hasDaemonSet(pod.Namespace, owner.Name) && pod.Spec.HostNetwork && pod.Labels["tier"] != "cloud"
}

// hasDaemonSet reports whether one is in manifests/.
func (s *starter) hasDaemonSet(namespace, name string) bool {
	id := object.ID{Group: "apps", Kind: "DaemonSet", Namespace: namespace, Name: name}
	return slices.ContainsFunc(s.output.Objects[asset.Manifests], func(o object.Object) bool { return o.ID() == id })
}

// checkAnyNode looks for a Ready worker, or a Ready control-plane node that is open to other pods.
func (s *starter) checkAnyNode(ctx context.Context) error {
	nodes, err := kube.List[corev1.Node](ctx, s.plane.API, kube.Nodes)
	if err != nil {
		return err
	}
	reserves := func(taint corev1.Taint) bool { return taint.Key == record.ControlPlaneRole }
	for _, node := range nodes {
		ready := kube.NodeReady(node).Status == corev1.ConditionTrue
		if ready && !slices.ContainsFunc(node.Spec.Taints, reserves) {
			return nil
		}
	}
	return fmt.Errorf("no worker is Ready, of %d nodes in all", len(nodes))
}
