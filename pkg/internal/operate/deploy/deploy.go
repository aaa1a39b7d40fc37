// Package deploy is `render deploy`: it brings every machine and object to an output, in the order of model/change.
//
//   - Every refusal that can be foreseen comes before the first change.
//   - It keeps no state on the operator's machine. What a later run has to know is on the machine that it is about,
//     or on that machine's Node, and is put there before the change. So a run can be killed anywhere.
//   - A machine that has been changed is found healthy before the next is begun, by this run or a later one.
//   - A healthy member of etcd is disturbed only while all the others are healthy.
//   - It uncordons only what it has cordoned.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/rotation"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Deployer takes one output to its cluster.
type Deployer struct {
	Surveyor survey.Surveyor
	Agents   Agents
	Lock     Lock
	// Apply is `render apply`.
	Apply func(context.Context, *kube.Client, apply.Options) error
	// Version is this program's. Only an output of the same is deployed.
	Version string
	Clock   clock.Clock
	// Print takes the lines of the plan, and Log those of progress.
	Print func(line string)
	Log   progress.Log
}

// Options are those of one `render deploy`.
type Options struct {
	DryRun bool
	// Reboot lets it reboot the machines on which a change takes effect only then.
	Reboot bool
	// Pools and Nodes, if either has any, are all that it works on.
	Pools, Nodes []string
	// MaxUnavailable is how many workers it works on at a time.
	MaxUnavailable intstr.IntOrString
	Allow          change.Permits
	// Timeout is for each thing that it waits for, such as a drain or a machine's health.
	Timeout time.Duration
}

// run is one `render deploy`. Workers are updated side by side, and share only what mutex guards.
type run struct {
	Deployer
	Options
	cluster *survey.Cluster
	began   time.Time
	// progress is nil while the API does not answer. Only steps that work on no machine change it.
	progress rotation.Progress

	mutex sync.Mutex
	api   *kube.Client
	// skipped says, for each worker that did not answer, why not.
	skipped map[string]error
}

// Run deploys the output, or with DryRun only prints the plan. It reports whether the plan has any step.
func (d Deployer) Run(ctx context.Context, options Options) (differs bool, err error) {
	r := &run{Deployer: d, Options: options, began: d.Clock.Now(), skipped: map[string]error{}}
	if err := r.checkOutput(); err != nil {
		return false, err
	}
	if err := r.checkSelection(ctx); err != nil {
		return false, err
	}
	if !r.DryRun {
		defer r.Lock.Release()
		if err := r.lockControlPlane(ctx); err != nil {
			return false, err
		}
	}
	p, err := r.makePlan(ctx)
	if err != nil {
		return false, err
	}
	r.printPlan(p)
	if r.DryRun {
		r.logRebootsOwed(p)
		return len(p.steps) > 0, r.unreached()
	}
	return len(p.steps) > 0, r.carryOut(ctx, p)
}

// carryOut plans again after a plan that was made without a working cluster, since only that can tell the rest.
func (r *run) carryOut(ctx context.Context, p plan) error {
	changes := len(p.steps) > 0
	if err := r.takeSteps(ctx, p); err != nil {
		return err
	}
	if p.provisional {
		rest, err := r.makePlan(ctx)
		if err != nil {
			return err
		}
		if rest.provisional {
			return errors.New("the cluster is not up yet; `render status` says what it waits for")
		}
		if len(rest.steps) > 0 {
			r.printPlan(rest)
		}
		if err := r.takeSteps(ctx, rest); err != nil {
			return err
		}
		p = rest
	}
	r.logRebootsOwed(p)
	r.logRotations(ctx)
	if err := r.unreached(); err != nil {
		return err
	}
	if changes {
		r.Log("deployed %s in %s", r.Surveyor.Assets.Record.Name, r.elapsed())
	}
	return nil
}

func (r *run) logRebootsOwed(p plan) {
	if len(p.rebootsOwed) > 0 {
		r.Log("some changes wait for a reboot; run this again with --reboot, for %s", strings.Join(p.rebootsOwed, ", "))
	}
}

func (r *run) takeSteps(ctx context.Context, p plan) error {
	if err := r.rememberNodes(ctx); err != nil {
		return err
	}
	for i, s := range p.steps {
		if err := r.checkLock(); err != nil {
			return err
		}
		r.Log("step %d of %d, at %s: %s", i+1, len(p.steps), r.elapsed(), s.title)
		if err := s.take(ctx); err != nil {
			return r.stopped(err)
		}
	}
	return nil
}

// stopped says how to go on.
func (r *run) stopped(err error) error {
	const advice = "The deploy has stopped here, and has left the rest as it was. `render status` says more. " +
		"Fix the cause, or take the edit back and render, and then run this again."
	if _, badInput := diag.As(err); badInput {
		r.Log("%s", advice)
		return err
	}
	return fmt.Errorf("%w\n%s", err, advice)
}

func (r *run) elapsed() time.Duration { return r.Clock.Now().Sub(r.began).Round(time.Second) }

// logFor returns a log whose lines start with a machine's name.
func (r *run) logFor(m *survey.Machine) progress.Log {
	return func(format string, args ...any) { r.Log("  %s: %s", m.Name, fmt.Sprintf(format, args...)) }
}
