package installed

import (
	"errors"
	"io/fs"
	"path"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Originals has a copy of each of the host's own files and links, as it was when an installation took its place.
// The copy is not kept beside the original, where a program that reads the whole directory might still use it.
// It has the original's owner and mode, which is safe since only root may enter the directory.
const Originals = paths.State + "/replaced"

// Original returns what the host had at a path that is now the config's, or nil if it had nothing there.
func Original(h host.Host, name string) (*host.Entry, error) {
	original, err := h.ReadEntry(Originals + name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &original, nil
}

// GiveBack leaves a path as the host had it. The copy stays, so that doing this twice does no harm.
func GiveBack(h host.Host, name string) error {
	original, err := Original(h, name)
	if err != nil {
		return err
	}
	if original == nil {
		return h.Remove(name)
	}
	return h.WriteEntry(name, *original)
}

// SaveOriginal stores the copy for a path, in place of any earlier one.
func SaveOriginal(h host.Host, name string, entry host.Entry) error {
	if !h.Exists(Originals) {
		if err := h.MkdirAll(Originals, 0o700); err != nil {
			return err
		}
	}
	return h.WriteEntry(Originals+name, entry)
}

// DropOriginal removes the copy for a path that the config does not have, if there is one.
func DropOriginal(h host.Host, name string) error {
	if !h.Exists(Originals + name) {
		return nil
	}
	return h.Remove(Originals + name)
}

// TidyOriginals removes the copies that the host has got back, and what a killed write has left among them.
// It also closes the directory to others, which release 0.1.0 did not. isHeld is true of the config's paths.
func TidyOriginals(h host.Host, isHeld func(name string) bool) error {
	info, err := h.Lstat(Originals)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.IsDir() && info.Mode().Perm() != 0o700 {
		if err := h.Chmod(Originals, 0o700); err != nil {
			return err
		}
	}
	return tidyCopies(h, "/", isHeld)
}

// tidyCopies sees to the copies of what is below one of the host's directories.
func tidyCopies(h host.Host, dir string, isHeld func(name string) bool) error {
	if err := h.RemoveTemporaries(Originals + dir); err != nil {
		return err
	}
	entries, err := h.ReadDir(Originals + dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.IsDir() {
			if err := tidyCopies(h, name, isHeld); err != nil {
				return err
			}
		}
		if isSpare(h, name, isHeld) {
			if err := h.Remove(Originals + name); err != nil {
				return err
			}
		}
	}
	return nil
}

// isSpare is true of an empty directory among the copies, and of a copy that holds nothing which the host lacks.
func isSpare(h host.Host, name string, isHeld func(name string) bool) bool {
	saved, err := h.ReadEntry(Originals + name)
	if err != nil {
		below, err := h.ReadDir(Originals + name)
		return err == nil && len(below) == 0
	}
	if isHeld(name) {
		return false
	}
	current, err := h.ReadEntry(name)
	return err == nil && current.Equal(saved)
}
