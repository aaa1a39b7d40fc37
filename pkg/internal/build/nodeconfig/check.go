package nodeconfig

import (
	"fmt"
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

// Check reports to the config's Source the user's files, units and flags that would keep a machine from booting.
func Check(in Inputs) error {
	c := in.Cluster
	keys := secrets.Placeholders(pki.Leaves(c.Record))
	checkedPools := map[string]bool{}
	for _, m := range c.Machines {
		if m.LikeItsPool { // the first stands for all, which differ only in name and address
			if checkedPools[m.Pool] {
				continue
			}
			checkedPools[m.Pool] = true
		}
		checkDisks(m)
		m.Settings.Kernel.CheckLength(m.Source)
		m.Settings.CheckGracePeriod(m.Source)
		if m.ControlPlane || m.Etcd {
			m.Settings.CheckMemberGracePeriod(m.Source)
		}
		hasOwnSettings := len(m.Settings.Files)+len(m.Settings.Units)+len(m.Settings.Kubelet.ExtraArgs) > 0
		hasOwnFlags := m.Pool == "" && mayHaveUserFlags(in)
		if !hasOwnSettings && !hasOwnFlags && len(m.Settings.Merge) == 0 {
			continue
		}
		model, err := newBuilder(in, m, keys).builtin()
		if err != nil {
			return err
		}
		for _, f := range m.Settings.Files {
			checkFile(f, m, model)
			if f.Contents != nil && !f.Contents.IsSecret() { // a message may quote it
				checkStaticPod(f.Source.At("contents"), f.Path, f.Contents.String())
			}
		}
		builtinKubelet := *model.Unit("kubelet.service")
		builtin := withoutDropins(model)
		addUserSettings(model, m.Settings)
		checkNesting(m.Settings.Files, model)
		if err := builtinKubelet.Check(); err != nil {
			m.Source.Errorf("kubelet.extraArgs do not fit into a systemd unit: %v", err)
		}
		checkMerged(m, model)
		checkUnits(m, builtin, model)
		checkFlagFiles(in, m, model)
		checkPolicyFiles(in, m, model)
	}
	return nil
}

// checkFile validates one file of the user's against the OS and the built-in machine.
func checkFile(f config.File, m cluster.Machine, builtin *machine.Machine) {
	at := f.Source.At("path")
	below := func(dir string) bool { return strings.HasPrefix(f.Path+"/", dir+"/") }
	unwritable := checkWritable(f.Path, m)
	isBuiltin := indexOfFile(builtin, f.Path) >= 0
	switch {
	case unwritable != nil:
		at.Add(unwritable)
	case m.Etcd && below(paths.EtcdData):
		at.Errorf("%s is etcd's data", paths.EtcdData)
	case below(paths.Own), below(paths.Keys) && isBuiltin, below(path.Join(paths.Keys, string(pki.Kubelet))):
		at.Errorf("%s is the renderer's own, and cannot be replaced", f.Path)
	case f.Owner != nil && strings.HasPrefix(f.Path, machine.UnitDir+"/"):
		f.Source.At("owner").Errorf("systemd's files belong to root")
	case f.Path == paths.KubeletConfig:
		at.Errorf("this would discard the kubelet's built-in settings; put yours under kubelet")
	case isBuiltin && f.Contents != nil:
		at.Warnf("this replaces a built-in file whole; a review output shows what that one holds")
	case f.Contents == nil && !isBuiltin:
		f.Source.At("contents").Errorf(`required; for an empty file, write contents: ""`)
	}
}

// checkWritable refuses a path at which the machine's OS takes no file.
func checkWritable(name string, m cluster.Machine) error {
	system := m.OS()
	below := func(dir string) bool { return paths.IsAtOrBelow(name, dir) }
	if i := slices.IndexFunc(system.ReadOnly, below); i >= 0 {
		return fmt.Errorf(
			"%s is read-only on %s, so this machine would not boot; put programs in %s, and settings in /etc",
			system.ReadOnly[i], m.Settings.OS, system.Bin)
	}
	if len(system.Writable) > 0 && !slices.ContainsFunc(system.Writable, below) {
		return fmt.Errorf("on %s only %s can be written, so this machine would not boot; put programs in %s",
			m.Settings.OS, strings.Join(system.Writable, ", "), system.Bin)
	}
	return nil
}

// checkStaticPod validates a file that the kubelet will take for a pod.
func checkStaticPod(at diag.Report, name, contents string) {
	if path.Dir(name) != paths.StaticPods || strings.HasPrefix(path.Base(name), ".") {
		return
	}
	reportLines := func(err error) {
		diagnostics, _ := diag.As(err)
		for _, d := range diagnostics {
			at.Errorf("line %d of this static pod: %s", d.Line, d.Message)
		}
	}
	objects, err := object.Parse(name, []byte(contents))
	if err != nil {
		reportLines(err)
		return
	}
	if len(objects) != 1 || objects[0].ID().Kind != "Pod" {
		at.Errorf("the kubelet reads this file as a static pod, so it has to hold one Pod")
		return
	}
	var pod corev1.Pod
	if err := objects[0].Decode(&pod); err != nil {
		reportLines(err)
	} else {
		for _, d := range objects[0].CheckValues() {
			at.Errorf("%s", d.Message)
		}
	}
	for _, reference := range staticpod.APIReferences(&pod.Spec) {
		at.Errorf("a static pod cannot refer to an API object, and this one needs %s; use a host file", reference)
	}
}

// checkNesting finds paths that Ignition could not write together.
func checkNesting(files []config.File, model *machine.Machine) {
	count := map[string]int{}
	isDir := map[string]bool{}
	addWithParents := func(dir string) {
		for !isDir[dir] {
			isDir[dir] = true
			dir = path.Dir(dir)
		}
	}
	for _, f := range model.AllFiles() {
		count[f.Path]++
		addWithParents(path.Dir(f.Path))
	}
	for _, d := range model.Dirs {
		addWithParents(d.Path)
	}
	for _, f := range files {
		at := f.Source.At("path")
		if isDir[f.Path] {
			at.Errorf("%s is a directory on this machine", f.Path)
		}
		if count[f.Path] > 1 {
			at.Errorf("%s is also written for a unit; change it under units", f.Path)
		}
		for parent := path.Dir(f.Path); parent != "/"; parent = path.Dir(parent) {
			if count[parent] > 0 {
				at.Errorf("%s is a file on this machine, so nothing can lie below it", parent)
			}
		}
	}
}
