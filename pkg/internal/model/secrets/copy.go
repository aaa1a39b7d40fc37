package secrets

import (
	"context"
	"maps"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/hostpath"
)

// Copy makes a new store with every file of another, which it leaves as it is. It overwrites nothing.
func Copy(ctx context.Context, from, to Location) error {
	at := diag.Position{File: to.Path}
	if hostpath.Within(to.Path, from.Path) {
		return at.Errorf("this lies in %s; keep the two apart", from.Path)
	}
	taken := at.Errorf("something is here already, and it is not overwritten; move it away, or choose another --to")
	if to.IsEncrypted() && to.Exists() {
		return taken
	}
	files, err := from.allFiles(ctx)
	if err != nil {
		return err
	}
	if _, present := files[gitignore]; !present {
		files[gitignore] = asset.File{Data: []byte(gitignoreText)}
	}
	target, err := to.Lock(ctx, nil)
	if err != nil {
		return err
	}
	defer target.Close()
	if !target.Empty {
		return taken
	}
	if !to.IsEncrypted() { // the roots come last, so that no render accepts what a kill has left
		rest := maps.Clone(files)
		maps.DeleteFunc(rest, func(name string, _ asset.File) bool { return isRoot(name) })
		if err := target.Replace(rest); err != nil {
			return err
		}
	}
	return target.Replace(files)
}

// allFiles holds the lock only while it reads, since the copy may need the same one.
func (l Location) allFiles(ctx context.Context) (asset.Set, error) {
	store, err := l.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	if err := store.checkRoots(); err != nil {
		return nil, err
	}
	return store.Files()
}
