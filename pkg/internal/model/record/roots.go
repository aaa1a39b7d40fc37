package record

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

// Root names a key of the cluster that can be rotated.
type Root string

// The roots. The names of the CAs are also those of their files.
const (
	CARoot             Root = "ca"
	EtcdCARoot         Root = "etcd-ca"
	FrontProxyCARoot   Root = "front-proxy-ca"
	KubeletCARoot      Root = "kubelet-ca"
	ServiceAccountRoot Root = "service-account"
	EncryptionRoot     Root = "encryption"
	TokensRoot         Root = "tokens"
)

// Roots lists them all.
var Roots = []Root{CARoot, EtcdCARoot, FrontProxyCARoot, KubeletCARoot, ServiceAccountRoot, EncryptionRoot, TokensRoot}

// Phase is a part of a rotation.
type Phase string

// The phases, in their order. A root stays at Drop until its next rotation.
const (
	NeverRotated Phase = "none"
	// Add trusts the new version.
	Add Phase = "add"
	// Switch signs or encrypts with it.
	Switch Phase = "switch"
	// Drop no longer trusts the old one.
	Drop Phase = "drop"
)

// PhasesPerRotation is how many steps a rotation takes.
const PhasesPerRotation = 3

// Stage is where one root stands. Each version of a root is named by an ID, which is a fingerprint and no secret.
// A root that has never been rotated has the zero Stage.
type Stage struct {
	// Step counts the phases of all its rotations so far.
	Step int `json:"step"`
	// First is the version that the cluster was made with.
	First string `json:"first"`
	// Signer signs or encrypts. Other is trusted as well, between the add and the drop.
	Signer string `json:"signer"`
	Other  string `json:"other,omitempty"`
	// CrossSigned is true while whoever trusts only the old CA can verify a server of the new one.
	CrossSigned bool `json:"crossSigned,omitempty"`
}

// Phase returns the phase that the root is in.
func (s Stage) Phase() Phase {
	if s.Step <= 0 {
		return NeverRotated
	}
	return []Phase{Drop, Add, Switch}[s.Step%PhasesPerRotation]
}

// Rotating is true while two versions are trusted.
func (s Stage) Rotating() bool { return s.Other != "" }

// Trusts reports whether a version is trusted.
func (s Stage) Trusts(id string) bool { return id != "" && (id == s.Signer || id == s.Other) }

// Like returns the Stage with its versions named. The zero Stage names none, and takes its only one from other.
func (s Stage) Like(other Stage) Stage {
	s.First = cmp.Or(s.First, other.First)
	s.Signer = cmp.Or(s.Signer, other.First)
	return s
}

// String also says which rotation it is, from the second on.
func (s Stage) String() string {
	if rotation := (s.Step + PhasesPerRotation - 1) / PhasesPerRotation; rotation > 1 {
		return fmt.Sprintf("%s of rotation %d", s.Phase(), rotation)
	}
	return string(s.Phase())
}

// Stages has the roots that have been rotated.
type Stages map[Root]Stage

// Only returns those of some roots, or nil if that leaves none.
func (s Stages) Only(roots ...Root) Stages {
	var some Stages
	for root, stage := range s {
		if !slices.Contains(roots, root) {
			continue
		}
		if some == nil {
			some = Stages{}
		}
		some[root] = stage
	}
	return some
}

// HeldRoots returns the roots whose rotation changes this node's files.
func (id Identity) HeldRoots() []Root {
	switch {
	case id.Hosting != "":
		return Roots
	case id.Etcd:
		return []Root{CARoot, EtcdCARoot}
	}
	return []Root{CARoot, TokensRoot}
}

// RootsLabel is on each Node that Cluster API runs, once a CA of its kubelet has been rotated. Nothing can be asked of
// such a machine, and it never changes, so this tells what it booted with.
const RootsLabel = "renderer/roots"

// Label returns the value of RootsLabel, or "". It changes whenever a machine has to be replaced for a rotation.
func (s Stages) Label() string {
	var inputs []byte
	if ca := s[CARoot]; ca.Step > 0 {
		inputs = fmt.Appendln(inputs, CARoot, ca.Signer, ca.Other)
	}
	if serving := s[KubeletCARoot]; serving.Signer != serving.First { // a kubelet does not trust this CA
		inputs = fmt.Appendln(inputs, KubeletCARoot, serving.Signer)
	}
	if inputs == nil {
		return ""
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(inputs))
}
