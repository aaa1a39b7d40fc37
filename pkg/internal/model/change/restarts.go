package change

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const (
	trustUnit = "render-trust.service"
	guardUnit = "render-guard.service"
)

// readers has, for each unit, the starts of paths that it reads although it does not name them.
func readers() map[string][]string {
	trust := append(machine.TrustFiles(), machine.UnitDir+"/"+trustUnit)
	return map[string][]string{
		trustUnit:            trust,
		"containerd.service": append([]string{paths.ContainerdConfig, "/etc/containerd/conf.d/"}, trust...),
		"docker.service":     trust,
		"kubelet.service": {
			paths.Keys + "/kubelet/",
			machine.UnitDir + "/kubelet-download.service",
			"/var/lib/kubelet/config.json",
		},
		guardUnit:                      {paths.IdentityFile, paths.Keys + "/guard/"},
		"systemd-modules-load.service": {"/etc/modules-load.d/"},
		"systemd-sysctl.service":       {"/etc/sysctl.d/"},
		"locksmithd.service":           {"/etc/flatcar/update.conf"},
		machine.TimesyncdUnit:          {"/etc/systemd/timesyncd.conf"},
		"zincati.service":              {"/etc/zincati/"},
	}
}

// UnitsToRestart returns the units that have to restart, if they are running, once these paths have been written or
// removed to give the machine m. A unit restarts if it or a drop-in changes, or a file that it names or is known to
// read. A mount never does, since that would take a disk from under its users.
func UnitsToRestart(m *machine.Machine, changed []string) []string {
	changed = slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return IsCopyOfInput(name) || IsOfDisk(name) || machine.WaitsForNextStart(name)
	})
	var units []string
	for unit, prefixes := range readers() {
		if slices.ContainsFunc(changed, func(name string) bool { return hasAnyPrefix(name, prefixes) }) {
			units = append(units, unit)
		}
	}
	if !slices.ContainsFunc(m.Units, func(u machine.Unit) bool { return u.Name == guardUnit }) { // a worker
		units = slices.DeleteFunc(units, func(name string) bool { return name == guardUnit })
	}
	for _, name := range changed {
		if unit := unitOf(name); unit != "" {
			units = append(units, unit)
		}
	}
	for _, unit := range m.Units {
		texts := []string{unit.Contents}
		for _, dropin := range unit.Dropins {
			texts = append(texts, dropin.Contents)
		}
		if overlap(follow(texts, notCopyOfInput, m.File), changed) {
			units = append(units, unit.Name)
		}
	}
	units = slices.DeleteFunc(units, func(name string) bool {
		masked := slices.ContainsFunc(m.Units, func(u machine.Unit) bool { return u.Name == name && u.Masked })
		waitsForNextBoot := name == machine.WaitOnlineUnit // for a network that is not there before
		return masked || waitsForNextBoot || machine.HoldsDisk(name)
	})
	slices.Sort(units)
	return slices.Compact(units)
}

func notCopyOfInput(name string) string {
	if IsCopyOfInput(name) {
		return ""
	}
	return name
}

// unitOf returns the unit whose file or drop-in is at a path, or "".
func unitOf(name string) string {
	rest, isBelow := strings.CutPrefix(name, machine.UnitDir+"/")
	unit, _, _ := strings.Cut(rest, ".d/")
	if !isBelow || strings.Contains(unit, "/") {
		return ""
	}
	return unit
}

// PodsToRestart returns the static pods and the self-hosted control-plane programs of m that name one of these
// paths, and so go on with its old contents until they restart. The certificates that a node renews do not count,
// since the programs read those again by themselves.
func PodsToRestart(m *machine.Machine, changed []string) []string {
	renewed := renewedAmong(m, changed)
	changed = slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return slices.Contains(renewed, name) })
	var names []string
	for _, file := range m.Files {
		if dir := path.Dir(file.Path); dir != paths.StaticPods && dir != paths.RenderedPods {
			continue
		}
		var pod corev1.Pod
		if yaml.Unmarshal(file.Data, &pod) == nil && overlap(NamedFiles(&pod.Spec, m.File), changed) {
			names = append(names, strings.TrimPrefix(pod.Name, staticpod.BootstrapPrefix))
		}
	}
	slices.Sort(names)
	return names
}

func hasAnyPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}
