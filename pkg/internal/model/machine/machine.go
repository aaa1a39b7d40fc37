// Package machine is one OS-neutral model of a node's configuration, and the forms that it is written in: Ignition,
// cloud-config, and plain files for a review. Each form gives a machine the same files and units. Decode reads back
// what this package wrote, and refuses a config that asks for more than the model holds.
package machine

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// Machine is all that a node is given before its first boot.
type Machine struct {
	Dirs  []Dir
	Files []File
	Units []Unit
	Users []User
}

// Dir is a directory that must exist even while it is empty.
type Dir struct {
	Path string
	Mode fs.FileMode
}

// File replaces whatever is at its path. With the mode fs.ModeSymlink it is a link, and Data is its target.
type File struct {
	Path  string
	Mode  fs.FileMode
	Owner Owner
	Data  []byte
	// Secret is set where the file is made. No node config stores it, so it is false in a decoded one.
	Secret bool
}

// IsLink is false of a regular file.
func (f File) IsLink() bool { return f.Mode == fs.ModeSymlink }

// Unit is a systemd unit. With no contents, it changes one that the OS has.
type Unit struct {
	Name     string
	Contents string
	Enabled  *bool // nil leaves it as the OS has it
	Masked   bool
	Dropins  []Dropin
	// Private gives its file the mode 0600. Only the kubelet's unit can be.
	Private bool
	// Secret is File.Secret for Contents.
	Secret bool
}

// IsEnabled and IsDisabled are both false of a unit that is left as the OS has it.
func (u Unit) IsEnabled() bool  { return u.Enabled != nil && *u.Enabled }
func (u Unit) IsDisabled() bool { return u.Enabled != nil && !*u.Enabled }

// Dropin amends a unit.
type Dropin struct {
	Name, Contents string
	// Secret is File.Secret for Contents.
	Secret bool
}

// User is an account of the OS, and who may log in to it.
type User struct {
	Name    string
	SSHKeys []string
}

// UnitDir is where units and their drop-ins are written.
const UnitDir = "/etc/systemd/system"

// AddFiles puts a set of files below a directory.
func (m *Machine) AddFiles(dir string, files asset.Set) {
	for name, file := range files {
		m.Files = append(m.Files, File{Path: dir + "/" + name, Mode: file.Mode(), Data: file.Data, Secret: file.Secret})
	}
}

// Unit returns the unit of that name, which it adds if need be. The pointer is good until the next is added.
func (m *Machine) Unit(name string) *Unit {
	i := slices.IndexFunc(m.Units, func(u Unit) bool { return u.Name == name })
	if i < 0 {
		i = len(m.Units)
		m.Units = append(m.Units, Unit{Name: name})
	}
	return &m.Units[i]
}

// Sort puts everything in a fixed order.
func (m *Machine) Sort() {
	slices.SortFunc(m.Dirs, func(a, b Dir) int { return strings.Compare(a.Path, b.Path) })
	slices.SortFunc(m.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	slices.SortFunc(m.Units, func(a, b Unit) int { return strings.Compare(a.Name, b.Name) })
}

// AllFiles returns the files, followed by the units and drop-ins as the files that they become.
func (m *Machine) AllFiles() []File {
	files := slices.Clone(m.Files)
	for _, u := range m.Units {
		if u.Contents != "" {
			files = append(files, u.file())
		}
		for _, d := range u.Dropins {
			files = append(files, unitFile(u.Name+".d/"+d.Name, d.Contents, d.Secret))
		}
	}
	return files
}

func unitFile(name, contents string, secret bool) File {
	return File{Path: UnitDir + "/" + name, Mode: 0o644, Data: []byte(contents), Secret: secret}
}

// SecretPaths returns the paths of the secret files, units and drop-ins, in order.
func (m *Machine) SecretPaths() []string {
	var names []string
	for _, f := range m.AllFiles() {
		if f.Secret {
			names = append(names, f.Path)
		}
	}
	slices.Sort(names)
	return names
}

// SSHKeys returns those of all its users, in the config's order.
func (m *Machine) SSHKeys() []string {
	var keys []string
	for _, user := range m.Users {
		keys = append(keys, user.SSHKeys...)
	}
	return keys
}

// File returns the contents of the file at a path, or nil if there is none.
func (m *Machine) File(path string) []byte {
	if i := slices.IndexFunc(m.Files, func(f File) bool { return f.Path == path }); i >= 0 {
		return m.Files[i].Data
	}
	return nil
}

// AddInventory adds the list of all that the machine has so far, the links that mask units included.
func (m *Machine) AddInventory() {
	var names []string
	for _, f := range m.AllFiles() {
		names = append(names, f.Path+"\n")
	}
	for _, u := range m.Units {
		if u.Masked {
			names = append(names, UnitDir+"/"+u.Name+"\n")
		}
	}
	slices.Sort(names)
	m.Files = append(m.Files, File{Path: paths.Inventory, Mode: 0o644, Data: []byte(strings.Join(names, ""))})
}
