package durable

import (
	"errors"
	"io/fs"
	"path"
	"slices"
)

// Publish moves staged files into place in the order given, each in one rename.
func (d *Dir) Publish(paths []string, dirMode fs.FileMode) error {
	if len(paths) == 0 {
		return nil
	}
	if err := d.MakeDirs(Parents(paths), dirMode); err != nil {
		return err
	}
	for _, name := range paths {
		if err := d.Rename(path.Join(Staging, name), name); err != nil {
			return d.failed("writing", name, err)
		}
	}
	return d.syncDirs(append(Parents(paths), "."))
}

func (d *Dir) has(name string) bool {
	_, err := d.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// PublishDir moves a staged directory into place in one rename, or fails. staged lists the files in it.
func (d *Dir) PublishDir(name string, staged []string) error {
	if err := d.syncDirs(below(Staging, Parents(staged))); err != nil {
		return err
	}
	// An empty directory may be in the way; the rename reports any other.
	_ = d.Remove(name)
	return d.Publish([]string{name}, 0o700)
}

// Delete removes files, and the directories that this leaves empty.
func (d *Dir) Delete(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	for _, name := range paths {
		if err := d.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return d.failed("removing", name, err)
		}
	}
	left := []string{"."}
	for _, dir := range slices.Backward(Parents(paths)) {
		if err := d.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			left = append(left, dir)
		}
	}
	return d.syncDirs(left)
}

// ReplaceDir puts one directory in the place of another, if the first is there. That takes more than one step, so as
// long as the first is there, readers have to take it for the second.
func (d *Dir) ReplaceDir(from, to string) error {
	if !d.has(from) {
		return nil
	}
	if err := d.RemoveAll(to); err != nil {
		return d.failed("removing", to, err)
	}
	if err := d.Rename(from, to); err != nil {
		return d.failed("writing", to, err)
	}
	return d.syncDirs([]string{"."})
}
