package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// ActivationUnit puts the files into effect. It is a unit because an installation from
// a container cannot reach systemd, and because restarting containerd might end that container.
const ActivationUnit = "render-install.service"

const activationLink = machine.UnitDir + "/multi-user.target.wants/" + ActivationUnit

// activation is what the unit's template sees. The names are words of an Exec line.
type activation struct {
	Enable, Disable, Stop, Start, Restart []string
	RestartContainerd, Kernel             bool
	// Forget are the units that are gone.
	Forget []string
}

func (h Host) prepareActivation(m *machine.Machine, written []machine.File, dropped []string) error {
	changed := slices.Clone(dropped)
	for _, f := range written {
		changed = append(changed, f.Path)
	}
	everything := h.exists(activationLink) // an earlier installation never took effect
	touches := func(prefixes ...string) bool {
		return everything || slices.ContainsFunc(changed, func(name string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		})
	}
	reads := map[string][]string{
		"containerd.service":   {paths.ContainerdConfig, paths.Environment, machine.UnitDir + "/render-trust.service"},
		"kubelet.service":      {paths.KubeletConfig, paths.Environment, paths.Keys + "/kubelet/", machine.UnitDir + "/kubelet-download.service"},
		"docker.service":       {paths.Environment, machine.UnitDir + "/render-trust.service"},
		"render-guard.service": {paths.IdentityFile, paths.Keys + "/guard/"},
	}
	a := activation{RestartContainerd: touches(reads["containerd.service"]...), Kernel: touches("/etc/modules-load.d/", "/etc/sysctl.d/")}
	for _, name := range dropped {
		rest, ofUnit := strings.CutPrefix(name, machine.UnitDir+"/")
		unit, _, isDropin := strings.Cut(rest, ".d/")
		switch {
		case !ofUnit || path.Ext(unit) == ".mount" || strings.Contains(unit, "/") || h.linksTo(name, "/dev/null"):
		case isDropin:
			a.Restart = append(a.Restart, machine.ExecWord(unit))
		case !slices.ContainsFunc(m.Units, func(u machine.Unit) bool { return u.Name == unit }):
			a.Forget = append(a.Forget, machine.ExecWord(unit))
		}
	}
	if pending, _ := h.read(path.Join(machine.UnitDir, ActivationUnit)); everything {
		for line := range strings.Lines(string(pending)) {
			name, stops := strings.CutPrefix(strings.TrimSpace(line), "ExecStart=-systemctl stop --no-block ")
			if stops && !slices.Contains(a.Forget, name) && !slices.ContainsFunc(m.Units, func(u machine.Unit) bool { return machine.ExecWord(u.Name) == name }) {
				a.Forget = append(a.Forget, name)
			}
		}
	}
	for _, u := range m.Units {
		name, stale := machine.ExecWord(u.Name), touches(append(reads[u.Name], path.Join(machine.UnitDir, u.Name))...)
		switch {
		case u.Name == "containerd.service":
			a.RestartContainerd = a.RestartContainerd || stale
		case stale && !u.Masked && path.Ext(u.Name) != ".mount": // that would take etcd's data from under it
			a.Restart = append(a.Restart, name)
		}
		switch {
		case u.Masked:
			a.Stop = append(a.Stop, name)
		case u.Enabled != nil && *u.Enabled:
			a.Enable = append(a.Enable, name)
			if !strings.Contains(u.Name, "@.") { // a template has no instance to start
				a.Start = append(a.Start, name)
			}
		case u.Enabled != nil:
			a.Disable = append(a.Disable, name)
		}
	}
	slices.Sort(a.Restart)
	a.Restart = slices.Compact(a.Restart)
	text, err := tmpl.Execute("node/"+ActivationUnit, a)
	if err != nil {
		return err
	}
	target, err := h.path(path.Join(machine.UnitDir, ActivationUnit))
	if err != nil {
		return err
	}
	return errors.Join(durable.WriteFile(target, text, 0o644), h.symlink(activationLink, path.Join(machine.UnitDir, ActivationUnit)))
}

// links returns the target of each link that masks a unit, or enables one of the machine's own.
func links(m *machine.Machine) map[string]string {
	all := map[string]string{}
	for _, u := range m.Units {
		if u.Masked {
			all[path.Join(machine.UnitDir, u.Name)] = "/dev/null"
		}
		options, _ := unit.DeserializeOptions(strings.NewReader(u.Contents)) // Ignition's parser has accepted it
		for _, option := range options {
			if option.Section != "Install" || option.Name != "WantedBy" || u.Enabled == nil || !*u.Enabled || strings.Contains(u.Name, "@.") {
				continue
			}
			for target := range strings.FieldsSeq(option.Value) {
				all[path.Join(machine.UnitDir, target+".wants", u.Name)] = path.Join(machine.UnitDir, u.Name)
			}
		}
	}
	return all
}

func (h Host) hasLinks(m *machine.Machine) bool {
	for name, target := range links(m) {
		if !h.linksTo(name, target) {
			return false
		}
	}
	return true
}

func (h Host) link(m *machine.Machine) (err error) {
	for name, target := range links(m) {
		err = errors.Join(err, h.symlink(name, target))
	}
	return err
}

func (h Host) linksTo(name, target string) bool {
	link, err := h.path(name)
	current, _ := os.Readlink(link)
	return err == nil && current == target
}

func (h Host) symlink(name, target string) error {
	link, err := h.path(name)
	if err != nil || h.linksTo(name, target) {
		return err
	}
	if err := h.backUp(name); err != nil {
		return err
	}
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
}

// Activate runs ActivationUnit on the host that this process runs on.
func Activate(ctx context.Context) error {
	for _, args := range [][]string{{"daemon-reload"}, {"start", ActivationUnit}} {
		if output, err := exec.CommandContext(ctx, "systemctl", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("systemctl %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(string(output)))
		}
	}
	return nil
}
