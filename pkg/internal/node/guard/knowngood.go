package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const (
	// promoteAfter is how long a revision must work without a break to become known good.
	promoteAfter = 20 * time.Second
	// knownGoodConfigMap is where a leader's guard names its revision for the other guards.
	// They have only standbys, which do no work to go by.
	knownGoodConfigMap = "known-good"
)

// promoter makes a DaemonSet's revision the known-good one once it has worked on this node.
// Being Ready is not enough: see isWorking. A restart of the container, or a failure to look, starts the wait again.
type promoter struct {
	guard
	plane *controlplane.Plane
	// Both are by program.
	uptimes map[string]uptime
	handled map[string]string // the last revision that this process saved or refused
}

// uptime is one container's unbroken time at work.
type uptime struct {
	container string
	since     time.Time
}

func newPromoter(g guard, plane *controlplane.Plane) *promoter {
	return &promoter{guard: g, plane: plane, uptimes: map[string]uptime{}, handled: map[string]string{}}
}

func (p *promoter) reconcile(ctx context.Context) error {
	api := p.plane.API
	pods, podsErr := api.SystemPods(ctx, p.node.Name)
	published, publishedErr := kube.Get[corev1.ConfigMap](ctx, api, kube.SystemConfigMaps+"/"+knownGoodConfigMap)
	if err := errors.Join(podsErr, publishedErr); err != nil {
		clear(p.uptimes)
		return err
	}
	var failures error
	for _, program := range staticpod.Plane {
		pod := kube.PodOf(pods, program)
		if pod == nil {
			delete(p.uptimes, program)
			continue
		}
		revision := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		leaderElected := program != staticpod.APIServer
		hasLed := leaderElected && published.Data[program] == revision
		if p.handled[program] == revision || p.uptime(ctx, program, pod, hasLed) < promoteAfter {
			continue
		}
		if leaderElected && !hasLed {
			failures = errors.Join(failures, api.SetData(ctx, knownGoodConfigMap, map[string]string{program: revision}))
		}
		if failures == nil {
			failures = p.promote(ctx, program, revision)
		}
	}
	return failures
}

// uptime returns how long the pod has been seen to work. If its revision has led on any node, a standby counts.
func (p *promoter) uptime(ctx context.Context, program string, pod *corev1.Pod, hasLed bool) time.Duration {
	healthy := kube.PodReady(pod) && p.plane.Probe(ctx, program) == nil
	working := healthy && (hasLed || p.isWorking(ctx, program))
	if !working {
		delete(p.uptimes, program)
		return 0
	}
	container := string(pod.UID)
	for _, status := range pod.Status.ContainerStatuses {
		container += status.ContainerID
	}
	if p.uptimes[program].container != container {
		p.uptimes[program] = uptime{container: container, since: p.now()}
	}
	return p.now().Sub(p.uptimes[program].since)
}

// isWorking asks the pod itself. An API server has to serve on the node's address with no bootstrap pod there,
// and the others have to lead. A controller-manager also has to run the DaemonSet controller, which recovery needs.
func (p *promoter) isWorking(ctx context.Context, program string) bool {
	if program == staticpod.APIServer {
		return !p.plane.BootstrapStarted(program) && p.plane.API.Probe(ctx, "/readyz") == nil
	}
	metrics, err := p.plane.Own[program].Text(ctx, "/metrics")
	if err != nil {
		return false
	}
	leads := bytes.Contains(metrics, fmt.Appendf(nil, "\nleader_election_master_status{name=%q} 1\n", program))
	if program == staticpod.Scheduler {
		return leads
	}
	return leads && bytes.Contains(metrics, []byte(`workqueue_adds_total{name="daemonset"}`))
}

// promote takes the template from the ControllerRevision, since admission has changed the pod's own.
func (p *promoter) promote(ctx context.Context, program, revision string) error {
	name := program + "-" + revision
	stored, err := kube.Get[appsv1.ControllerRevision](ctx, p.plane.API, kube.SystemRevisions+"/"+name)
	if err != nil {
		return err
	}
	var set appsv1.DaemonSet
	if err := json.Unmarshal(stored.Data.Raw, &set); err != nil {
		return fmt.Errorf("reading the revision %s: %w", name, err)
	}
	if reason := whyNotBootstrap(program, &set.Spec.Template.Spec); reason != "" {
		p.log.Warn("a revision cannot run as a bootstrap pod, so the earlier one stays known good",
			"revision", name, "reason", reason)
		p.handled[program] = revision
		return nil
	}
	changed, err := p.plane.SaveKnownGood(program, set.Spec.Template)
	if err != nil {
		return err
	}
	if changed {
		p.log.Info("a revision is now known good", "revision", name)
	}
	p.handled[program] = revision
	return nil
}

func whyNotBootstrap(program string, spec *corev1.PodSpec) string {
	if staticpod.Main(program, spec) == nil {
		return "it has no container called " + program
	}
	if references := staticpod.APIReferences(spec); len(references) > 0 {
		return "it needs the API for " + strings.Join(references, ", ")
	}
	return ""
}
