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
func (f *Dir) MakeDirs(folders []string, mode fs.FileMode) error {
	for _, folder := range folders {
		err := f.Mkdir(folder, mode)
		if err == nil {
			err = f.Chmod(folder, mode)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return f.failed("creating", folder, err)
		}
	}
	return nil
}

func (f *Dir) syncFolders(folders []string) error {
	var group errgroup.Group
	group.SetLimit(syncers)
	for _, folder := range folders {
		group.Go(func() error {
			if err := syncFolder(f.Open(folder)); err != nil {
				return f.failed("syncing", folder, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// Parents returns every directory above the paths, each after its own parent.
func Parents(paths []string) []string {
	var folders []string
	seen := map[string]bool{".": true}
	for _, name := range paths {
		for folder := path.Dir(name); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}

func below(folder string, paths []string) []string {
	joined := make([]string, len(paths))
	for i, name := range paths {
		joined[i] = path.Join(folder, name)
	}
	return joined
}
