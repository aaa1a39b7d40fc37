package change

import (
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// Task is a kind of step.
type Task string

// The tasks.
const (
	InstallEtcd         Task = "install --only etcd"
	InstallControlPlane Task = "install --only control-plane"
	InstallMachines     Task = "install"
	ApplyObjects        Task = "apply"
	// RefreshMachines is an install that changes only spare copies, and can wait.
	RefreshMachines Task = "refresh"
	RebootMachines  Task = "reboot"
	CreateMachines  Task = "create"
	ReplaceMachines Task = "replace"
	RetireMachines  Task = "retire"
	// Deploy does all of the others but ReplaceMachines.
	Deploy Task = "deploy"
)

// Step is one thing for the operator to do. Machines take their turns one at a time.
type Step struct {
	Task Task `json:"task"`
	// Machines has a pool's name for its unnamed machines.
	Machines []string `json:"machines,omitempty"`
	// Permits are what the command needs.
	Permits Permits `json:"allow,omitempty"`
	// Reboot is true of a deploy that needs --reboot.
	Reboot bool `json:"reboot,omitempty"`
}

// order returns the steps that put the plan into effect.
//
// Control-plane nodes come before the apply, so that a pod finds each file that it names. Workers come after it, so
// that they find a new endpoint or token in place. A minor upgrade reverses the first rule, since no kubelet may be
// newer than the API server. Machines go away last, when all that takes their place is there.
//
// A member of etcd is the exception to both. It leaves before another joins, which keeps the quorum small, and the
// others restart only once the new one has its vote.
func (p *Plan) order(newCluster bool) []Step {
	steps := []Step{}
	add := func(task Task, matches func(Machine) bool) {
		var names []string
		for _, m := range p.Machines {
			if matches(m) {
				names = append(names, m.Name)
			}
		}
		if len(names) > 0 {
			steps = append(steps, Step{Task: task, Machines: names})
		}
	}
	installs := func(m Machine) bool { return !m.New && (m.Effect == Install || m.Effect == Reboot) }
	installsAs := func(role Role) func(Machine) bool {
		return func(m Machine) bool { return installs(m) && m.Role == role }
	}
	changesPod := func(names ...string) func(Machine) bool {
		var files []string
		for _, name := range names {
			files = append(files, path.Join(paths.StaticPods, staticpod.FileName(name)))
		}
		return func(m Machine) bool { return installs(m) && overlap(m.written, files) }
	}

	installControlPlane := func() {
		add(InstallMachines, installsAs(Etcd))
		add(InstallMachines, installsAs(ControlPlane))
	}
	leavesEtcd := func(m Machine) bool { return slices.Contains(p.leavingMembers, m.Name) }
	joinsEtcd := func(m Machine) bool { return slices.Contains(p.joiningMembers, m.Name) }

	applyFirst := p.Kubernetes.raisesMinor() || p.changesMembers()
	if p.Kubernetes.raisesMinor() {
		add(InstallEtcd, changesPod(staticpod.Etcd))
		add(InstallControlPlane, changesPod(staticpod.Plane...))
	}
	add(RetireMachines, func(m Machine) bool { return m.Effect == Destroy && leavesEtcd(m) })
	if !applyFirst {
		installControlPlane()
	}
	if p.changesObjects() && !newCluster {
		steps = append(steps, Step{Task: ApplyObjects, Permits: p.applyPermits()})
	}
	add(CreateMachines, func(m Machine) bool { return m.New && joinsEtcd(m) })
	add(ReplaceMachines, func(m Machine) bool { return m.Effect == Replace && joinsEtcd(m) })
	if applyFirst {
		installControlPlane()
	}
	add(InstallMachines, installsAs(Worker))
	add(RefreshMachines, func(m Machine) bool { return m.Effect <= Apply })
	add(RebootMachines, func(m Machine) bool { return m.Effect == Reboot && !m.New })
	add(CreateMachines, func(m Machine) bool { return m.New && !joinsEtcd(m) })
	add(ReplaceMachines, func(m Machine) bool { return m.Effect == Replace && !joinsEtcd(m) })
	add(RetireMachines, func(m Machine) bool { return m.Effect == Destroy && !leavesEtcd(m) })
	return steps
}

// AsDeploy returns the one step that does all of the plan's. There is none if they are only an apply, or if a machine
// has to be made anew, which is the user's to do.
func (p *Plan) AsDeploy() (Step, bool) {
	deploy := Step{Task: Deploy}
	onMachines := false
	for _, step := range p.Steps {
		deploy.Permits = append(deploy.Permits, step.Permits...)
		deploy.Reboot = deploy.Reboot || step.Reboot || step.Task == RebootMachines
		onMachines = onMachines || step.Task != ApplyObjects
		switch step.Task {
		case RetireMachines:
			deploy.Permits = append(deploy.Permits, RemoveMachines)
		case ReplaceMachines:
			return Step{}, false
		}
	}
	slices.Sort(deploy.Permits)
	deploy.Permits = slices.Compact(deploy.Permits)
	return deploy, onMachines
}

func (p *Plan) applyPermits() Permits {
	var permits Permits
	if p.dropsName {
		permits = append(permits, APIEndpoint)
	}
	for _, b := range p.Breaks {
		permits = append(permits, b.Permit)
	}
	for _, o := range p.Objects {
		permits = append(permits, o.Permits...)
	}
	slices.Sort(permits)
	return slices.Compact(permits)
}
