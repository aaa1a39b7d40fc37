package install

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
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

// hostArch returns the architecture of the host's shell, or "" if it is none that a config can have.
func (in Installer) hostArch() string {
	shell, _ := in.Host.ReadFile("/bin/sh") // an empty root has none
	platform := elfPlatform(shell)
	if platform == nil {
		return ""
	}
	const emX8664, emAArch64 = 62, 183
	return map[uint16]string{emX8664: "amd64", emAArch64: "arm64"}[binary.LittleEndian.Uint16(platform[2:])]
}
