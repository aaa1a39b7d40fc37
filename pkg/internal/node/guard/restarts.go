package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

const (
	// releaseAfter is longer than a program goes on answering after its signal, and than a bad start lasts.
	releaseAfter = 15 * time.Second
	// lockOutageLimit is longer than another node's restart keeps the lock out of reach.
	lockOutageLimit = time.Minute
	// kubeletHeadStart is for a kubelet that the same installation restarts. That starts no pod until the node's API
	// server has answered it once, and one that has lost its etcd takes a minute to say so.
	kubeletHeadStart = 15 * time.Second
)

// restarter restarts the programs whose files an installation has changed. It takes the restart lock first, and keeps
// that until they work again. If the lock stays out of reach it goes ahead: the API or etcd is down then, perhaps
// for want of this very restart.
type restarter struct {
	guard
	lock  restartLock
	plane *controlplane.Plane // nil on a dedicated etcd node

	// released is true once this process has seen that the node does not hold the lock.
	released bool
	// Each is zero unless that is so now.
	pendingSince     time.Time
	unreachableSince time.Time
	workingSince     time.Time
}

func newRestarter(g guard, plane *controlplane.Plane) *restarter {
	shared := g.machine.EtcdRestartLock
	if plane != nil {
		shared = configMapValue{plane.API}
	}
	return &restarter{guard: g, lock: restartLock{shared: shared, node: g.node.Name}, plane: plane}
}

func (r *restarter) job() job {
	return job{"restart programs whose files have changed", time.Second, r.reconcile}
}

func (r *restarter) reconcile(ctx context.Context) error {
	journal, err := installed.ReadJournal(r.machine.Host)
	if err != nil {
		return err
	}
	if len(journal.Restarts) > 0 && !journal.Unfinished {
		return r.restart(ctx, journal.Restarts)
	}
	r.pendingSince = time.Time{}
	r.unreachableSince = time.Time{}
	if r.released {
		return nil
	}
	return r.releaseIfWorking(ctx)
}

func (r *restarter) restart(ctx context.Context, programs []string) error {
	r.released = false // also after an error, which may be a lost answer
	r.workingSince = time.Time{}
	if r.pendingSince.IsZero() {
		r.pendingSince = r.now()
	}
	stallsAPIServer := r.plane != nil && slices.Contains(programs, staticpod.Etcd)
	if stallsAPIServer && r.now().Sub(r.pendingSince) < kubeletHeadStart {
		return nil
	}
	if err := r.awaitLock(ctx, programs); err != nil {
		return err
	}
	return installed.TakeRestarts(r.machine.Host, func(program string) error {
		if !slices.Contains(programs, program) {
			return fmt.Errorf("the restart lock does not name %s yet", program)
		}
		r.log.Info("restarting a program whose files have changed", "program", program)
		return r.machine.RestartProgram(program)
	})
}

// awaitLock returns nil if the restarts may begin.
func (r *restarter) awaitLock(ctx context.Context, programs []string) error {
	err := r.lock.acquire(ctx, programs)
	if _, held := errors.AsType[heldError](err); held || err == nil {
		r.unreachableSince = time.Time{}
		return err
	}
	if r.unreachableSince.IsZero() {
		r.unreachableSince = r.now()
	}
	if r.now().Sub(r.unreachableSince) < lockOutageLimit || ctx.Err() != nil {
		return err
	}
	r.log.Warn("going ahead without the restart lock", "error", err)
	return nil
}

func (r *restarter) releaseIfWorking(ctx context.Context) error {
	found, err := r.lock.read(ctx)
	if err == nil && found.holder != r.node.Name {
		r.released = true
		return nil
	}
	if err == nil {
		err = r.probe(ctx, found.programs)
	}
	if err != nil {
		r.workingSince = time.Time{}
		return err
	}
	if r.workingSince.IsZero() {
		r.workingSince = r.now()
	}
	if r.now().Sub(r.workingSince) < releaseAfter {
		return nil
	}
	return r.lock.release(ctx, found)
}

// probe never asks a bootstrap pod, which may run with the earlier files.
func (r *restarter) probe(ctx context.Context, programs []string) error {
	for _, program := range programs {
		var err error
		switch {
		case program == staticpod.Etcd && r.node.Etcd:
			err = r.machine.ProbeEtcd(ctx)
		case slices.Contains(staticpod.Plane, program) && r.plane != nil:
			err = r.plane.Probe(ctx, program)
		}
		if err != nil {
			return fmt.Errorf("%s does not work since its restart, so other nodes wait with theirs: %w", program, err)
		}
	}
	return nil
}
