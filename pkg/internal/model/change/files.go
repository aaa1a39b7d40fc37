package change

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// readAtBoot are the starts of paths that nothing puts into effect on a running machine. Reloading the network
// could cut the machine off in the middle of an install.
var readAtBoot = []string{
	"/etc/systemd/network/",
	"/etc/NetworkManager/",
	"/etc/netplan/",
	machine.UnitDir + "/" + machine.WaitOnlineUnit,
	"/etc/udev/",
	"/etc/modprobe.d/",
	"/etc/fstab",
	paths.KernelArguments,
	paths.GrubArguments,
}

// keptUntilBoot are the starts of paths whose effect outlasts their removal.
var keptUntilBoot = []string{"/etc/sysctl.d/", "/etc/modules-load.d/"}

// NeedsReboot reports whether writing or removing a file takes effect only at the next boot.
func NeedsReboot(name string, removed bool) bool {
	outlastsRemoval := SetsKernel(name) || name == machine.TimesyncdTakeover
	return IsOfDisk(name) || hasAnyPrefix(name, readAtBoot) || removed && outlastsRemoval
}

// IsOfDisk is true of the units that set up a disk, and of the drop-ins that wait for one.
func IsOfDisk(name string) bool {
	unit := unitOf(name)
	return machine.HoldsDisk(unit) || unit != "" && path.Base(name) == machine.DisksDropin
}

// SetsKernel is true of a file of sysctls or modules.
func SetsKernel(name string) bool { return hasAnyPrefix(name, keptUntilBoot) }

// DropsKernelSetting reports whether a file loses a sysctl or a module, which the kernel keeps until its next boot.
func DropsKernelSetting(name string, before, after []byte) bool {
	if !SetsKernel(name) {
		return false
	}
	kept := kernelSettings(after)
	return slices.ContainsFunc(kernelSettings(before), func(key string) bool { return !slices.Contains(kept, key) })
}

// kernelSettings returns the names of the sysctls or the modules in a file.
func kernelSettings(text []byte) []string {
	var keys []string
	for line := range strings.Lines(string(text)) {
		key, _, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if key != "" && key[0] != '#' && key[0] != ';' {
			keys = append(keys, key)
		}
	}
	return keys
}

// IsCopyOfInput is true of the first control-plane node's copy of the config and of what that names. It is read
// only to bootstrap the cluster and to serve node configs.
func IsCopyOfInput(name string) bool {
	rest, isOwn := strings.CutPrefix(name, paths.Own+"/")
	top, _, _ := strings.Cut(rest, "/")
	copies := []string{path.Base(paths.Config), "files", "overlays", "addons", "network", "pools"}
	return isOwn && slices.Contains(copies, top)
}

// RenewedFiles returns the certificates and keys that a node issues for itself.
func RenewedFiles(m *machine.Machine) []string {
	identity, _ := record.ParseIdentity(m.File(paths.IdentityFile))
	var files []string
	for _, leaf := range pki.NodeLeaves(identity) {
		stem := path.Join(paths.Keys, string(leaf.Holder), leaf.Name)
		files = append(files, stem+".crt", stem+".key")
	}
	return files
}

// renewedAmong returns those of the paths that are RenewedFiles.
func renewedAmong(m *machine.Machine, names []string) []string {
	isKey := func(name string) bool { return strings.HasPrefix(name, paths.Keys+"/") }
	if !slices.ContainsFunc(names, isKey) {
		return nil
	}
	return slices.DeleteFunc(RenewedFiles(m), func(name string) bool { return !slices.Contains(names, name) })
}

// changedFiles returns, in order, the paths at which two machines differ, and those of them that the second lacks.
func changedFiles(before, after *machine.Machine) (changed, removed []string) {
	was := filesByPath(before)
	is := filesByPath(after)
	for _, name := range keysOfBoth(was, is) {
		earlier, existed := was[name]
		now, exists := is[name]
		sameAccess := earlier.Mode == now.Mode && earlier.Owner == now.Owner
		if existed && exists && sameAccess && bytes.Equal(earlier.Data, now.Data) {
			continue
		}
		changed = append(changed, name)
		if !exists {
			removed = append(removed, name)
		}
	}
	return changed, removed
}

func filesByPath(m *machine.Machine) map[string]machine.File {
	files := map[string]machine.File{}
	for _, file := range m.AllFiles() {
		files[file.Path] = file
	}
	delete(files, paths.Inventory) // it only lists the others
	return files
}
