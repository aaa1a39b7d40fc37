package durable

import (
	"errors"
	"io/fs"
	"path"
	"slices"
)

// Publish moves staged files into place in the order given, each in one rename. A directory that is not there yet
// moves as a whole, so all that is staged below it has to be among the paths.
func (d *Dir) Publish(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	for _, name := range d.moves(paths) {
		if err := d.Rename(path.Join(Staging, name), name); err != nil {
			return d.failed("writing", name, err)
		}
	}
	return d.syncDirs(append(Parents(paths), "."))
}

// moves returns the paths, with the outermost missing directory in the place of all that lie in it.
func (d *Dir) moves(paths []string) []string {
	var moves []string
	present := map[string]bool{} // of the directories that have been looked for
	isInMissingDir := func(name string) bool {
		for end, c := range name {
			if c != '/' {
				continue
			}
			dir := name[:end]
			if _, known := present[dir]; !known {
				present[dir] = d.has(dir)
				if !present[dir] {
					moves = append(moves, dir)
				}
			}
			if !present[dir] {
				return true
			}
		}
		return false
	}
	for _, name := range paths {
		if !isInMissingDir(name) {
			moves = append(moves, name)
		}
	}
	return moves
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
	return d.Publish([]string{name})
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
