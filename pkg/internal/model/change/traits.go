package change

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Role is what a machine does in the cluster.
type Role string

// The roles. A control-plane node may be a member of etcd as well.
const (
	ControlPlane Role = "control-plane"
	Etcd         Role = "etcd"
	Worker       Role = "worker"
)

// Traits are what no install can change about a machine. One that is not known is empty.
type Traits struct {
	Role Role
	OS   machine.OSName
	Arch string
}

// TraitsOf returns those of a node config, or of the files that a host has from one.
func TraitsOf(read ReadFile) Traits {
	t := Traits{OS: machine.OSOf(read), Arch: machine.ArchOf(read)}
	identity, err := record.ParseIdentity(read(paths.IdentityFile))
	switch {
	case err != nil:
	case identity.Hosting != "":
		t.Role = ControlPlane
	case identity.Etcd:
		t.Role = Etcd
	default:
		t.Role = Worker
	}
	return t
}

// traitsIn returns those that some of a machine's files show. For a comparison, those that differ are enough.
func traitsIn(m *machine.Machine, files []string) Traits {
	return TraitsOf(func(name string) []byte {
		if slices.Contains(files, name) {
			return m.Contents(name)
		}
		return nil
	})
}

// Mismatches says why a machine with these traits cannot become one with the others. It has to be made anew.
func (t Traits) Mismatches(other Traits) []string {
	var reasons []string
	compare := func(what, was, is string) {
		bothKnown := was != "" && is != ""
		if bothKnown && was != is {
			reasons = append(reasons, fmt.Sprintf("its %s changes from %s to %s", what, was, is))
		}
	}
	compare("role", string(t.Role), string(other.Role))
	compare("OS", string(t.OS), string(other.OS))
	compare("architecture", t.Arch, other.Arch)
	return reasons
}
