package apply

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const (
	// addonPatience is how long a bootstrap retries an add-on while no object goes in and no pod is starting.
	addonPatience = 2 * time.Minute
	// addonLimit is how long it does so at most, since a pod may be starting for ever.
	addonLimit = 10 * time.Minute
)

// Addons is the last part of a bootstrap, which applies the add-ons and the pools. No add-on can make it fail.
// `render apply` may run from the moment that it begins, and once one has, it writes nothing more.
type Addons struct {
	applier Applier
	batch   *batch
	// stuck is why some objects are not in, other than a refusal.
	stuck     error
	takenOver bool
}

// BeginAddons records that the control plane is up, so that `render apply` may run.
func (a Applier) BeginAddons(ctx context.Context) (*Addons, error) {
	err := a.until(ctx, takingRecord, func(ctx context.Context) error {
		return a.API.SetData(ctx, record.ConfigMapName, map[string]string{record.AddonsPendingKey: a.Assets.Revision})
	})
	return &Addons{applier: a, batch: a.batchOf()}, err
}

// Until calls done until it returns nil, or an apply has taken over.
func (s *Addons) Until(ctx context.Context, what string, done func(context.Context) error) error {
	if s.takenOver {
		return nil
	}
	return s.applier.until(ctx, what, func(ctx context.Context) error {
		data, err := s.applier.API.RecordData(ctx)
		if err != nil {
			return err
		}
		revision := s.applier.Assets.Revision
		if data[record.AddonsPendingKey] == revision {
			return done(ctx)
		}
		s.takenOver = true
		if data[record.RevisionKey] != revision { // or else this output is in, and only an answer was lost
			s.applier.Log("`render apply` has taken over, and sees to the add-ons and the pools")
		}
		return nil
	})
}

// Apply tries the objects of some directories for as long as there is a sign of progress.
func (s *Addons) Apply(ctx context.Context, dirs ...string) error {
	s.batch = s.applier.batchOf(dirs...)
	began := s.applier.Clock.Now()
	lastProgress := began
	return s.Until(ctx, s.batch.waitsFor(), func(ctx context.Context) error {
		left := s.batch.left()
		s.stuck = s.batch.round(ctx)
		if s.stuck == nil {
			return nil
		}
		now := s.applier.Clock.Now()
		if s.batch.left() < left || s.podMayBeStarting(ctx) {
			lastProgress = now
		}
		if now.Sub(lastProgress) > addonPatience || now.Sub(began) > addonLimit {
			return nil
		}
		return s.stuck
	})
}

// podMayBeStarting reports whether a pod waits for a node or an image, and has not failed yet.
func (s *Addons) podMayBeStarting(ctx context.Context) bool {
	pending, err := kube.List[corev1.Pod](ctx, s.applier.API, kube.WithField(kube.Pods, "status.phase", "Pending"))
	hasFailed := func(c corev1.ContainerStatus) bool {
		return c.RestartCount > 0 || c.State.Waiting != nil && c.State.Waiting.Message != ""
	}
	return err != nil || slices.ContainsFunc(pending, func(pod corev1.Pod) bool {
		containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		return !slices.ContainsFunc(containers, hasFailed)
	})
}

// Finish records that the cluster is bootstrapped. It records the revision only if every object is in.
func (s *Addons) Finish(ctx context.Context, poolsPending bool) error {
	if !s.isComplete() {
		if err := s.finishWithout(ctx); err != nil {
			return err
		}
	}
	if !s.isComplete() {
		return nil
	}
	return s.Until(ctx, takingRecord, func(ctx context.Context) error {
		if err := s.applier.recordFinished(ctx, poolsPending); err != nil {
			return err
		}
		s.batch.logApplied()
		return nil
	})
}

func (s *Addons) isComplete() bool { return s.stuck == nil && len(s.batch.refused) == 0 }

// finishWithout gives up on the add-ons, but not on the pools: without those the cluster has no workers.
func (s *Addons) finishWithout(ctx context.Context) error {
	err := s.Until(ctx, takingRecord, func(ctx context.Context) error {
		return s.applier.API.SetData(ctx, record.ConfigMapName, map[string]string{record.BootstrappedKey: "true"})
	})
	if err != nil || s.takenOver {
		return err
	}
	s.warn()
	if !s.batch.needsEnabling {
		return nil
	}
	s.applier.Log("the bootstrap is recorded as finished, and only the pools are still waited for")
	return s.Until(ctx, s.batch.waitsFor(), func(ctx context.Context) error {
		s.stuck = s.batch.round(ctx)
		if s.batch.needsEnabling {
			return s.stuck
		}
		return nil
	})
}

func (s *Addons) warn() {
	log := s.applier.Log
	for _, refusal := range s.batch.refused {
		refusal.Warning = true
		log("%s", refusal)
	}
	if s.stuck != nil {
		log("warning: the API does not take %v", s.stuck)
	}
	log("warning: %d objects of %s are not applied; fix the cause, and run `render apply`",
		s.batch.left()+len(s.batch.refused), s.batch.what)
}
