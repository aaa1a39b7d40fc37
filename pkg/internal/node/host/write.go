package host

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// WriteFile replaces a file in one rename, and creates the directories above it.
func (h Host) WriteFile(name string, data []byte, mode fs.FileMode) error {
	target, err := h.pathToChange(name)
	if err != nil {
		return err
	}
	return durable.WriteFile(target, data, mode)
}

// Remove removes a file or a link, if it is there.
func (h Host) Remove(name string) error {
	target, err := h.pathToChange(name)
	if err != nil {
		return err
	}
	return durable.RemoveFile(target)
}

// MkdirAll creates a directory with this mode, and those above it with 0755. One that exists keeps its mode.
func (h Host) MkdirAll(name string, mode fs.FileMode) error {
	if err := h.beforeChange(name); err != nil {
		return err
	}
	dir, err := h.Resolve(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	return os.MkdirAll(dir, mode)
}

// Chmod sets the mode of a file or a directory.
func (h Host) Chmod(name string, mode fs.FileMode) error {
	if err := h.beforeChange(name); err != nil {
		return err
	}
	target, err := h.Resolve(name)
	if err != nil {
		return err
	}
	return os.Chmod(target, mode)
}

// RemoveTemporaries removes what killed writes have left in a directory. A write that is under way there fails,
// and leaves its file as it was.
func (h Host) RemoveTemporaries(dir string) error {
	entries, _ := h.ReadDir(dir) // where there is no directory, nothing was written
	for _, entry := range entries {
		if !durable.IsTemporary(entry.Name()) || entry.IsDir() {
			continue
		}
		if err := h.Remove(path.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (h Host) pathToChange(name string) (string, error) {
	if err := h.beforeChange(name); err != nil {
		return "", err
	}
	return h.Path(name)
}

func (h Host) beforeChange(name string) error {
	if h.BeforeChange == nil {
		return nil
	}
	return h.BeforeChange(name)
}
