package install

import (
	"cmp"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/image"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// checkTraits refuses a config for another role, OS or architecture than the host has.
func (in Installer) checkTraits(held holdings, m *machine.Machine) error {
	current := change.TraitsOf(func(name string) []byte { return in.readHeld(held, name) })
	// The processor wins over an earlier config, so that the right config can follow a wrong one.
	current.Arch = cmp.Or(in.hostArch(), current.Arch)
	release, _ := in.Host.ReadFile(machine.OSRelease) // an empty root has none
	current.OS = cmp.Or(current.OS, machine.HostOS(release))
	reasons := current.Mismatches(change.TraitsOf(m.Contents))
	if len(reasons) == 0 {
		return nil
	}
	return diag.Errorf("this config is for another kind of machine than this host: %s; "+
		"correct the config, or make the machine anew", strings.Join(reasons, ", and "))
}

// hostArch goes by the host's shell.
func (in Installer) hostArch() string {
	shell, _ := in.Host.ReadFile("/bin/sh") // an empty root has none
	return archOf(shell)
}

// archOf returns "" for a file that is no Linux program of an architecture that a config can have.
func archOf(program []byte) string {
	arch, _ := image.ArchOf(program)
	return arch
}
