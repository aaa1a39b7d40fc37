package install

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// backups has a copy of each of the host's own files, as it was before an installation first replaced it.
// The copy is not kept beside the original, where a program that reads the whole directory might still use it.
const backups = paths.State + "/replaced"

// removal is a file that the host's present config wrote, and that the new config no longer has.
type removal struct {
	name string
	// original, if set, is what the host had there before, and gets back.
	original *machine.File
}

func parseInventory(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// installed returns the paths that the host's present config wrote.
func (in Installer) installed() []string {
	text, _ := in.Host.ReadFile(paths.Inventory) // a fresh host has none
	return parseInventory(text)
}

func (in Installer) planRemovals(m *machine.Machine) ([]removal, error) {
	kept := parseInventory(m.File(paths.Inventory))
	var removals []removal
	for _, name := range in.installed() {
		if slices.Contains(kept, name) || name == paths.Hostname {
			continue
		}
		r := removal{name: name}
		info, err := in.Host.Lstat(backups + name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		default:
			data, err := in.Host.ReadFile(backups + name)
			if err != nil {
				return nil, err
			}
			r.original = &machine.File{Path: name, Mode: info.Mode().Perm(), Data: data}
		}
		removals = append(removals, r)
	}
	return removals, nil
}

// isDone reports whether the host is already as a removal would leave it.
func (in Installer) isDone(r removal) bool {
	if r.original == nil {
		return !in.Host.Exists(r.name)
	}
	return in.hasFile(*r.original)
}

// backUp copies a file that is about to be replaced, if it is the host's own and has no copy yet.
func (in Installer) backUp(name string) error {
	data, err := in.Host.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if in.isOurs(name) || in.Host.Exists(backups+name) {
		return nil
	}
	if err != nil {
		return err
	}
	info, err := in.Host.Lstat(name)
	if err != nil {
		return err
	}
	in.Log("replacing %s; a copy is in %s", name, backups)
	return in.Host.WriteFile(backups+name, data, info.Mode().Perm()&0o755)
}

// isOurs reports whether a file is in one of the renderer's own directories, or in the host's inventory.
func (in Installer) isOurs(name string) bool {
	inOurDirectory := strings.HasPrefix(name, paths.Own+"/") || strings.HasPrefix(name, paths.Keys+"/")
	return inOurDirectory || slices.Contains(in.installed(), name)
}
