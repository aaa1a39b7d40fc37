package install

import (
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// ActivationUnit puts the files into effect. It is a unit because an installation from
// a container cannot reach systemd, and because restarting containerd might end that container.
const ActivationUnit = "render-install.service"

const (
	activationPath = machine.UnitDir + "/" + ActivationUnit
	// activationLink is there while the activation is pending. The unit's last step removes it.
	activationLink = machine.UnitDir + "/multi-user.target.wants/" + ActivationUnit
)

// activation is what ActivationUnit does, and what its template sees. The names are words of an Exec line.
type activation struct {
	Enable, Disable, Stop, Start, Restart []string
	// Forget are the units that the config no longer has. They are stopped and disabled.
	Forget            []string
	RestartContainerd bool
	// Kernel is true if the kernel modules and sysctls are to be loaded.
	Kernel bool
}

func (a *activation) unit() ([]byte, error) { return tmpl.Execute("node/"+ActivationUnit, a) }

var (
	trustUnit = unitPath("render-trust.service")
	// unitInputs has the paths that a unit reads when it starts, besides its own file and drop-ins.
	unitInputs = map[string][]string{
		containerdUnit:   {paths.ContainerdConfig, paths.Environment, trustUnit},
		"docker.service": {paths.Environment, trustUnit},
		"kubelet.service": {
			paths.KubeletConfig, paths.Environment, paths.Keys + "/kubelet/", unitPath("kubelet-download.service"),
		},
		"render-guard.service": {paths.IdentityFile, paths.Keys + "/guard/"},
	}
	kernelInputs = []string{"/etc/modules-load.d/", "/etc/sysctl.d/"}
)

// changedPaths are those that a plan writes or removes.
type changedPaths []string

// include reports whether any of them starts with any of the prefixes.
func (c changedPaths) include(prefixes ...string) bool {
	for _, name := range c {
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) {
				return true
			}
		}
	}
	return false
}

// planActivation works out what systemd has to do for a plan to take effect.
// That includes what an earlier installation left to do, if its activation has not run.
func (in Installer) planActivation(m *machine.Machine, p plan) *activation {
	pending, isPending := in.pendingActivation()
	files := p.files
	if isPending && !pending.complete {
		files = m.AllFiles() // there is no telling which of them have taken effect
	}
	var changed changedPaths
	for _, f := range files {
		changed = append(changed, f.Path)
	}

	a := &activation{}
	for _, r := range p.removals {
		changed = append(changed, r.name)
		// If a run was cut short after a removal, only its activation still knows what kind of file that was.
		accountedFor := pending.complete && in.isDone(r)
		if !accountedFor && !in.Host.LinksTo(r.name, maskTarget) {
			a.addRemoval(m, r.name)
		}
	}
	a.Kernel = changed.include(kernelInputs...)
	a.RestartContainerd = changed.include(unitInputs[containerdUnit]...)
	for _, u := range m.Units {
		a.addState(u)
		hasNewFiles := changed.include(unitPath(u.Name)) || changed.include(unitInputs[u.Name]...)
		hasNewBinary := p.binary != nil && runs(u, p.binary.Path)
		if hasNewFiles || hasNewBinary {
			a.addRestart(u)
		}
	}
	a.addPending(m, pending.activation)

	a.Restart = slices.Compact(slices.Sorted(slices.Values(a.Restart)))
	a.Forget = slices.Compact(slices.Sorted(slices.Values(a.Forget)))
	return a
}

// isMount is true of a unit that is never restarted or stopped, since that would take etcd's data from under it.
func isMount(unit string) bool { return path.Ext(unit) == ".mount" }

// addRemoval restarts a unit that loses a drop-in, and forgets one that loses its file.
func (a *activation) addRemoval(m *machine.Machine, name string) {
	rest, inUnitDir := strings.CutPrefix(name, machine.UnitDir+"/")
	unit, _, isDropin := strings.Cut(rest, ".d/")
	belongsToUnit := inUnitDir && !strings.Contains(unit, "/")
	if !belongsToUnit || isMount(unit) {
		return
	}
	_, stays := findUnit(m, unit)
	switch {
	case isDropin:
		a.Restart = append(a.Restart, machine.ExecWord(unit))
	case !stays:
		a.Forget = append(a.Forget, machine.ExecWord(unit))
	}
}

// addState brings a unit to the state that the config asks for.
func (a *activation) addState(u machine.Unit) {
	name := machine.ExecWord(u.Name)
	switch {
	case u.Masked:
		a.Stop = append(a.Stop, name)
	case isEnabled(u):
		a.Enable = append(a.Enable, name)
		if !isTemplate(u) {
			a.Start = append(a.Start, name)
		}
	case u.Enabled != nil:
		a.Disable = append(a.Disable, name)
	}
}

func (a *activation) addRestart(u machine.Unit) {
	switch {
	case u.Name == containerdUnit:
		a.RestartContainerd = true
	case !u.Masked && !isMount(u.Name):
		a.Restart = append(a.Restart, machine.ExecWord(u.Name))
	}
}

// addPending takes over the restarts and stops of an earlier activation, unless the new config overrules them.
func (a *activation) addPending(m *machine.Machine, pending activation) {
	a.Kernel = a.Kernel || pending.Kernel
	a.RestartContainerd = a.RestartContainerd || pending.RestartContainerd
	for _, name := range pending.Restart {
		if !slices.Contains(a.Forget, name) {
			a.Restart = append(a.Restart, name)
		}
	}
	for _, name := range pending.Forget {
		isBack := slices.ContainsFunc(m.Units, func(u machine.Unit) bool { return machine.ExecWord(u.Name) == name })
		if !isBack {
			a.Forget = append(a.Forget, name)
		}
	}
}
