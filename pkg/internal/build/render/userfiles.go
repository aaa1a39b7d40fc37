package render

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// addUserSettings lays the user's files and units over the built-in ones.
func addUserSettings(m *machine.Machine, settings config.Machine) {
	for _, f := range settings.Files {
		i := slices.IndexFunc(m.Files, func(other machine.File) bool { return other.Path == f.Path })
		if i < 0 {
			i, m.Files = len(m.Files), append(m.Files, machine.File{Path: f.Path, Mode: 0o644})
		}
		if f.Mode != nil {
			m.Files[i].Mode = fs.FileMode(*f.Mode)
		} else if f.Contents.IsSecret() {
			m.Files[i].Mode = 0o600
		}
		if f.Contents != nil {
			m.Files[i].Data = []byte(f.Contents.String())
		}
		if isSecret(f) {
			m.Files[i].Secret = true
		}
	}
	for _, u := range settings.Units {
		amendUnit(m.Unit(u.Name), u)
	}
}

func amendUnit(unit *machine.Unit, with config.Unit) {
	if with.Contents != nil {
		unit.Contents = *with.Contents
		unit.Secret = holdsCredential(unit.Contents)
	}
	if with.Enabled != nil {
		unit.Enabled = with.Enabled
	}
	if unit.Masked = with.Mask != nil && *with.Mask; unit.Masked {
		unit.Contents, unit.Enabled = "", nil
	}
	for _, d := range with.Dropins {
		unit.Dropins = append(
			slices.DeleteFunc(unit.Dropins, func(other machine.Dropin) bool { return other.Name == d.Name }),
			machine.Dropin{Name: d.Name, Contents: d.Contents, Secret: holdsCredential(d.Contents)})
	}
}

// checkMachines reports the user's files and units that would keep a machine from booting.
func (p *Plan) checkMachines() error {
	t := &tree{Plan: p, keys: secrets.Placeholders(p.Leaves())}
	for _, m := range p.cluster.Machines {
		if len(m.Settings.Files)+len(m.Settings.Units)+len(m.Settings.Kubelet.ExtraArgs) == 0 && (m.Pool != "" || !p.flagsChanged()) {
			continue
		}
		model, err := t.builtinMachine(m)
		if err != nil {
			return err
		}
		for _, f := range m.Settings.Files {
			checkFile(f, m, model)
			checkStaticPod(f)
		}
		kubelet := *model.Unit("kubelet.service")
		addUserSettings(model, m.Settings)
		checkNesting(m.Settings.Files, model)
		p.checkNamedFiles(m, model)
		for _, u := range m.Settings.Units {
			unit := model.Unit(u.Name)
			if unit.Masked && m.ControlPlane && u.Name == machine.System(m.Settings.OS).RunnerUnit {
				u.Source.At("mask").Errorf("a control-plane node runs the renderer's image with %s", u.Name)
			}
			if u.Source.Add(unit.Check()); unit.Enabled == nil && strings.Contains(unit.Contents, "[Install]") {
				u.Source.Warnf("%s has an [Install] section but will not start; set enabled to true or false", u.Name)
			}
		}
		if err := kubelet.Check(); err != nil {
			m.Source.Errorf("kubelet.extraArgs do not fit into a systemd unit: %v", err)
		}
	}
	return nil
}

// checkFile judges one file of the user's against the OS and the built-in machine.
func checkFile(f config.File, m cluster.Machine, builtin *machine.Machine) {
	r, system := f.Source.At("path"), machine.System(m.Settings.OS)
	below := func(folder string) bool { return strings.HasPrefix(f.Path+"/", folder+"/") }
	isBuiltin := slices.ContainsFunc(builtin.Files, func(other machine.File) bool { return other.Path == f.Path })
	switch i := slices.IndexFunc(system.ReadOnly, below); {
	case i >= 0:
		r.Errorf("%s is read-only on %s, so this machine would not boot; put programs in %s, and settings in /etc", system.ReadOnly[i], m.Settings.OS, system.Bin)
	case len(system.Writable) > 0 && !slices.ContainsFunc(system.Writable, below):
		r.Errorf("on %s only %s can be written, so this machine would not boot; put programs in %s", m.Settings.OS, strings.Join(system.Writable, ", "), system.Bin)
	case m.Etcd && below(paths.EtcdData):
		r.Errorf("%s is etcd's data", paths.EtcdData)
	case below(paths.Own), below(paths.Keys) && isBuiltin, below(path.Join(paths.Keys, string(pki.Kubelet))):
		r.Errorf("%s is the renderer's own, and cannot be replaced", f.Path)
	case f.Path == paths.KubeletConfig:
		r.Errorf("this would discard the kubelet's built-in settings; put yours under kubelet")
	case isBuiltin && f.Contents != nil:
		r.Warnf("this replaces a built-in file whole; a review output shows what that one holds")
	case f.Contents == nil && !isBuiltin:
		f.Source.At("contents").Errorf(`required; for an empty file, write contents: ""`)
	}
}

// checkStaticPod judges a file that the kubelet will take for a pod.
func checkStaticPod(f config.File) {
	if path.Dir(f.Path) != paths.StaticPods || strings.HasPrefix(path.Base(f.Path), ".") || f.Contents == nil || f.Contents.IsSecret() {
		return
	}
	r := f.Source.At("contents")
	objects, err := object.Parse(f.Path, []byte(f.Contents.String()))
	if err == nil && (len(objects) != 1 || objects[0].ID().Kind != "Pod") {
		r.Errorf("the kubelet reads this file as a static pod, so it has to hold one Pod")
		return
	}
	var pod corev1.Pod
	if err == nil {
		err = objects[0].Decode(&pod)
	}
	diagnostics, _ := diag.As(err)
	for _, diagnostic := range diagnostics {
		r.Errorf("line %d of this static pod: %s", diagnostic.Line, diagnostic.Message)
	}
	if err == nil {
		for _, diagnostic := range objects[0].CheckValues() {
			r.Errorf("%s", diagnostic.Message)
		}
	}
	for _, reference := range staticpod.APIReferences(&pod.Spec) {
		r.Errorf("a static pod cannot refer to an API object, and this one needs %s; use a host file", reference)
	}
}

// checkNesting finds paths that Ignition could not write together.
func checkNesting(files []config.File, model *machine.Machine) {
	count, folders := map[string]int{}, map[string]bool{}
	addParents := func(name string) {
		for ; !folders[name]; name = path.Dir(name) {
			folders[name] = true
		}
	}
	for _, f := range model.AllFiles() {
		count[f.Path]++
		addParents(path.Dir(f.Path))
	}
	for _, f := range model.Dirs {
		addParents(f.Path)
	}
	for _, f := range files {
		r := f.Source.At("path")
		if folders[f.Path] {
			r.Errorf("%s is a directory on this machine", f.Path)
		}
		if count[f.Path] > 1 {
			r.Errorf("%s is also written for a unit; change it under units", f.Path)
		}
		for parent := path.Dir(f.Path); parent != "/"; parent = path.Dir(parent) {
			if count[parent] > 0 {
				r.Errorf("%s is a file on this machine, so nothing can lie below it", parent)
			}
		}
	}
}
