package nodeconfig

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// A unit that the machine cannot do without is an error. One whose work the user may do in another way, such as
// fetching the kubelet, is a warning.

// offSwitch is a setting of the user's that turns a unit off.
type offSwitch struct {
	source diag.Report
	// masked is false of a unit that is only disabled, which another can still start.
	masked bool
	// merged is true of one in a raw config, of which checkMerged has refused the worst.
	merged bool
}

// turnedOff returns the units that the user masks, empties or disables, by name.
func (c unitChecker) turnedOff() map[string]offSwitch {
	off := map[string]offSwitch{}
	for _, config := range c.node.Settings.Merge {
		for _, u := range additionsOf(c.node, config).Units {
			final := unitIn(c.model, u.Name)
			if u.Masked && final.Masked || u.IsDisabled() && final.IsDisabled() {
				off[u.Name] = offSwitch{source: config.Source(), masked: u.Masked, merged: true}
			}
		}
	}
	for _, f := range c.model.Files {
		from, isUsers := c.files.origins[f.Path]
		masks := len(f.Data) == 0 || f.IsLink() && string(f.Data) == "/dev/null"
		if isUsers && masks && path.Dir(f.Path) == machine.UnitDir {
			off[path.Base(f.Path)] = offSwitch{source: from.source, masked: true, merged: from.merged}
		}
	}
	for _, u := range c.node.Settings.Units {
		emptied := u.Contents != nil && *u.Contents == "" && unitIn(c.builtin, u.Name).Contents != ""
		switch {
		case u.Mask != nil && *u.Mask:
			off[u.Name] = offSwitch{source: u.SourceOf("mask"), masked: true}
		case emptied:
			off[u.Name] = offSwitch{source: u.SourceOf("contents"), masked: true}
		case u.Enabled != nil && !*u.Enabled:
			off[u.Name] = offSwitch{source: u.SourceOf("enabled")}
		}
	}
	return off
}

func (c unitChecker) checkTurnedOff(off map[string]offSwitch) {
	for _, name := range slices.Sorted(maps.Keys(off)) {
		s := off[name]
		if reason := c.whyNeeded(name, s.masked); reason != "" {
			s.source.Errorf("%s", reason)
		} else if loss := c.whatIsLost(name, s.masked); loss != "" && !s.merged {
			s.source.Warnf("%s", loss)
		}
	}
}

var bootTargets = []string{"basic.target", "default.target", "local-fs.target", "multi-user.target", "sysinit.target"}

// whyNeeded returns why the machine does not work with a unit turned off, or "" if it may.
func (c unitChecker) whyNeeded(name string, masked bool) string {
	system := c.node.OS()
	requirers := slices.DeleteFunc(c.dependents(name, "Requires", "BindsTo", "Requisite"), c.isIdle)
	switch {
	case name == "systemd-resolved.service" && strings.HasPrefix(c.resolvConf(), "/run/systemd/resolve/"):
		return "the kubelet starts no pod without " + c.resolvConf() + ", which systemd-resolved writes; " +
			"leave it on, or set kubelet.resolvConf to a file that lists your DNS servers"
	case name == system.NetworkUnit() && c.model.File(system.StaticAddress) != nil:
		return "only " + name + " reads this machine's network settings; leave it on"
	case name == "kubelet.service" && (masked || !slices.ContainsFunc(c.wantersOf(name), c.isRunning)):
		return "no pod runs without kubelet.service, and nothing else would start it; leave it on"
	case !masked:
		return ""
	case name == "containerd.service":
		return "no pod runs without containerd.service; leave it on"
	case c.isRunner(name) && c.node.ControlPlane:
		return "a control-plane node runs the renderer's image with " + name + "; leave it on"
	case slices.Contains(bootTargets, name):
		return "the machine does not boot without " + name + "; leave it on"
	case name == system.Metadata.Unit && slices.Contains(c.wantersOf(name), "kubelet.service"):
		return "the kubelet takes its name and address from " + name + ", and does not start without it; leave it on"
	case len(requirers) > 0:
		return requirers[0] + " requires " + name + ", and does not start without it; leave it on"
	}
	return ""
}

// isRunner reports whether the OS needs a unit to run a container.
func (c unitChecker) isRunner(name string) bool {
	system := c.node.OS()
	return name == system.RunnerUnit || name == "docker.socket" && system.Runner == "docker"
}

// isRunning reports whether a unit of the config starts at boot.
func (c unitChecker) isRunning(name string) bool { return !c.isIdle(name) }

// isIdle reports whether nothing in the config starts a unit.
func (c unitChecker) isIdle(name string) bool {
	return !isEnabled(c.model, name) && len(c.wantersOf(name)) == 0
}

// whatIsLost returns what no longer happens with a unit turned off, or "" if the machine does not rely on it.
func (c unitChecker) whatIsLost(name string, masked bool) string {
	const otherwise = "; leave it on, unless you do that in another way"
	builtin := unitIn(c.builtin, name)
	isInUse := builtin.Contents != "" && !builtin.IsDisabled()
	switch {
	case isInUse && !masked && len(c.wantersOf(name)) > 0:
		return name + " starts all the same, since other units of the renderer's want it; remove this setting"
	case isInUse:
		return "the machine relies on " + name + " (" + description(builtin) + ")" + otherwise
	case name == c.node.OS().NetworkUnit():
		return name + " brings up the machine's network" + otherwise
	case !masked:
		return ""
	case c.isRunner(name) && c.node.Etcd:
		return "an etcd node gets the renderer out of its image with " + name + otherwise
	case osUnitsWork[name] != "":
		return name + " " + osUnitsWork[name] + otherwise
	}
	return ""
}

// osUnitsWork has what a node relies on some of the OS's units for.
var osUnitsWork = map[string]string{
	"dbus.service":                 "lets the kubelet make cgroups through systemd",
	"dbus.socket":                  "lets the kubelet make cgroups through systemd",
	"dbus-broker.service":          "lets the kubelet make cgroups through systemd",
	"systemd-modules-load.service": "loads the modules that the pod network needs",
	"systemd-sysctl.service":       "turns on the forwarding that the pod network needs",
	"systemd-udevd.service":        "finds the machine's disks and network cards",
}

func description(u machine.Unit) string {
	_, rest, _ := strings.Cut(u.Contents, "Description=")
	text, _, _ := strings.Cut(rest, "\n")
	return text
}

// resolvConf returns the file from which the kubelet takes the DNS servers for pods.
func (c unitChecker) resolvConf() string {
	return c.node.Settings.Kubelet.Text("resolvConf", "resolv-conf", c.node.OS().ResolvConf)
}

// checkReplaced warns of a built-in unit that the user's takes the place of, and of a kubelet that loses its flags.
func (c unitChecker) checkReplaced() {
	for _, u := range c.node.Settings.Units {
		replaces := u.Contents != nil && *u.Contents != "" && unitIn(c.builtin, u.Name).Contents != ""
		if replaces {
			u.SourceOf("contents").Warnf("this replaces the built-in %s whole; a drop-in changes only what it names",
				u.Name)
		}
	}
	kubelet := c.loaded["kubelet.service"]
	if kubelet == nil {
		return
	}
	command, file := kubelet.Command()
	hasFlags := strings.Contains(command, paths.KubeletConfig) &&
		(strings.Contains(command, "--kubeconfig") || !c.node.Joins())
	from, isUsers := c.files.origins[file]
	if isUsers && !hasFlags && file != machine.KubeletUnit {
		from.source.Warnf("this ExecStart= drops the flags by which the kubelet finds %s and joins the cluster; "+
			"to add a flag, use kubelet.extraArgs", paths.KubeletConfig)
	}
}
