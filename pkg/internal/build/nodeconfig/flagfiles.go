package nodeconfig

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// mayHaveUserFlags reports whether the user may have given the control plane a flag.
func mayHaveUserFlags(c *cluster.Cluster) bool {
	hasExtraArgs := func(p cluster.Program) bool { return len(p.ExtraArgs) > 0 }
	return len(c.Config.Overlays) > 0 || slices.ContainsFunc(c.Programs, hasExtraArgs)
}

// checkFlagFiles finds a flag of the control plane that names a file which its pod would not find on a machine.
func checkFlagFiles(in Inputs, m cluster.Machine, model *machine.Machine) {
	for _, program := range in.Cluster.Programs {
		runsHere := m.ControlPlane
		if program.Name == staticpod.Etcd {
			runsHere = m.Etcd
		}
		if pod, built := in.Pods[program.Name]; built && runsHere {
			checkPodFlagFiles(program, pod.Spec, m, model)
		}
	}
}

func checkPodFlagFiles(program cluster.Program, pod corev1.PodSpec, m cluster.Machine, model *machine.Machine) {
	main := staticpod.Main(program.Name, &pod)
	keyDir := path.Join(paths.Keys, program.Name)
	for _, arg := range staticpod.CommandLine(main) {
		flag := cmdline.Flag(arg)
		name := flag.Value()
		usersFile := slices.IndexFunc(m.Settings.Files, func(f config.File) bool { return f.Path == name })
		namesFile := path.IsAbs(name) && (usersFile >= 0 || readsFile(flag))
		if !namesFile {
			continue
		}
		onHost, mounted := hostPathOf(name, main, pod)
		switch {
		case !mounted && usersFile >= 0:
			m.Settings.Files[usersFile].Source.At("path").Errorf(
				"a flag of %s names this file, but its pod does not mount it; "+
					"put it in %s/, or mount it with an overlay", program.Name, keyDir)
		case !mounted:
			program.Source.Errorf("--%s names %s, which the pod of %s does not mount; put the file in %s/ with files",
				flag.Name(), name, program.Name, keyDir)
		case strings.HasPrefix(onHost, paths.Keys+"/") && indexOfFile(model, onHost) < 0:
			program.Source.Warnf("--%s names %s, which is not among the files of %s; "+
				"%s does not start until something else has written it", flag.Name(), onHost, m.Name, program.Name)
		}
	}
}

// readsFile goes by how the programs name their flags. What is under /etc/ssl comes with their images.
func readsFile(flag cmdline.Flag) bool {
	namedForFile := strings.HasSuffix(flag.Name(), "file") || strings.HasSuffix(flag.Name(), "config")
	return namedForFile && !strings.HasPrefix(flag.Value(), "/etc/ssl/")
}

// hostPathOf returns where a path in a container is on the host, or "" if it is in another kind of volume.
func hostPathOf(name string, container *corev1.Container, pod corev1.PodSpec) (onHost string, mounted bool) {
	for _, mount := range container.VolumeMounts {
		rest, below := strings.CutPrefix(name+"/", strings.TrimSuffix(mount.MountPath, "/")+"/")
		if !below {
			continue
		}
		mounted = true
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name && volume.HostPath != nil {
				onHost = path.Join(volume.HostPath.Path, mount.SubPath, rest)
			}
		}
	}
	return onHost, mounted
}
