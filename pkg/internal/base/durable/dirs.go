package durable

import (
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
)

func (d *Dir) syncDirs(dirs []string) error {
	if worksInBulk && len(dirs) > bulkFrom {
		return d.syncEverything()
	}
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
