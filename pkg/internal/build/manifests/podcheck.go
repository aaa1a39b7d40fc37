package manifests

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// checkPodsKept reports a pod of the control plane that is gone after the overlay at this place in the config.
func checkPodsKept(objects []object.Object, before podsByProgram, c *cluster.Cluster, at diag.Report) error {
	var diagnostics diag.Diagnostics
	for _, program := range c.Programs {
		id := idOf(program.Name)
		if _, runs := before[program.Name]; runs && indexOf(objects, id) < 0 {
			diagnostics = append(diagnostics, at.Position().Errorf(
				"%s: this overlay removes or renames %s, which the cluster needs under that name", at.Path(), id)...)
		}
	}
	return diagnostics.Err()
}

// podProblems lists what overlays did to a pod that would keep it from running.
func podProblems(program cluster.Program, before, after corev1.PodSpec) []string {
	was := staticpod.Main(program.Name, &before)
	is := staticpod.Main(program.Name, &after)
	if is == nil {
		return []string{"the container " + program.Name + " is gone"}
	}
	problems := slices.Concat(droppedFlags(program, flagsOf(was), flagsOf(is)), strayWords(was, is))
	if !after.HostNetwork {
		problems = append(problems, "hostNetwork must stay on, since this runs before the pod network")
	}
	problems = append(problems, mountProblems(was, is, &after)...)
	for _, reference := range staticpod.APIReferences(&after) {
		problems = append(problems,
			"this also runs as a static pod, with no API server to supply "+reference+"; use a host file, from `files`")
	}
	return problems
}

func mountProblems(was, is *corev1.Container, pod *corev1.PodSpec) []string {
	var problems []string
	for _, mount := range was.VolumeMounts {
		samePath := func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath }
		if !slices.ContainsFunc(is.VolumeMounts, samePath) {
			problems = append(problems,
				"nothing is mounted at "+mount.MountPath+" any more; add to a list with a path that ends in /-")
		}
	}
	for _, container := range staticpod.Containers(pod) {
		for _, mount := range container.VolumeMounts {
			if !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				problems = append(problems,
					"the container "+container.Name+" mounts "+mount.Name+", but the pod has no such volume")
			}
		}
	}
	return problems
}

// maxNamedFlags is how many dropped flags a message names.
const maxNamedFlags = 4

func droppedFlags(program cluster.Program, was, is cmdline.Line) []string {
	var dropped []string
	for _, flag := range was {
		if !is.Has(flag.Name()) {
			dropped = append(dropped, "--"+flag.Name())
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	slices.Sort(dropped)
	dropped = slices.Compact(dropped)
	if len(dropped) > maxNamedFlags {
		dropped = append(dropped[:maxNamedFlags], "and more")
	}
	return []string{"an overlay drops " + strings.Join(dropped, ", ") +
		"; a merge patch replaces a list whole, so set flags in " + program.ConfigKey}
}

// strayWords finds what the program would take neither for a flag nor for a flag's value.
func strayWords(was, is *corev1.Container) []string {
	line := staticpod.CommandLine(is)
	if len(is.Command) > 0 && strings.HasPrefix(line[0], "-") {
		return []string{"the command has lost its first word, " + was.Command[0]}
	}
	if len(line) == 0 || line[0] != was.Command[0] { // a wrapper has its own syntax
		return nil
	}
	for i := 1; i < len(line); i++ {
		isValue := strings.HasPrefix(line[i-1], "-") && !strings.Contains(line[i-1], "=")
		if !strings.HasPrefix(line[i], "-") && !isValue {
			return []string{fmt.Sprintf("word %d of the command is not a flag; write each as --name=value", i)}
		}
	}
	return nil
}
