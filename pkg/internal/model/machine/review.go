package machine

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// The entries of a machine's directory in a review.
const (
	// ReviewFiles is the directory that stands for the machine's root.
	ReviewFiles = "files"
	ReviewIndex = "index.txt"
)

// Review returns the machine as plain files below files/, with an index of all
// that their contents do not show.
func (m *Machine) Review() asset.Set {
	set := asset.Set{}
	var index bytes.Buffer
	for _, d := range m.Dirs {
		fmt.Fprintf(&index, "folder %04o %s\n", uint32(d.Mode), d.Path)
	}
	for _, f := range m.AllFiles() {
		if f.Path == paths.Inventory { // the index says the same
			continue
		}
		set[ReviewFiles+f.Path] = asset.File{Data: f.Data, Secret: f.Secret}
		if f.IsLink() { // its file holds the target
			fmt.Fprintf(&index, "link   %s\n", f.Path)
		} else {
			fmt.Fprintf(&index, "file   %04o %s\n", uint32(f.Mode), f.Path)
		}
		if f.Owner.IsSet() {
			fmt.Fprintf(&index, "owner  %s %s\n", f.Owner, f.Path)
		}
	}
	for _, u := range m.Units {
		switch {
		case u.Masked:
			fmt.Fprintf(&index, "mask   %s\n", u.Name)
		case u.IsEnabled():
			fmt.Fprintf(&index, "enable %s\n", u.Name)
		case u.IsDisabled():
			fmt.Fprintf(&index, "disable %s\n", u.Name)
		}
	}
	for _, u := range m.Users {
		for _, key := range u.SSHKeys {
			fmt.Fprintf(&index, "ssh    %s %s\n", u.Name, key)
		}
	}
	set[ReviewIndex] = asset.File{Data: index.Bytes()}
	return set
}

// FromReview is the reverse of Review, but for the inventory.
func FromReview(set asset.Set) (*Machine, error) {
	index, present := set[ReviewIndex]
	if !present {
		return nil, errors.New("the machine has no index.txt")
	}
	m := &Machine{}
	for line := range strings.Lines(string(index.Data)) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		rest = strings.TrimLeft(rest, " ")
		first, second, _ := strings.Cut(rest, " ")
		switch kind {
		case "folder":
			m.Dirs = append(m.Dirs, Dir{Path: second, Mode: parseMode(first)})
		case "file":
			m.addPlainFile(File{Path: second, Mode: parseMode(first), Data: set[ReviewFiles+second].Data})
		case "link":
			m.Files = append(m.Files, File{Path: rest, Mode: fs.ModeSymlink, Data: set[ReviewFiles+rest].Data})
		case "owner":
			m.setOwner(second, ParseOwner(first))
		case "mask":
			m.Unit(rest).Masked = true
		case "enable", "disable":
			m.Unit(rest).Enabled = new(kind == "enable")
		case "ssh":
			if len(m.Users) == 0 {
				m.Users = []User{{Name: first}}
			}
			m.Users[0].SSHKeys = append(m.Users[0].SSHKeys, second)
		default:
			return nil, fmt.Errorf("index.txt has a line that starts with %q", kind)
		}
	}
	m.Sort()
	return m, nil
}
