package install

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// installed returns the paths that the host's present config wrote.
func (h Host) installed() []string {
	list, _ := h.read(paths.Inventory) // none on a fresh host
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' })
}

// dropped returns those of them that the new config no longer has.
func (h Host) dropped(m *machine.Machine) []string {
	kept := strings.Split(string(m.File(paths.Inventory)), "\n")
	return slices.DeleteFunc(h.installed(), func(name string) bool { return slices.Contains(kept, name) || name == paths.Hostname })
}

// remove deletes a file, or puts back what the host had there before it was installed.
func (h Host) remove(name string) error {
	target, err := h.path(name)
	if err != nil {
		return err
	}
	info, err := h.lstat(backups + name)
	if errors.Is(err, fs.ErrNotExist) {
		h.Log("removing %s", name)
		return durable.RemoveFile(target)
	}
	original, readErr := h.read(backups + name)
	if err = errors.Join(err, readErr); err != nil {
		return err
	}
	h.Log("restoring the host's own %s", name)
	return durable.WriteFile(target, original, info.Mode().Perm())
}
