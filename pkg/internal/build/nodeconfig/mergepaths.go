package nodeconfig

import (
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/fragment"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// reservedPaths are the renderer's own, also where a node makes them later and its config does not have them.
func reservedPaths(m cluster.Machine) []string {
	reserved := []string{
		paths.Own, paths.State, paths.BootstrapKeys, path.Join(paths.Keys, string(pki.Kubelet)),
		paths.KubeletKubeconfig, paths.FetchedCloudConfig,
		paths.Activation, unitPath(path.Base(paths.Activation)),
		path.Join(m.OS().Bin, "kubelet"), path.Join(m.OS().Bin, "render-"+buildinfo.Version),
	}
	for _, program := range staticpod.Plane {
		reserved = append(reserved, path.Join(paths.StaticPods, staticpod.BootstrapName(program)+".yaml"))
	}
	return reserved
}

func isWantsLink(name string) bool {
	dir := path.Dir(name)
	return path.Dir(dir) == machine.UnitDir && path.Ext(dir) == ".wants"
}

// holdsSSHKeys is true of a file into which the first boot or a deploy puts the keys of the OS's own user.
func holdsSSHKeys(m cluster.Machine, name string) bool {
	home := realPath(m, path.Join("/home", m.OS().User))
	return slices.Contains(sshkeys.KeyFiles(home), realPath(m, name))
}

// checkMergedPaths refuses a path that the machine has, be it as a file, a directory, or below a file.
func checkMergedPaths(r diag.Report, m cluster.Machine, model *machine.Machine, additions fragment.Additions) {
	var files, dirs []string
	for _, f := range model.AllFiles() {
		files = append(files, realPath(m, f.Path))
	}
	for _, u := range model.Units {
		files = append(files, unitPath(u.Name))
	}
	for _, name := range neededOSUnits(m, model) {
		files = append(files, unitPath(name))
	}
	for _, d := range model.Dirs {
		dirs = append(dirs, realPath(m, d.Path))
	}
	own := reservedPaths(m)
	check := func(name string, isDir bool) {
		place := realPath(m, name)
		isBelow := func(other string) bool { return paths.IsAtOrBelow(other, place) }
		above := slices.IndexFunc(files, func(file string) bool { return paths.IsAtOrBelow(place, file) })
		switch {
		case slices.ContainsFunc(own, func(other string) bool { return paths.IsAtOrBelow(place, realPath(m, other)) }):
			r.Errorf("%s is the renderer's own, and cannot be replaced", name)
		case isWantsLink(name) && isEnabled(model, path.Base(name)):
			r.Errorf("this would replace the link that enables %s", path.Base(name))
		case m.Etcd && paths.IsAtOrBelow(name, paths.EtcdData):
			r.Errorf("%s is in etcd's data", name)
		case slices.ContainsFunc(m.Settings.Files, func(f config.File) bool { return f.Path == name }):
			r.Errorf("%s is also under files; keep one of the two", name)
		case slices.Contains(files, place):
			r.Errorf("this would replace %s, which the node config has; "+
				"if that is what you want, put it under files or units", name)
		case above >= 0:
			r.Errorf("%s is a file on this machine, so %s cannot lie below it", files[above], name)
		case slices.Contains(dirs, place), !isDir && slices.ContainsFunc(slices.Concat(files, dirs), isBelow):
			r.Errorf("this would replace the directory %s, which the node config has", name)
		}
	}
	for _, f := range additions.Files {
		check(f.Path, false)
		if f.Owner.IsSet() && paths.IsAtOrBelow(f.Path, machine.UnitDir) {
			r.Errorf("%s is one of systemd's files, which belong to root", f.Path)
		}
		if len(model.SSHKeys()) > 0 && holdsSSHKeys(m, f.Path) {
			r.Errorf("this would replace %s, and with it the sshKeys; list your keys there", f.Path)
		}
	}
	for _, name := range additions.FirstBootFiles {
		check(name, false)
	}
	for _, name := range additions.FirstBootDirs {
		check(name, !slices.Contains(additions.EmptiedDirs, name))
	}
}

// checkMergedWritable refuses a path at which Ignition would stop the boot. mounts are the merged file systems.
func checkMergedWritable(r diag.Report, m cluster.Machine, additions fragment.Additions, mounts []string) {
	names := slices.Concat(additions.FirstBootFiles, additions.FirstBootDirs)
	for _, f := range additions.Files {
		names = append(names, f.Path)
	}
	for _, name := range names {
		if slices.ContainsFunc(mounts, func(dir string) bool { return paths.IsAtOrBelow(name, dir) }) {
			continue
		}
		if err := checkWritable(name, m); err != nil {
			r.Errorf("%s: %v", name, err)
		}
	}
}
