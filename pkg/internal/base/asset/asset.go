// Package asset is the set of files that a render produces. Writing, reviewing and
// testing all consume it.
package asset

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// The directories and files at the top of an output.
const (
	Auth               = "auth"
	TLS                = "tls"
	BootstrapManifests = "bootstrap-manifests"
	Manifests          = "manifests"
	Pools              = "pools"
	Addons             = "addons"
	Machines           = "machines"
	Pointers           = "pointers"
	Delivery           = "delivery"
	Systemd            = "systemd"
	Secrets            = "secrets"
	Images             = "images.txt"
	Inventory          = "inventory.json"
	Checksums          = "SHA256SUMS"
)

// Record is the ConfigMap that describes the cluster.
const Record = Manifests + "/kube-system_configmap_cluster-config.yaml"

// The files that `render serve` reads besides machines/.
const (
	ServerCert  = Delivery + "/config-server.crt"
	ServerKey   = Delivery + "/config-server.key"
	DeliveryKey = Delivery + "/token.key"
	EtcdMembers = Delivery + "/etcd-members.txt"
	// Generations has a line for each machine whose token has been replaced.
	Generations = Delivery + "/generations.txt"
)

// Dirs are all that a render may fill, whatever the config.
var Dirs = []string{Auth, TLS, BootstrapManifests, Manifests, Pools, Addons, Machines, Pointers, Delivery, Systemd}

// HoldsObjects reports whether the file at a path is one that an apply takes to the cluster.
func HoldsObjects(name string) bool {
	dir, _, _ := strings.Cut(name, "/")
	return path.Ext(name) == ".yaml" && slices.Contains([]string{Manifests, Addons, Pools}, dir)
}

// File is the contents of one file.
type File struct {
	Data []byte
	// Secret is set where the file is made. Nothing guesses it later from a path, a mode or the contents.
	Secret bool
	// SecretParts has, in order, the paths of a node config's secret files, or of an object's fields that an overlay
	// has copied out of a Secret.
	SecretParts []string
}

// Mode returns the permissions that the file is written with.
func (f File) Mode() fs.FileMode {
	if f.Secret {
		return 0o600
	}
	return 0o644
}

// Source is a set of files that can be read in parts, so that a large one is never in memory as a whole.
type Source interface {
	// Paths returns the paths in order.
	Paths() []string
	// Read leaves out a file that is missing. It may be called from several goroutines at once.
	Read(paths []string) (Set, error)
}

// Set is files by their slash-separated paths.
type Set map[string]File

// Paths returns the paths in order.
func (s Set) Paths() []string { return slices.Sorted(maps.Keys(s)) }

// Read returns those of the files that it has. It never fails.
func (s Set) Read(paths []string) (Set, error) {
	part := make(Set, len(paths))
	for _, name := range paths {
		if file, present := s[name]; present {
			part[name] = file
		}
	}
	return part, nil
}

// Add puts the files of other below dir.
func (s Set) Add(dir string, other Set) {
	for name, file := range other {
		s[path.Join(dir, name)] = file
	}
}

// Below is the reverse of Add: it returns the files in dir, by their paths from there.
func (s Set) Below(dir string) Set {
	part := Set{}
	for name, file := range s {
		if inner, isBelow := strings.CutPrefix(name, dir+"/"); isBelow {
			part[inner] = file
		}
	}
	return part
}
