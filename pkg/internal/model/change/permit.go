package change

import (
	"slices"
)

// Permit names a dangerous thing that the user allows for one run, with --allow.
type Permit string

// The permits for a change to the config.
const (
	Rename        Permit = "cluster-name"
	ServiceRange  Permit = "service-range"
	ClusterDomain Permit = "cluster-domain"
	SkipMinor     Permit = "skip-minor"
	Downgrade     Permit = "downgrade"
	SkipEtcdPatch Permit = "skip-etcd-patch"
	EtcdMembers   Permit = "etcd-members"
	EtcdDisk      Permit = "etcd-disk"
	PodRange      Permit = "pod-range"
	Hosting       Permit = "hosting"
	Platform      Permit = "platform"
	APIEndpoint   Permit = "api-endpoint"
	Revoked       Permit = "revoked-credentials"
	Encryption    Permit = "encryption"
)

// The permits to delete an object.
const (
	PruneNamespaces Permit = "prune-namespaces"
	PruneCRDs       Permit = "prune-crds"
	PruneNetwork    Permit = "prune-network"
	PruneVolumes    Permit = "prune-volumes"
	// Recreate deletes an object and creates it again, which is the only way to change an immutable field.
	Recreate Permit = "recreate"
)

// Skew permits an upgrade out of order.
const Skew Permit = "version-skew"

// Rotation permits a phase of a rotation that some machine or pod is not ready for, or that no deploy has checked.
const Rotation Permit = "rotation"

// RemoveMachines lets a deploy take a machine out of the cluster.
const RemoveMachines Permit = "remove-machines"

// Lockout lets an encrypted store be written for recipients that leave out the writer.
const Lockout Permit = "lockout"

// Superuser lets a kubeconfig be in system:masters.
const Superuser Permit = "system-masters"

// Everything stands for all permits.
const Everything Permit = "all"

// Permits are those that a run was given.
type Permits []Permit

// ChangePermits lists those for a change to the config.
var ChangePermits = Permits{
	Rename, ServiceRange, ClusterDomain, SkipMinor, Downgrade, SkipEtcdPatch, EtcdMembers, EtcdDisk,
	PodRange, Hosting, Platform, APIEndpoint, Revoked, Encryption,
}

// Has reports whether one is among them.
func (p Permits) Has(permit Permit) bool {
	return slices.Contains(p, permit) || slices.Contains(p, Everything)
}
