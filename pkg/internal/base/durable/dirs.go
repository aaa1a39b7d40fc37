package durable

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
)

// MakeDirs creates those of the directories that are missing, parents first, with
// exactly this mode under any umask.
func (d *Dir) MakeDirs(dirs []string, mode fs.FileMode) error {
	for _, dir := range dirs {
		err := d.Mkdir(dir, mode)
		if err == nil {
			err = d.Chmod(dir, mode)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return d.failed("creating", dir, err)
		}
	}
	return nil
}

func (d *Dir) syncDirs(dirs []string) error {
	var group errgroup.Group
	group.SetLimit(syncers)
	for _, dir := range dirs {
		group.Go(func() error {
			if err := syncDir(d.Open(dir)); err != nil {
				return d.failed("syncing", dir, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// Parents returns every directory above the paths, each after its own parent.
func Parents(paths []string) []string {
	var dirs []string
	seen := map[string]bool{".": true}
	for _, name := range paths {
		for dir := path.Dir(name); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return dirs
}

func below(dir string, paths []string) []string {
	joined := make([]string, len(paths))
	for i, name := range paths {
		joined[i] = path.Join(dir, name)
	}
	return joined
}
