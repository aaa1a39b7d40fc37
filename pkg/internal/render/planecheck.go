package render

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/config"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/object"
	"github.com/renderer/renderer/pkg/internal/staticpod"
)

func checkPlaneKept(objects []object.Object, before pods, overlay diag.Report) error {
	var faults diag.Faults
	for _, p := range programs {
		if _, runs := before[p.name]; runs && indexOf(objects, p.id) < 0 {
			faults = append(faults, overlay.Position().Errorf("%s: this overlay removes or renames %s, which the cluster needs under that name", overlay.Path(), p.id)...)
		}
	}
	return faults.Err()
}

// problems lists what overlays did to a pod that would keep it from running.
func (p program) problems(before, after corev1.PodSpec, cfg *config.Config) []string {
	was, is := staticpod.Main(p.name, &before), staticpod.Main(p.name, &after)
	if is == nil {
		return []string{"the container " + p.name + " is gone"}
	}
	problems := p.flagProblems(flagValues(was), flagValues(is))
	for _, arg := range staticpod.CommandLine(is) {
		if !strings.HasPrefix(arg, "--") || strings.Contains(arg, "$(") || slices.Contains(staticpod.CommandLine(was), arg) {
			continue
		}
		if line := staticpod.CommandLine(is); !strings.Contains(arg, "=") { // here a value may follow as a word of its own
			if next := slices.Index(line, arg) + 1; next < len(line) && !strings.HasPrefix(line[next], "-") {
				arg += "=" + line[next]
			}
		}
		for _, err := range cfg.Kubernetes.Options(p.name).CheckFlag(arg) {
			if err = cfg.Waivable(err); err != nil {
				problems = append(problems, err.Error())
			}
		}
	}
	if !after.HostNetwork {
		problems = append(problems, "hostNetwork must stay on, since this runs before the pod network")
	}
	for _, mount := range was.VolumeMounts {
		mounted := slices.ContainsFunc(is.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath })
		if !mounted {
			problems = append(problems, "nothing is mounted at "+mount.MountPath+" any more; add to a list with a path that ends in /-")
		}
	}
	for _, c := range staticpod.Containers(&after) {
		for _, mount := range c.VolumeMounts {
			if !slices.ContainsFunc(after.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				problems = append(problems, "the container "+c.Name+" mounts "+mount.Name+", but the pod has no such volume")
			}
		}
	}
	for _, reference := range staticpod.APIReferences(&after) {
		problems = append(problems, "this also runs as a static pod, with no API server to supply "+reference+"; use a host file, from `files`")
	}
	return problems
}

const maxNamedFlags = 4

func (p program) flagProblems(was, is map[string][]string) []string {
	var problems, lost []string
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if reason, fixed := p.fixed[name]; is[name] == nil {
			lost = append(lost, "--"+name)
		} else if fixed && !slices.Equal(was[name], is[name]) {
			problems = append(problems, "--"+name+" cannot be changed here: "+reason)
		}
	}
	if len(lost) > maxNamedFlags {
		lost = append(lost[:maxNamedFlags], "and more")
	}
	if len(lost) > 0 {
		problems = append(problems, "an overlay drops "+strings.Join(lost, ", ")+"; a merge patch replaces a list whole, so set flags in "+p.key)
	}
	return problems
}

func flagValues(c *corev1.Container) map[string][]string {
	values := map[string][]string{}
	for _, arg := range staticpod.CommandLine(c) {
		if flag := config.Flag(arg); strings.HasPrefix(arg, "--") {
			values[flag.Name()] = append(values[flag.Name()], flag.Value())
		}
	}
	return values
}
