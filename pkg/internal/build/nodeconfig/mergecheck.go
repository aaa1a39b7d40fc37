package nodeconfig

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/fragment"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// checkMerged validates a machine's raw configs against the rest of it, and adds them to the model.
func checkMerged(m cluster.Machine, model *machine.Machine) {
	configs := m.Settings.Merge
	if len(configs) == 0 {
		return
	}
	last := configs[len(configs)-1].Source()
	if !slices.ContainsFunc(configs, func(c *config.Merged) bool { return c.Fits(m.Settings.OS) }) {
		form := "an Ignition config"
		if m.OS().CloudInit {
			form = "a cloud-config"
		}
		last.Errorf("%s runs %s, which takes %s; list one too, or give that machine merge: []",
			m.Name, m.Settings.OS, form)
		return
	}
	all := additionsOf(m, configs...)
	for _, c := range configs {
		additions := additionsOf(m, c)
		checkMergedPaths(c.Source(), m, model, additions)
		checkMergedWritable(c.Source(), m, additions, all.Mounts)
		for _, f := range additions.Files {
			if !f.IsLink() && !c.IsSecret() { // a message may quote it
				checkStaticPod(c.Source(), f.Path, string(f.Data))
			}
		}
		checkIgnitionKeys(c.Source(), m, model, additions, slices.Concat(model.Units, all.Units))
		for _, u := range additions.Units {
			checkMergedUnit(c.Source(), m, model, u)
		}
		if m.OS().CloudInit {
			checkCloudKeys(c.Source(), m, machine.FirstBootParts(additions.FirstBoot))
		}
	}
	if last.HasErrors() {
		return
	}
	addMerged(model, m)
	checkMergedTogether(last, m, model)
}

// neededOSUnits are those of the OS's own that the node config relies on.
func neededOSUnits(m cluster.Machine, model *machine.Machine) []string {
	system := m.OS()
	units := []string{"containerd.service"}
	if system.RunnerUnit != "" && (m.ControlPlane || m.Etcd) {
		units = append(units, system.RunnerUnit)
	}
	if model.File(system.StaticAddress) != nil {
		units = append(units, system.NetworkUnit())
	}
	return units
}

func checkMergedUnit(r diag.Report, m cluster.Machine, model *machine.Machine, u machine.Unit) {
	own := unitIn(model, u.Name)
	isOwn := own.Contents != "" || own.IsEnabled()
	isNeeded := isOwn || slices.Contains(neededOSUnits(m, model), u.Name)
	disables := u.Masked || u.IsDisabled()
	switch {
	case u.Name == path.Base(paths.Activation):
		r.Errorf("%s is the renderer's own, and cannot be changed", u.Name)
	case u.Contents != "" && (isNeeded || own.Masked):
		r.Errorf("this would replace %s, which the machine needs as it is; give it a drop-in, or put it under units",
			u.Name)
	case disables && isNeeded:
		r.Errorf("this would turn off %s, which the machine needs; if that is what you want, say so under units",
			u.Name)
	case u.IsEnabled() && own.Masked:
		r.Errorf("%s is masked under units", u.Name)
	}
	files := model.AllFiles()
	for _, f := range (&machine.Machine{Units: []machine.Unit{u}}).AllFiles() {
		isTaken := slices.ContainsFunc(files, func(other machine.File) bool { return other.Path == f.Path })
		isReported := f.Path == unitPath(u.Name) && isNeeded
		if isTaken && !isReported {
			r.Errorf("this would replace %s, which the node config has; take another name", f.Path)
		}
	}
}

// checkIgnitionKeys refuses the keys of an Ignition config that would undo one of the machine's settings.
// units include those of all its merged configs.
func checkIgnitionKeys(
	r diag.Report, m cluster.Machine, model *machine.Machine, additions fragment.Additions, units []machine.Unit,
) {
	for _, argument := range model.KernelArguments() {
		if slices.Contains(additions.DroppedArguments, argument) {
			r.Errorf("kernelArguments.shouldNotExist has %s, which kernel.arguments adds", argument)
		}
	}
	if user := m.OS().User; slices.Contains(additions.DroppedUsers, user) && len(model.SSHKeys()) > 0 {
		r.Errorf("this would delete %s, the account that gets the sshKeys", user)
	}
	files := model.AllFiles()
	for _, dir := range additions.Mounts {
		dir = realPath(m, dir)
		unit := machine.Disk{Mount: dir}.MountUnit()
		hasUnit := slices.ContainsFunc(units, func(u machine.Unit) bool { return u.Name == unit })
		i := slices.IndexFunc(files, func(f machine.File) bool { return paths.IsAtOrBelow(realPath(m, f.Path), dir) })
		if i >= 0 && !hasUnit {
			r.Errorf("Ignition would write %s to the file system at %s, and nothing mounts that afterwards; add %s",
				files[i].Path, dir, unit)
		}
	}
}

// checkCloudKeys refuses the keys of a cloud-config that would undo one of the machine's settings.
func checkCloudKeys(r diag.Report, m cluster.Machine, keys machine.Sections) {
	for _, key := range []string{"hostname", "fqdn", "prefer_fqdn_over_hostname"} {
		if keys[key] != nil && m.Named {
			r.Errorf("%s cannot be merged into the config of a named node, whose host name is its name", key)
		}
	}
	if keys["swap"] != nil && m.Settings.Kubelet.Toggle("failSwapOn", "fail-swap-on", true) {
		r.Warnf("the kubelet does not start with swap on, unless kubelet.failSwapOn is false")
	}
	if keys["power_state"] != nil && len(m.Settings.Kernel.Arguments) > 0 {
		r.Errorf("power_state cannot be merged, since the machine reboots by it to get its kernel.arguments")
	}
}

// checkMergedTogether validates what only shows once all of a machine's configs are merged.
func checkMergedTogether(r diag.Report, m cluster.Machine, model *machine.Machine) {
	keys := machine.FirstBootParts(model.File(paths.FirstBoot))
	dropsUser := keys["users"] != nil && keys["user"] == nil && !namesDefaultUser(keys["users"])
	if dropsUser && len(model.SSHKeys()) > 0 {
		r.Errorf("users has no entry `default`, so cloud-init would not make the account that gets the sshKeys")
	}
	files := map[string]bool{}
	for _, f := range model.AllFiles() {
		if files[f.Path] {
			r.Errorf("%s is merged both as a file and for a unit", f.Path)
		}
		files[f.Path] = true
	}
	for _, f := range model.Files {
		for parent := path.Dir(f.Path); parent != "/"; parent = path.Dir(parent) {
			if files[parent] {
				r.Errorf("%s is a file or a link on this machine, so %s cannot lie below it", parent, f.Path)
			}
		}
	}
	if _, err := m.OS().Encode(model); err != nil && !r.HasErrors() {
		r.Errorf("once merged, this is %v", err)
	}
}

// namesDefaultUser reads cloud-init's users in each of its forms: a list, a mapping, or names with commas between.
func namesDefaultUser(users json.RawMessage) bool {
	var items []json.RawMessage
	var keys machine.Sections
	var names string
	switch {
	case json.Unmarshal(users, &items) == nil:
		return slices.ContainsFunc(items, namesDefaultUser)
	case json.Unmarshal(users, &keys) == nil:
		return string(keys["default"]) == "true" || string(keys["name"]) == `"default"`
	case json.Unmarshal(users, &names) == nil:
		return slices.Contains(strings.Split(strings.ReplaceAll(names, " ", ""), ","), "default")
	}
	return false
}
