package boot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

func (s *starter) seed(ctx context.Context) error {
	for _, program := range staticpod.Plane {
		if s.Node.Hosting == record.Static || s.Probe(ctx, program) == nil {
			continue
		}
		if err := s.Seed(program, bootstrapPod(s.tree, program)); err != nil {
			return err
		}
	}
	return nil
}

func (s *starter) awaitAPI(ctx context.Context) error {
	return s.log.Until(ctx, clock.System{}, "the API", func(ctx context.Context) error {
		if err := s.AwaitAPI(ctx); err != nil {
			return s.whyNoAPI(ctx, err)
		}
		rec, err := kube.Get[corev1.ConfigMap](ctx, s.API, kube.SystemConfigMaps+"/"+record.ConfigMapName)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		s.resuming = rec.Data[record.PoolsPendingKey] == "true" && rec.Data[record.RevisionKey] == s.tree.Revision
		if s.rejoining = rec.Data[record.BootstrappedKey] != ""; s.rejoining && !s.resuming {
			s.log("the cluster has been bootstrapped and is at revision %s; nothing of this output (%s) is applied", rec.Data[record.RevisionKey], s.tree.Revision)
		}
		return nil
	})
}

func (s *starter) applyManifests(ctx context.Context) error {
	if s.rejoining {
		return nil
	}
	if err := s.applier().Enter(ctx); err != nil {
		return err
	}
	return s.applier().Dirs(ctx, asset.Manifests)
}

func (s *starter) applier() apply.Applier { return apply.Applier{API: s.API, Tree: s.tree, Log: s.log} }

func (s *starter) awaitOwnPods(ctx context.Context) error {
	return s.log.Until(ctx, clock.System{}, "the control plane's own pods", func(ctx context.Context) error {
		if err := s.AwaitAPI(ctx); err != nil {
			return s.whyNoAPI(ctx, err)
		}
		pods, err := s.API.SystemPods(ctx, s.Node.Name)
		for _, program := range staticpod.Plane {
			if err == nil {
				err = s.checkOwnPod(ctx, program, pods)
			}
		}
		return err
	})
}

// checkOwnPod wants both the status and an answer, since a status outlives a power cut.
func (s *starter) checkOwnPod(ctx context.Context, program string, pods []corev1.Pod) error {
	if s.Node.Hosting == record.Static {
		if s.Probe(ctx, program) != nil {
			return s.staticPodProblem(program, "is not ready")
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
	if err := s.Probe(ctx, program); err != nil {
		return problem("the pod "+pod.Name+" does not answer", err.Error())
	}
	return nil
}

func (s *starter) whyNoPod(ctx context.Context, program string) error {
	if _, err := kube.Get[corev1.Node](ctx, s.API, kube.Nodes+"/"+s.Node.Name); err != nil {
		return problem("the node "+s.Node.Name+" has not registered", "if this lasts, `journalctl -u kubelet` says why")
	}
	var details []string
	for _, maker := range []string{staticpod.ControllerManager, staticpod.Scheduler} {
		if line := s.lastLogLine(staticpod.BootstrapPrefix + maker); line != "" {
			details = append(details, "the log of "+staticpod.BootstrapPrefix+maker+" ends: "+line)
		} else {
			details = append(details, staticpod.BootstrapPrefix+maker+" has not started")
		}
	}
	return problem("the DaemonSet "+program+" has no pod on this node", strings.Join(details, "; "))
}

func (s *starter) handOver(ctx context.Context) error {
	for _, program := range staticpod.Plane {
		if err := s.Withdraw(program); err != nil {
			return err
		}
	}
	s.unlock() // from here on, the guard looks after the plane
	return s.log.Until(ctx, clock.System{}, "the bootstrap pods to end", func(ctx context.Context) error {
		pods, err := s.API.SystemPods(ctx, s.Node.Name)
		for _, pod := range pods {
			if pod.Labels["tier"] == staticpod.BootstrapTier {
				return errors.New("the pod " + pod.Name + " is still there")
			}
		}
		return err
	})
}

func (s *starter) awaitOwnNode(ctx context.Context) error {
	if !s.tree.Record.PodNetwork {
		s.log("not waiting for nodes: none is Ready until you install a pod network")
		return nil
	}
	return s.log.Until(ctx, clock.System{}, "this node to be Ready", s.checkOwnNode)
}

func (s *starter) checkOwnNode(ctx context.Context) error {
	node, err := kube.Get[corev1.Node](ctx, s.API, kube.Nodes+"/"+s.Node.Name)
	pods, podsErr := s.API.SystemPods(ctx, s.Node.Name)
	if err = errors.Join(err, podsErr); err != nil {
		return err
	}
	// A node is Ready once a network's config file is there, even if its daemon then crashes.
	// A cloud's controllers are not waited for: what they lack is fixed outside, with the cluster up.
	for _, pod := range pods {
		if owner := metav1.GetControllerOf(&pod); pod.Spec.HostNetwork && owner != nil && owner.Kind == "DaemonSet" && pod.Labels["tier"] != "cloud" && !kube.PodReady(&pod) {
			return kube.PodProblem(&pod)
		}
	}
	if ready := kube.NodeReady(node); ready.Status != corev1.ConditionTrue {
		return problem("it is not", ready.Message)
	}
	return nil
}

// applyRest applies the pools together with the add-ons. Cluster API is one of those, and another may need a worker.
func (s *starter) applyRest(ctx context.Context) error {
	var folders []string
	if !s.rejoining {
		folders = append(folders, asset.Addons)
	}
	hasPools := len(s.tree.Objects[asset.Pools]) > 0
	switch {
	case hasPools && (!s.rejoining || s.resuming):
		missing, err := s.applier().MissingForPools(ctx)
		if err != nil {
			return err
		}
		if s.poolsPending = missing != ""; s.poolsPending {
			s.log("pools/ is not applied, so there will be no workers: Cluster API is not installed (%s). Install it, and run `render apply`, or here `render start --assets %s`", missing, s.tree.Dir)
		} else {
			folders = append(folders, asset.Pools)
		}
	case !s.rejoining && len(s.tree.Objects[asset.Addons]) > 0 && s.tree.Record.PodNetwork:
		if err := s.log.Until(ctx, clock.System{}, "a node that can take the add-ons", s.checkAnyNode); err != nil {
			return err
		}
	}
	return s.applier().Dirs(ctx, folders...)
}

// checkAnyNode looks for a Ready worker, or a Ready control-plane node that is open to other pods.
func (s *starter) checkAnyNode(ctx context.Context) error {
	nodes, err := kube.Get[corev1.NodeList](ctx, s.API, kube.Nodes)
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		reserved := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == record.ControlPlaneRole })
		if !reserved && kube.NodeReady(node).Status == corev1.ConditionTrue {
			return nil
		}
	}
	return fmt.Errorf("no worker is Ready, of %d nodes in all", len(nodes.Items))
}

func (s *starter) finish(ctx context.Context) error {
	if s.rejoining && !s.resuming {
		return nil
	}
	return s.applier().Finish(ctx, s.poolsPending)
}
