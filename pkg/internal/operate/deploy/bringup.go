package deploy

import (
	"context"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// creationSteps make a new cluster, or go on with one whose bootstrap has not finished. No machine is healthy
// before the others run, so all are installed first. The first control-plane node then bootstraps the cluster by
// itself, just as it does after a first boot.
func (r *run) creationSteps() []step {
	answering := r.machines(func(m *survey.Machine) bool { return r.selects(m) && m.Config != nil && m.Report != nil })
	var steps []step
	if behind := slices.DeleteFunc(slices.Clone(answering), r.isCurrent); len(behind) > 0 {
		steps = append(steps, r.stepOn("install", behind, harmlessAtOnce, r.setUp))
	}
	leftOut := r.machines(func(m *survey.Machine) bool { return isControlPlane(m) && !r.selects(m) && !m.Installed() })
	if len(leftOut) > 0 {
		return steps
	}
	bootstraps := func(m *survey.Machine) bool { return m.Config != nil && m.Config.BootstrapUnit() != "" }
	steps = append(steps, r.stepOn("wait for the bootstrap", r.machines(bootstraps), 1, r.awaitBootstrap))
	if others := slices.DeleteFunc(answering, bootstraps); len(others) > 0 {
		steps = append(steps, r.stepOn("wait for the other machines", others, harmlessAtOnce, r.conclude))
	}
	return steps
}

func (r *run) isCurrent(m *survey.Machine) bool { return !r.needsInstall(m) }

// awaitBootstrap also waits on a machine that has booted its config, and so has no mark.
func (r *run) awaitBootstrap(ctx context.Context, m *survey.Machine) error {
	if err := r.awaitHealth(ctx, m); err != nil {
		return err
	}
	return r.conclude(ctx, m)
}

// repairSteps bring the control plane's machines to the output while the API is down, in the hope that this is
// what it lacks. Nothing can be drained, and no machine is healthy before the API is back. Of an upgrade they take
// only the static pods, since no kubelet may run ahead of the API server.
func (r *run) repairSteps(changes change.Plan) []step {
	parts := map[change.Task]string{change.InstallEtcd: "etcd", change.InstallControlPlane: "control-plane"}
	if !changes.RaisesMinor() {
		parts = map[change.Task]string{change.InstallMachines: "", change.RefreshMachines: ""}
	}
	isHidden := r.hiddenAPIServer() != nil
	isNoCause := func(m *survey.Machine) bool { return isWorker(m) || isHidden && !m.Unverified() }
	var steps []step
	for _, s := range changes.Steps {
		only, repairs := parts[s.Task]
		machines := slices.DeleteFunc(r.machinesOf(s), isNoCause)
		if !repairs || len(machines) == 0 {
			continue
		}
		update := func(ctx context.Context, m *survey.Machine) error {
			if err := r.update(ctx, m, only); err != nil {
				return err
			}
			return r.awaitKubelet(ctx, m)
		}
		steps = append(steps, r.stepOn("install, while the API is down", machines, 1, update))
	}
	awaitAPI := func(ctx context.Context) error { return r.awaitAPI(ctx, r.Timeout) }
	return append(steps, step{title: "wait for the API, and then plan the rest", take: awaitAPI})
}
