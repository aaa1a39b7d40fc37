package secrets

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// nextRoots is where a whole new roots/ waits while the old one is removed. It counts as roots/ from the moment that it
// appears, and the next run that writes finishes the move.
const nextRoots = ".render-roots"

// directory keeps the secrets as plain files.
type directory struct {
	locked *durable.Dir
	stored Stored

	staged edit
	// roots is what has been staged in arrival.
	roots []string
}

func (d *directory) all() (asset.Set, error) { return readTree(d.stored.dir, isContent) }

func (d *directory) stage(e edit) error {
	private := asset.Set{}
	var roots []string
	for name, file := range e.write {
		if !isRoot(name) {
			private[name] = asset.File{Data: file.Data, Secret: true}
		}
	}
	if slices.ContainsFunc(slices.Concat(e.write.Paths(), e.remove), isRoot) {
		if err := d.checkNoLinks(); err != nil {
			return err
		}
		for name, file := range e.applyTo(d.stored.files) {
			if isRoot(name) {
				waiting := d.arrival() + strings.TrimPrefix(name, rootsDir)
				private[waiting] = asset.File{Data: file.Data, Secret: true}
				roots = append(roots, waiting)
			}
		}
	}
	err := d.locked.ReplaceDir(nextRoots, rootsDir)
	if err == nil {
		err = d.locked.Stage(private, 0o700)
	}
	if e.mayWait && isReadOnly(err) {
		return nil
	}
	d.staged = e
	d.roots = roots
	return err
}

// arrival returns where staged roots first appear. The first ones have nothing to wait for.
func (d *directory) arrival() string {
	if d.stored.HasRoots() {
		return nextRoots
	}
	return rootsDir
}

// checkNoLinks refuses to put plain files where the user has linked to a safer place.
func (d *directory) checkNoLinks() error {
	names := slices.DeleteFunc(d.stored.files.Paths(), func(name string) bool { return !isRoot(name) })
	for _, name := range append(durable.Parents(names), names...) {
		if info, err := d.locked.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return diag.Position{File: path.Join(d.stored.dir, name)}.Errorf("this is a link, " +
				"and changing the roots would put a plain copy in its place; work on a copy of the secrets")
		}
	}
	return nil
}

// commit has the roots appear in one rename, after the ignore file and before any leaf. A kill between a leaf's two
// files only has that leaf issued again.
func (d *directory) commit() error {
	if _, staged := d.staged.write[gitignore]; staged {
		if err := d.locked.Publish([]string{gitignore}); err != nil {
			return err
		}
	}
	if len(d.roots) > 0 {
		if err := d.locked.PublishDir(d.arrival(), d.roots); err != nil {
			return err
		}
		if err := d.locked.ReplaceDir(nextRoots, rootsDir); err != nil {
			return err
		}
	}
	others := slices.DeleteFunc(d.staged.write.Paths(), func(name string) bool {
		return isRoot(name) || name == gitignore
	})
	if err := d.locked.Publish(others); err != nil {
		return err
	}
	d.protectKeys()
	err := d.locked.Delete(slices.DeleteFunc(slices.Clone(d.staged.remove), isRoot))
	if isReadOnly(err) { // no output has a stale leaf, so it can wait
		return nil
	}
	return err
}

// protectKeys closes those that a checkout or a decryption has left readable. On a read-only mount that cannot be
// fixed here, and is no reason to fail.
func (d *directory) protectKeys() {
	for name := range d.stored.files {
		info, err := d.locked.Lstat(name)
		othersCanRead := err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0
		if path.Ext(name) == ".key" && othersCanRead {
			_ = d.locked.Chmod(name, 0o600)
		}
	}
}
