package deploy

import (
	"context"
	"maps"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// plan is what one look at the cluster has found to do.
type plan struct {
	changes change.Plan
	// objects has a line for each object that changes.
	objects []string
	steps   []step
	// provisional is true if the cluster is not up, so that the plan only goes as far as bringing it up.
	provisional bool
	// rebootsOwed are the machines that would be rebooted, were that allowed.
	rebootsOwed []string
	warnings    []string
}

// step is one line of a plan.
type step struct {
	title    string
	machines []*survey.Machine
	take     func(context.Context) error
}

// makePlan looks at the cluster, and refuses or plans. It changes nothing.
func (r *run) makePlan(ctx context.Context) (plan, error) {
	if err := r.survey(ctx); err != nil {
		return plan{}, err
	}
	if err := r.checkCluster(); err != nil {
		return plan{}, err
	}
	waived, err := r.checkRotations(ctx)
	if err != nil {
		return plan{}, err
	}
	c := r.cluster
	p := plan{provisional: !c.Bootstrapped || c.API == nil, warnings: waived}
	if !p.provisional && r.selectsObjects() {
		preflight := apply.Options{
			Preflight: true,
			Allow:     r.applyPermits(),
			Print:     func(line string) { p.objects = append(p.objects, line) },
			PrintKept: func(line string) { p.warnings = append(p.warnings, line) },
		}
		if err := r.Apply(ctx, c.API, preflight); err != nil {
			return plan{}, err
		}
	}
	objectsDiffer := !p.provisional && (len(p.objects) > 0 || c.Revision != r.Surveyor.Assets.Revision)
	p.changes = change.Towards(r.running(objectsDiffer && r.selectsObjects()), r.Surveyor.Assets.Record)
	if err := r.checkPlan(p.changes); err != nil {
		return plan{}, err
	}

	p.warnings = slices.Concat(p.warnings, p.changes.Warnings, r.warnings(objectsDiffer))
	switch {
	case !c.Bootstrapped:
		p.steps = r.creationSteps()
	case c.API == nil:
		p.steps = r.repairSteps(p.changes)
	default:
		p.steps, err = r.steps(ctx, p.changes)
	}
	if len(p.steps) == 0 {
		p.warnings = append(p.warnings, r.healthWarnings()...)
	}
	for _, m := range p.changes.Machines {
		if m.Effect == change.Reboot && !r.Reboot {
			p.rebootsOwed = append(p.rebootsOwed, m.Name)
		}
	}
	return p, err
}

// survey gives an API that is only restarting the time to come back, as after a deploy that was killed.
func (r *run) survey(ctx context.Context) error {
	cluster, err := r.Surveyor.Survey(ctx)
	if err == nil && cluster.Bootstrapped && cluster.API == nil && r.awaitAPI(ctx, apiGrace) == nil {
		cluster, err = r.Surveyor.Survey(ctx)
	}
	if err == nil && forgottenBootstrapper(cluster) != nil { // the bootstrap may have ended during the survey
		cluster, err = r.Surveyor.Survey(ctx)
	}
	if err != nil {
		return err
	}
	r.cluster = cluster
	r.api = cluster.API
	r.progress = nil
	clear(r.skipped)
	return r.lockAnswering(ctx)
}

func (r *run) warnings(objectsDiffer bool) []string {
	var warnings []string
	if c := r.cluster; c.Bootstrapped && c.EndpointErr != nil {
		warnings = append(warnings, endpointWarning(c))
	}
	if objectsDiffer && !r.selectsObjects() {
		warnings = append(warnings, "the cluster's objects are behind this output, and --pool and --node leave them so")
	}
	for _, m := range r.machines(r.selects) {
		if warning := m.Drift.Keys.Warning; warning != "" {
			warnings = append(warnings, m.Name+": "+warning)
		}
	}
	return warnings
}

func endpointWarning(c *survey.Cluster) string {
	if c.API == nil {
		return c.EndpointErr.Error()
	}
	return c.EndpointErr.Error() + "; using a control-plane node instead, as is usual while api.vip is new"
}

// healthWarnings are for a plan with no step, which would otherwise pass for a healthy cluster.
func (r *run) healthWarnings() []string {
	var warnings []string
	for _, m := range r.machines(r.selects) {
		if m.Report == nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(m.Report.Programs)) {
			if m.Report.Programs[name].Problem != "" {
				warnings = append(warnings, m.Name+": "+name+" is not healthy; `render status` says more")
			}
		}
	}
	return warnings
}

// applyPermits adds what this run sees to itself: it checks each phase of a rotation, and it removes a member of etcd
// before the record loses it.
func (r *run) applyPermits() change.Permits {
	permits := append(slices.Clone(r.Allow), change.Rotation)
	if r.Allow.Has(change.RemoveMachines) {
		return append(permits, change.EtcdMembers)
	}
	return permits
}

// running returns the selected part of the cluster, as the model of change takes it.
func (r *run) running(objectsDiffer bool) change.Running {
	running := change.Running{ObjectsDiffer: objectsDiffer}
	if r.cluster.Bootstrapped {
		running.Kubernetes = r.oldestVersion()
	}
	for _, m := range r.machines(r.selects) {
		if m.Report != nil || m.Config == nil {
			running.Machines = append(running.Machines, r.found(m))
		}
	}
	return running
}

// oldestVersion goes by the machines, since an upgrade installs those last.
func (r *run) oldestVersion() string {
	wanted := r.Surveyor.Assets.Record.Kubernetes
	oldest := wanted
	for _, m := range r.machines(isControlPlane) {
		if !m.Installed() {
			continue
		}
		version := m.Report.Identity().Kubernetes
		isOlder := oldest == wanted || record.Minor(version) < record.Minor(oldest)
		if version != "" && version != wanted && isOlder {
			oldest = version
		}
	}
	return oldest
}

func (r *run) found(m *survey.Machine) change.Found {
	found := change.Found{Name: m.Name, Role: m.Role, JoinsEtcd: m.Joining, LeavesEtcd: m.Leaving != nil}
	if m.Config == nil {
		// Once etcd has let go of a dedicated member, only the record knows the machine. So it goes before the apply.
		found.LeavesEtcd = found.LeavesEtcd || r.wasMember(m)
		return found
	}
	found.Config = m.Config.Model
	found.Bare = m.Report.Bare()
	found.Files = m.FileChanges()
	found.Differences = m.Differences(r.Agents.Build(m.Report.Arch))
	for _, name := range r.renewsAlong(m) {
		found.Differences = append(found.Differences, name+" is not of the CA that signs")
	}
	found.RebootPending = m.Report.RebootPending()
	if m.Drift.Keys.Unrecorded && len(found.Differences) == 0 {
		found.Chores = append(found.Chores, "it has no record yet of which SSH keys are the config's")
	}
	return found
}
