package preflight

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/fragment"
	"github.com/renderer/renderer/pkg/internal/build/nodeconfig"
	"github.com/renderer/renderer/pkg/internal/build/systemd"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/settings"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// kubelets returns one for each way in which the machines set theirs up.
func (p *Preflight) kubelets() ([]subject, error) {
	var subjects []subject
	for _, machines := range grouped(p.Cluster.Machines, kubeletKey) {
		if hasOwnCommand(machines[0]) {
			p.unchecked("kubelet%s: a unit of yours replaces its command", namesOf(machines))
			continue
		}
		s, err := p.kubelet(machines)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// kubeletKey leaves out labels and taints, which are checked offline, and which may differ on thousands of nodes.
func kubeletKey(m cluster.Machine) string {
	kubelet := m.Settings.Kubelet
	key := fmt.Sprintf("%t %t %s %q %q", m.ControlPlane, m.Joins(), m.Settings.OS, kubelet.Settings, kubelet.ExtraArgs)
	key += fmt.Sprint(hasOwnCommand(m))
	for _, file := range m.Settings.Files {
		if strings.Contains(key, path.Dir(file.Path)) { // a setting may name the file, or its directory
			key += fmt.Sprintf(" %q %q", file.Path, file.Contents.String())
		}
	}
	return key
}

// hasOwnCommand reports whether the user's units, files or raw configs give the kubelet's unit a command.
func hasOwnCommand(m cluster.Machine) bool {
	const unit = "kubelet.service"
	var files []systemd.File
	for _, u := range m.Settings.Units {
		if u.Name != unit {
			continue
		}
		if u.Contents != nil {
			files = append(files, systemd.File{Text: *u.Contents})
		}
		for _, dropin := range u.Dropins {
			files = append(files, systemd.File{Text: dropin.Contents})
		}
	}
	addFile := func(name, text string) {
		if strings.HasPrefix(name, path.Join(machine.UnitDir, unit)) {
			files = append(files, systemd.File{Text: text})
		}
	}
	for _, file := range m.Settings.Files {
		addFile(file.Path, file.Contents.String())
	}
	for _, merged := range m.Settings.Merge {
		if merged.Fragment == nil {
			continue
		}
		additions := fragment.Combine([]*fragment.Fragment{merged.Fragment}, m.OS())
		for _, file := range (&machine.Machine{Files: additions.Files, Units: additions.Units}).AllFiles() {
			addFile(file.Path, string(file.Data))
		}
	}
	return slices.ContainsFunc(files, func(file systemd.File) bool {
		return systemd.Load(unit, &file, nil).Value("ExecStart") != ""
	})
}

// kubelet passes when it dials its runtime. What it checks after that depends on the machine's processors and cgroups.
func (p *Preflight) kubelet(machines []cluster.Machine) (subject, error) {
	m := machines[0]
	model, err := nodeconfig.Build(p.Inputs, m, p.keys)
	if err != nil {
		return subject{}, err
	}
	s := subject{machines: machines, source: m.Source}
	s.Program = trial.Program{
		Name:     trial.Kubelet,
		Args:     withoutJoining(nodeconfig.KubeletFlags(p.Inputs, m, p.keys)),
		Files:    map[string][]byte{},
		Dirs:     []string{"/run", "/tmp", "/var/run"},
		Writable: []string{"/"},
	}
	for _, file := range model.Files {
		if !file.IsLink() && !paths.IsAtOrBelow(file.Path, paths.Own) {
			s.Files[file.Path] = file.Data
		}
	}
	s.Socket, err = runtimeSocket(s.Program)
	if err != nil {
		return s, err
	}
	for i, flag := range m.Settings.Kubelet.ExtraArgs {
		s.suspect(trial.Suspect{Arg: string(flag)}, p.setting(m, "kubelet", "extraArgs").Index(i))
	}
	for _, suspect := range suspectsIn(paths.KubeletConfig, nil, m.Settings.Kubelet.Settings) {
		s.suspect(suspect, p.setting(m, append([]string{"kubelet"}, suspect.Keys...)...))
	}
	return s, nil
}

// withoutJoining has a worker's kubelet take its token for its identity, so that it waits for no certificate.
func withoutJoining(args []string) []string {
	joining := cmdline.Parse(args).Last("bootstrap-kubeconfig")
	if joining == "" {
		return args
	}
	return append(withoutFlags(args, "bootstrap-kubeconfig", "kubeconfig"), "--kubeconfig="+joining.Value())
}

// runtimeSocket returns the path that a kubelet dials. If its endpoint has none, it exits before it would.
func runtimeSocket(kubelet trial.Program) (string, error) {
	var config struct{ ContainerRuntimeEndpoint string }
	if err := yaml.Unmarshal(kubelet.Files[paths.KubeletConfig], &config); err != nil {
		return "", err
	}
	endpoint := config.ContainerRuntimeEndpoint
	if flag := cmdline.Parse(kubelet.Args).Last("container-runtime-endpoint"); flag != "" {
		endpoint = flag.Value()
	}
	socket := strings.TrimPrefix(endpoint, "unix://")
	if !path.IsAbs(socket) {
		return "/run/containerd/containerd.sock", nil
	}
	return socket, nil
}

// setting returns where a machine's setting is written: in the highest of its layers that has it.
func (p *Preflight) setting(m cluster.Machine, keys ...string) diag.Report {
	cfg := p.Cluster.Config
	group := cfg.Source.At("etcd")
	if m.ControlPlane {
		group = cfg.Source.At("controlPlane")
	}
	for _, pool := range cfg.Pools {
		if pool.Name == m.Pool {
			group = pool.Source
		}
	}
	for _, layer := range []diag.Report{m.Source, group, cfg.Source.At("machineDefaults")} {
		if at := layer.At(keys...); at.Written() {
			return at
		}
	}
	return m.Source
}

// suspectsIn returns one for each of the innermost settings in a table, which is at keys in a file.
func suspectsIn(file string, keys []string, table settings.Values) []trial.Suspect {
	var suspects []trial.Suspect
	for _, key := range slices.Sorted(maps.Keys(table)) {
		at := append(slices.Clone(keys), key)
		if inner, _ := settings.Table(table[key]); len(inner) > 0 {
			suspects = append(suspects, suspectsIn(file, at, inner)...)
		} else {
			suspects = append(suspects, trial.Suspect{File: file, Keys: at, Value: table[key]})
		}
	}
	return suspects
}
