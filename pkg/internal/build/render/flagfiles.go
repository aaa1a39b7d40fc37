package render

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

// flagsChanged reports whether the user may have given the control plane a flag.
func (p *Plan) flagsChanged() bool {
	cfg := p.cluster.Config
	return len(cfg.Overlays) > 0 || slices.ContainsFunc(programs, func(program program) bool { return len(program.extra(cfg)) > 0 })
}

// checkNamedFiles finds a flag of the control plane that names a file which its pod would not find on a machine.
func (p *Plan) checkNamedFiles(m cluster.Machine, model *machine.Machine) {
	for _, program := range programs {
		pod, built := p.pods[program.name]
		if isEtcd := program.name == staticpod.Etcd; !built || isEtcd && !m.Etcd || !isEtcd && !m.ControlPlane {
			continue
		}
		main := staticpod.Main(program.name, &pod.Spec)
		for _, arg := range staticpod.CommandLine(main) {
			flag, r := cmdline.Flag(arg), program.source(p.cluster.Config)
			name := flag.Value()
			own := slices.IndexFunc(m.Settings.Files, func(f config.File) bool { return f.Path == name })
			if !path.IsAbs(name) || own < 0 && !readsFile(flag) {
				continue
			}
			switch onHost, mounted := hostPathOf(name, main, pod.Spec); {
			case !mounted && own >= 0:
				m.Settings.Files[own].Source.At("path").Errorf("a flag of %s names this file, but its pod does not mount it; put it in %s/%[1]s/, or mount it with an overlay", program.name, paths.Keys)
			case !mounted:
				r.Errorf("--%s names %s, which the pod of %s does not mount; put the file in %s/%[3]s/ with files", flag.Name(), name, program.name, paths.Keys)
			case strings.HasPrefix(onHost, paths.Keys+"/") && !slices.ContainsFunc(model.Files, func(f machine.File) bool { return f.Path == onHost }):
				r.Warnf("--%s names %s, which is not among the files of %s; %s does not start until something else has written it", flag.Name(), onHost, m.Name, program.name)
			}
		}
	}
}

// readsFile goes by the programs' own habits of naming. The images have their own CAs.
func readsFile(flag cmdline.Flag) bool {
	return (strings.HasSuffix(flag.Name(), "file") || strings.HasSuffix(flag.Name(), "config")) && !strings.HasPrefix(flag.Value(), "/etc/ssl/")
}

// hostPathOf returns where a path in a container is on the host, or "" if it is in another kind of volume.
func hostPathOf(name string, c *corev1.Container, pod corev1.PodSpec) (onHost string, mounted bool) {
	for _, mount := range c.VolumeMounts {
		rest, below := strings.CutPrefix(name+"/", strings.TrimSuffix(mount.MountPath, "/")+"/")
		for _, v := range pod.Volumes {
			if mounted = mounted || below; below && v.Name == mount.Name && v.HostPath != nil {
				onHost = path.Join(v.HostPath.Path, mount.SubPath, rest)
			}
		}
	}
	return onHost, mounted
}
