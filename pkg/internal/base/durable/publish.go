package durable

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Publish moves staged files into place, each in one rename. A top directory that is not
// there yet appears in one rename, with all that is staged in it, and last: a .gitignore precedes what it hides.
func (f *Dir) Publish(paths []string, folderMode fs.FileMode) error {
	if len(paths) == 0 {
		return nil
	}
	var single, newFolders, inNewFolders []string
	for _, name := range paths {
		top, _, nested := strings.Cut(name, "/")
		if nested && !slices.Contains(newFolders, top) && !f.has(top) {
			newFolders = append(newFolders, top)
		}
		if slices.Contains(newFolders, top) {
			inNewFolders = append(inNewFolders, name)
		} else {
			single = append(single, name)
		}
	}
	if err := f.syncFolders(below(Staging, Parents(inNewFolders))); err != nil {
		return err
	}
	if err := f.MakeDirs(Parents(single), folderMode); err != nil {
		return err
	}
	for _, name := range append(single, newFolders...) {
		if err := f.Rename(path.Join(Staging, name), name); err != nil {
			return f.failed("writing", name, err)
		}
	}
	return f.syncFolders(append(Parents(single), "."))
}

func (f *Dir) has(name string) bool {
	_, err := f.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// PublishDir moves a staged directory into place in one rename, or fails. staged lists the files in it.
func (f *Dir) PublishDir(name string, staged []string) error {
	if err := f.syncFolders(below(Staging, Parents(staged))); err != nil {
		return err
	}
	// An empty directory may be in the way; the rename reports any other.
	_ = f.Remove(name)
	return f.Publish([]string{name}, 0o700)
}

// Delete removes files, and the directories that this leaves empty.
func (f *Dir) Delete(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	for _, name := range paths {
		if err := f.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return f.failed("removing", name, err)
		}
	}
	left := []string{"."}
	for _, folder := range slices.Backward(Parents(paths)) {
		if err := f.Remove(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			left = append(left, folder)
		}
	}
	return f.syncFolders(left)
}
