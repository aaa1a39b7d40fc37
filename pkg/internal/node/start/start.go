// Package start is `render start`: it bootstraps a cluster from its first control-plane node.
//
// It keeps no state of its own. Each step looks at the node and the API, so a run can be killed anywhere
// and run again. An error never stops a bootstrap pod, no add-on makes a run fail, and a cluster that has been
// bootstrapped is never taken back to this output.
package start

import (
	"context"
	"log/slog"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

// starter is one run. It holds the control plane's lock until the hand-over, which keeps the guard out.
type starter struct {
	plane   *controlplane.Plane
	output  *apply.Assets
	applier apply.Applier
	clock   clock.Clock
	log     progress.Log
	unlock  func()

	// found is set once the API answers.
	found clusterState
	// addons is set once only the add-ons and the pools are left.
	addons *apply.Addons
	// poolsPending is true if this run has to leave the pools out.
	poolsPending bool
}

// clusterState is how far an earlier run took the cluster.
type clusterState int

const (
	// unfinished is a new cluster, or one whose bootstrap was cut short. The whole output is applied.
	unfinished clusterState = iota
	// lacksAddons has the control plane of this same output. The add-ons and the pools are applied.
	lacksAddons
	// lacksPools was bootstrapped from this same output, before it had Cluster API. The pools are applied.
	lacksPools
	// bootstrapped is a cluster that this node only rejoins. Nothing is applied.
	bootstrapped
)

// Run bootstraps the cluster, or rejoins it. It retries whatever is not bad input, until ctx ends.
func Run(ctx context.Context, machine controlplane.Machine, output *apply.Assets, log progress.Log) error {
	plane, err := connect(ctx, machine, output, log)
	if err != nil {
		return err
	}
	unlock, err := plane.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	s := &starter{
		plane:   plane,
		output:  output,
		applier: apply.Applier{API: plane.API, Assets: output, Clock: machine.Clock, Log: log},
		clock:   machine.Clock,
		log:     log,
		unlock:  unlock,
	}
	return s.run(ctx)
}

func connect(
	ctx context.Context, machine controlplane.Machine, output *apply.Assets, log progress.Log,
) (*controlplane.Plane, error) {
	node, err := machine.ControlPlaneIdentity()
	if err != nil {
		return nil, err
	}
	if err := checkHost(machine.Host, node, output); err != nil {
		return nil, err
	}
	now := machine.Clock.Now()
	deadline, _ := ctx.Deadline()
	credentials, err := output.AdminCredentials(now, max(deadline.Sub(now), 0))
	if err != nil {
		return nil, err
	}
	return controlplane.New(machine, node, credentials, slog.New(progressHandler{log: log}))
}

func (s *starter) run(ctx context.Context) error {
	steps := []struct {
		title string
		run   func(context.Context) error
	}{
		{"start the bootstrap control plane", s.startBootstrapPods},
		{"wait for the API", s.awaitAPI},
		{"apply the control plane and the network", s.applyManifests},
		{"wait for the control plane's own pods", s.awaitOwnPods},
		{"hand over", s.handOver},
		{"wait for this node", s.awaitOwnNode},
		{"apply the add-ons and the pools", s.applyRest},
		{"record that the bootstrap has finished", s.finish},
	}
	began := s.clock.Now()
	elapsed := func() float64 { return s.clock.Now().Sub(began).Seconds() }
	for i, step := range steps {
		s.log("step %d of %d, at %.1f s: %s", i+1, len(steps), elapsed(), step.title)
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	s.log("the cluster %s is up, after %.1f s", s.output.Record.Name, elapsed())
	return nil
}
