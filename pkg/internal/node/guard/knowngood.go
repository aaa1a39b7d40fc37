package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/boot"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const (
	// proof is how long a revision must do its job without a break to become known good.
	proof = 20 * time.Second
	// provenName is the ConfigMap by which a leader's guard tells the others, whose standbys can prove nothing.
	provenName = "known-good"
)

// keeper keeps the bootstrap pods on disk in step with the revisions that have done their job.
type keeper struct {
	plane  *boot.Plane
	log    progress.Log
	stints map[string]stint
	kept   map[string]string // the revision on disk, as far as this process knows
}

// stint is one container's unbroken time at work.
type stint struct {
	container string
	since     time.Time
}

func newKeeper(plane *boot.Plane, log progress.Log) *keeper {
	return &keeper{plane, log, map[string]stint{}, map[string]string{}}
}

func (k *keeper) learn(ctx context.Context) error {
	pods, podsErr := k.plane.API.SystemPods(ctx, k.plane.Node.Name)
	proven, err := kube.Get[corev1.ConfigMap](ctx, k.plane.API, kube.SystemConfigMaps+"/"+provenName)
	if err = errors.Join(podsErr, err); err != nil {
		clear(k.stints)
		return err
	}
	for _, program := range staticpod.Plane {
		pod := kube.PodOf(pods, program)
		if pod == nil {
			delete(k.stints, program)
			continue
		}
		revision := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		provenElsewhere := program != staticpod.APIServer && proven.Data[program] == revision
		if k.kept[program] == revision || !k.worked(ctx, program, pod, provenElsewhere) {
			continue
		}
		if program != staticpod.APIServer && !provenElsewhere {
			err = errors.Join(err, k.plane.API.SetData(ctx, provenName, map[string]string{program: revision}))
		}
		if err == nil {
			err = k.keep(ctx, program, revision)
		}
	}
	return err
}

// worked reports whether the pod has done its job for long enough. For a standby of a
// revision that has led elsewhere, running here is job enough.
func (k *keeper) worked(ctx context.Context, program string, pod *corev1.Pod, provenElsewhere bool) bool {
	working := kube.PodReady(pod) && k.plane.Probe(ctx, program) == nil && (provenElsewhere || k.doesJob(ctx, program))
	if !working {
		delete(k.stints, program)
		return false
	}
	container := string(pod.UID)
	for _, c := range pod.Status.ContainerStatuses {
		container += c.ContainerID
	}
	if k.stints[program].container != container {
		k.stints[program] = stint{container, time.Now()}
	}
	return time.Since(k.stints[program].since) >= proof
}

// doesJob asks the pod itself: an API server has to serve on the node's address with no
// stand-in, and the others have to lead. Recovery rests on the DaemonSet controller.
func (k *keeper) doesJob(ctx context.Context, program string) bool {
	if program == staticpod.APIServer {
		return !boot.Seeded(program) && k.plane.API.Probe(ctx, "/readyz") == nil
	}
	metrics, err := k.plane.Own[program].Text(ctx, "/metrics")
	leads := err == nil && bytes.Contains(metrics, fmt.Appendf(nil, "\nleader_election_master_status{name=%q} 1\n", program))
	return leads && (program == staticpod.Scheduler || bytes.Contains(metrics, []byte(`workqueue_adds_total{name="daemonset"}`)))
}

func (k *keeper) keep(ctx context.Context, program, revision string) error {
	stored, err := kube.Get[appsv1.ControllerRevision](ctx, k.plane.API, kube.SystemRevisions+"/"+program+"-"+revision)
	if err != nil {
		return err
	}
	var set appsv1.DaemonSet
	if err := json.Unmarshal(stored.Data.Raw, &set); err != nil {
		return fmt.Errorf("reading the revision %s: %w", stored.Name, err)
	}
	template := set.Spec.Template
	if needs := staticpod.APIReferences(&template.Spec); len(needs) > 0 || staticpod.Main(program, &template.Spec) == nil {
		k.kept[program] = revision
		k.log("%s cannot stand in for itself, so the earlier revision stays the known good one; it needs a container called %s, and none of: %s",
			stored.Name, program, strings.Join(needs, ", "))
		return nil
	}
	files, err := staticpod.Files(staticpod.Bootstrap(program, template, k.plane.Node.Node, paths.Keys))
	if err != nil {
		return err
	}
	target, pod := path.Join(paths.KnownGoodPods, boot.PodFile(program)), files[boot.PodFile(program)].Data
	if earlier, _ := os.ReadFile(target); !bytes.Equal(earlier, pod) {
		if err := durable.WriteFile(target, pod, 0o600); err != nil {
			return err
		}
		k.log("%s is now the known good revision", stored.Name)
	}
	k.kept[program] = revision
	return nil
}
