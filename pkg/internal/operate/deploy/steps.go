package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// harmlessAtOnce is how many machines get at the same time what cannot take anything down.
const harmlessAtOnce = 8

// work is what a step does to one machine.
type work func(context.Context, *survey.Machine) error

// steps returns those for a cluster that is up. What an earlier deploy left unchecked comes first.
// A Node gains labels and loses taints before any object may count on that, and the reverse happens last.
func (r *run) steps(ctx context.Context, changes change.Plan) ([]step, error) {
	var steps []step
	add := func(s step) {
		if len(s.machines) > 0 {
			steps = append(steps, s)
		}
	}
	add(r.stepOn("check, after an earlier deploy", r.unchecked(changes), 1, r.conclude))
	steps = append(steps, r.firstRotationSteps()...)
	add(r.stepOn("set labels and lift taints", r.nodesWith(opensNode), harmlessAtOnce, r.openNode))
	losesMember := slices.ContainsFunc(r.machines(r.selects), func(m *survey.Machine) bool { return m.Leaving != nil })
	if changes.RaisesMinor() || losesMember {
		add(r.stepOn("take a snapshot of etcd", r.snapshotTaker(), 1, r.snapshot))
	}
	for _, s := range changes.Steps {
		if s.Task == change.ApplyObjects {
			steps = append(steps, step{title: "apply the objects", take: r.applyObjects})
			continue
		}
		for _, machineStep := range r.machineSteps(s, changes) {
			add(machineStep)
		}
	}
	add(r.stepOn("remove labels and add taints", r.nodesWith(closesNode), harmlessAtOnce, r.closeNode))
	last, err := r.lastRotationSteps(ctx)
	return append(steps, last...), err
}

// unchecked returns the machines that an earlier deploy has begun on, and that no later step would repair.
func (r *run) unchecked(changes change.Plan) []*survey.Machine {
	return r.machines(func(m *survey.Machine) bool {
		if !r.selects(m) || !m.Installed() || !m.Unverified() {
			return false
		}
		hasStep := slices.ContainsFunc(changes.Machines, func(other change.Machine) bool {
			return other.Name == m.Name && mayRepair(changes, other, m.Report.Mark())
		})
		return !hasStep
	})
}

// mayRepair reports whether a machine's next change is about what its mark is about. In an upgrade every machine has
// a change to come, also one whose new static pods have failed.
func mayRepair(changes change.Plan, outcome change.Machine, mark *agentapi.Mark) bool {
	isOfPods := mark != nil && len(mark.Pods) > 0 && len(mark.Units) == 0
	if changes.RaisesMinor() && isOfPods && !outcome.New {
		return slices.ContainsFunc(mark.Pods, func(pod string) bool { return slices.Contains(outcome.Pods, pod) })
	}
	return outcome.Effect >= change.Install
}

// machineSteps returns a step of the model as one for the control plane's machines and one for the workers.
func (r *run) machineSteps(s change.Step, changes change.Plan) []step {
	machines := r.machinesOf(s)
	controlPlane := slices.DeleteFunc(slices.Clone(machines), isWorker)
	workers := slices.DeleteFunc(machines, isControlPlane)
	both := func(title string, workersAtOnce int, do work) []step {
		return []step{r.stepOn(title, controlPlane, 1, do), r.stepOn(title, workers, workersAtOnce, do)}
	}
	switch s.Task {
	case change.InstallEtcd:
		return both("upgrade etcd", 1, r.updater("etcd"))
	case change.InstallControlPlane:
		return both("upgrade the control plane's static pods", 1, r.updater("control-plane"))
	case change.InstallMachines:
		if r.Reboot && slices.ContainsFunc(changes.Machines, reboots(s.Machines)) {
			return both("install, and reboot if that takes it", r.workersAtOnce(), r.updater(""))
		}
		return both("install", r.workersAtOnce(), r.updater(""))
	case change.RefreshMachines:
		return both("update the files that no pod depends on", r.workersAtOnce(), r.updater(""))
	case change.CreateMachines, change.ReplaceMachines:
		return both("add to the cluster", harmlessAtOnce, r.add)
	case change.RetireMachines:
		return both("take out of the cluster", 1, r.retire)
	}
	return nil // a machine that needs a reboot gets it along with its install, so that it is drained only once
}

func reboots(among []string) func(change.Machine) bool {
	return func(m change.Machine) bool { return m.Effect == change.Reboot && slices.Contains(among, m.Name) }
}

// machinesOf puts those first that are in trouble. The edit may be their repair, and then it is proven on them
// before a healthy one gets it.
func (r *run) machinesOf(s change.Step) []*survey.Machine {
	inStep := map[string]bool{}
	for _, name := range s.Machines {
		inStep[name] = true
	}
	machines := r.machines(func(m *survey.Machine) bool {
		if !inStep[m.Name] {
			return false
		}
		onlyWaitsForReboot := s.Task == change.InstallMachines && !r.Reboot && !r.hasWork(m)
		return !onlyWaitsForReboot
	})
	slices.SortStableFunc(machines, func(a, b *survey.Machine) int { return urgency(b) - urgency(a) })
	return machines
}

func urgency(m *survey.Machine) int {
	switch {
	case !m.Installed():
		return 0
	case m.IsMember() && !m.Report.Serves(staticpod.Etcd):
		return 3
	case m.Unverified():
		return 2
	case m.Role == change.ControlPlane && !m.Report.Serves(staticpod.APIServer):
		return 1
	}
	return 0
}

func (r *run) workersAtOnce() int {
	workers := r.machines(func(m *survey.Machine) bool { return r.selects(m) && isWorker(m) })
	count, _ := intstr.GetScaledValueFromIntOrPercent(&r.MaxUnavailable, len(workers), false) // the flag is valid
	return max(count, 1)
}

// stepOn returns a step that works on some machines at a time. After a failure it begins no other, and lets those
// finish that it has begun. A machine that an earlier deploy left unverified has its turn alone.
func (r *run) stepOn(title string, machines []*survey.Machine, atOnce int, do work) step {
	take := func(ctx context.Context) error {
		var group errgroup.Group
		group.SetLimit(atOnce)
		var failed atomic.Bool
		errs := make([]error, len(machines))
		for i, m := range machines {
			alone := m.Unverified()
			group.Go(func() error {
				if failed.Load() {
					return nil
				}
				err := r.checkLock()
				if err == nil {
					err = do(ctx, m)
				}
				if err != nil {
					failed.Store(true)
					errs[i] = fmt.Errorf("%s: %w", m.Name, err)
				}
				return nil
			})
			if alone {
				_ = group.Wait() // the errors are in errs
			}
		}
		_ = group.Wait() // likewise
		return errors.Join(errs...)
	}
	return step{title: title, machines: machines, take: take}
}

// applyObjects waives the check for version skew. The preflight has made the part of it that is about kubelets.
// The rest is about etcd and static pods, which this run has seen to, and of which the API learns only later.
func (r *run) applyObjects(ctx context.Context) error {
	if err := r.awaitRestarts(ctx); err != nil {
		return err
	}
	if err := r.awaitAPI(ctx, r.Timeout); err != nil {
		return err
	}
	ctx, cancel := r.within(ctx, max(r.Timeout, applyTimeout))
	defer cancel()
	allow := append(r.applyPermits(), change.Skew)
	return r.Apply(ctx, r.client(), apply.Options{Allow: allow, Print: func(string) {}})
}
