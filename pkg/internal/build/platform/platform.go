// Package platform is where machines run. Each platform is one file here, with its keys and
// their checks; its templates are in manifests/<name>/, and its overlay in overlays/platform/.
package platform

import (
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Site is the config's platform key. After loading, exactly one field is set.
type Site struct {
	Metal   *Metal   `json:"metal,omitzero" doc:"Machines that you provision from machines/"`
	Libvirt *Libvirt `json:"libvirt,omitzero" doc:"Virtual machines on one libvirt host"`
	AWS     *AWS     `json:"aws,omitzero" doc:"EC2 instances"`
	Azure   *Azure   `json:"azure,omitzero" doc:"Azure virtual machines"`
}

// Settings is each platform's block in one layer of machine settings.
type Settings struct {
	Libvirt LibvirtMachine `json:"libvirt,omitzero" doc:"The virtual machine, on libvirt"`
	AWS     AWSMachine     `json:"aws,omitzero" doc:"The instances of a pool, on AWS"`
	Azure   AzureMachine   `json:"azure,omitzero" doc:"The virtual machines of a pool, on Azure"`
}

// Chosen returns the platform.
func (s Site) Chosen() Platform {
	switch {
	case s.Metal != nil:
		return s.Metal
	case s.Libvirt != nil:
		return s.Libvirt
	case s.AWS != nil:
		return s.AWS
	case s.Azure != nil:
		return s.Azure
	}
	return &Metal{}
}

// Platform is what the rest of the renderer needs from every platform.
type Platform interface {
	Traits() Traits
	// Check validates the platform's own keys, and the cluster's fit with it.
	Check(r diag.Report, c Cluster)
	// CheckMachine validates the layered settings of a machine that the output describes to the platform.
	CheckMachine(m Machine)
}

// Cloud is a platform that has a controller manager, and a provider for Cluster API.
type Cloud interface {
	Platform
	// Zones checks a pool's zones, and returns those that its machines go in. There may be none.
	Zones(r diag.Report, written []string) []string
	// IsSpot reports whether the cloud may take the machine away.
	IsSpot(m Machine) bool
	// Instance returns what a pool's machine in a zone will be like. The zone may be "".
	Instance(m Machine, zone string) Instance
	// KubeletFlags returns the flags whose values a node gets from the metadata service.
	// Each ${NAME} is a key of Traits.Metadata.
	KubeletFlags(n Node) []string
}

// Instance is what a machine's Node will report, as far as that is known before there is one.
type Instance struct {
	// Type, Region and Zone are spelled as in the labels that the cloud gives the Node.
	Type, Region, Zone string
	// PodStorage is an estimate of its allocatable ephemeral storage.
	PodStorage Size
}

// Traits are the fixed facts of a platform.
type Traits struct {
	Name string
	// Overlays are directories of overlays/.
	Overlays []string
	// Makes says which machines the output describes to the platform.
	Makes Scope
	// MaxUserData is in bytes; 0 is no limit.
	MaxUserData int
	// Bucket is the scheme of the object store from which Ignition can fetch with the machine's own identity.
	Bucket string
	// BalancesToAll is true if the load balancer of a Service also sends traffic to control-plane nodes.
	BalancesToAll bool
	// Kind starts the kinds of the Cluster API provider, as in AWSMachineTemplate.
	Kind string
	// Metadata has cloud-init's name for each variable of the metadata service.
	Metadata map[string]string
	// MetadataPrefix has, by OS, what Afterburn puts before the name of each variable.
	MetadataPrefix map[string]string
}

// Scope is a set of machines.
type Scope int

// The scopes.
const (
	NoMachine Scope = iota
	PoolMachines
	EveryMachine
)

// Cluster is what a platform's checks see of the rest of the config.
type Cluster struct {
	Name   string
	Source diag.Report
	Nodes  []Node
}
