// Package outdir keeps a rendered output and its secrets on disk.
//
// All that can fail for lack of space is staged first. Then the secrets are
// committed, the journal claims the new paths, SHA256SUMS is withdrawn, the files
// move into place, and SHA256SUMS returns. So wherever a run is cut off, a
// SHA256SUMS that is present is true, and the next run knows what it may clean up.
package outdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

const (
	gitignore = ".gitignore"
	// nextJournal is where the journal waits that drops the stale paths.
	nextJournal = journalFile + ".next"
	folderMode  = 0o755
)

// gitignoreText names what a render writes rather than everything, since the config may lie beside it.
func gitignoreText() string {
	names := append([]string{asset.Secrets, asset.Images, asset.Checksums, ".render-*", gitignore}, asset.Dirs...)
	return "# This tree holds the cluster's keys. Commit one made with --review instead.\n/" + strings.Join(names, "\n/") + "\n"
}

// Dir is a locked output directory.
type Dir struct {
	name     string
	folder   *durable.Dir // nil if it is only looked at, and does not exist
	readOnly bool
	earlier  journal
	review   bool
	waiting  func(dir string)

	secretsFolder *durable.Dir
	secrets       *secrets.Update
}

// Open creates the directory if need be, and locks it. waiting is called when another
// run holds a lock. A directory holds a real output or a review output, and never changes kind.
func Open(ctx context.Context, dir string, review bool, waiting func(dir string)) (*Dir, error) {
	folder, err := createAndLock(ctx, dir, folderMode, waiting)
	if err != nil {
		return nil, err
	}
	return (&Dir{name: dir, folder: folder, review: review, waiting: waiting}).opened()
}

func (d *Dir) opened() (*Dir, error) {
	var err error
	if d.earlier, err = readJournal(d.folder); err == nil {
		err = d.checkKind()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dir) checkKind() error {
	at := diag.Position{File: d.folder.Name()}
	_, noSecrets := d.folder.Lstat(asset.Secrets)
	switch {
	case d.review && (len(d.earlier.Identity) > 0 || noSecrets == nil):
		return at.Errorf("this directory holds a cluster's keys, and a review output is meant to be committed; give --review a directory of its own")
	case !d.review && d.earlier.Review:
		return at.Errorf("this is a review output, which is meant to be committed; add --review, or render into another directory")
	}
	return nil
}

func createAndLock(ctx context.Context, dir string, mode fs.FileMode, waiting func(dir string)) (*durable.Dir, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, mode); err != nil {
			return nil, err
		}
		if err := os.Chmod(dir, mode); err != nil {
			return nil, err
		}
	}
	if info, err := os.Stat(dir); errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
		return nil, diag.Position{File: dir}.Errorf("expected a directory, but a file is in the way")
	}
	return durable.Lock(ctx, dir, func() { waiting(dir) })
}

// Close gives up the locks.
func (d *Dir) Close() {
	if d.secretsFolder != nil {
		d.secretsFolder.Close()
	}
	if d.folder != nil {
		d.folder.Close()
	}
}

// Write brings the directory to this output, and stores the secrets that Secrets returned.
// If there is nothing to change, it touches no file.
func (d *Dir) Write(tree asset.Set) (changes Changes, err error) {
	files := maps.Clone(tree)
	next := journal{Format: journalFormat, Review: d.review}
	if !d.review {
		files[gitignore] = asset.File{Data: []byte(gitignoreText())}
		next.Identity = d.secrets.Identity()
	}
	files[asset.Checksums] = checksums(files)
	next.Files = files.Paths()

	if changes, err = plan(d.folder, d.earlier, files); err != nil {
		return changes, err
	}
	if err := d.discard(); err != nil {
		return changes, err
	}
	defer func() { err = errors.Join(err, d.discard()) }()

	changed := len(changes.Written)+len(changes.Removed) > 0 || !slices.Equal(next.Files, d.earlier.Files) || !maps.Equal(next.Identity, d.earlier.Identity)
	if err := d.stage(changed, changes, files, next); err != nil {
		return changes, fmt.Errorf("%w; the earlier output and secrets are unchanged", err)
	}
	if d.secrets != nil {
		if err := d.secrets.Commit(d.secretsFolder); err != nil {
			return changes, err
		}
	}
	for _, name := range changes.chmod {
		if err := d.folder.Chmod(name, files[name].Mode()); err != nil {
			return changes, err
		}
	}
	if changed {
		err = d.commit(changes)
	}
	return changes, err
}

func (d *Dir) discard() error {
	if d.secretsFolder == nil {
		return d.folder.Discard()
	}
	return errors.Join(d.folder.Discard(), d.secretsFolder.Discard())
}

func (d *Dir) stage(changed bool, changes Changes, files asset.Set, next journal) error {
	var group errgroup.Group
	if d.secrets != nil {
		group.Go(func() error { return d.secrets.Stage(d.secretsFolder) })
	}
	if changed {
		group.Go(func() error { return d.stageTree(changes, files, next) })
	}
	return group.Wait()
}

func (d *Dir) stageTree(changes Changes, files asset.Set, next journal) error {
	both := next
	both.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.earlier.Files, next.Files))))
	staged := asset.Set{journalFile: both.file(), nextJournal: next.file(), asset.Checksums: files[asset.Checksums]}
	for _, name := range changes.Written {
		staged[name] = files[name]
	}
	return d.folder.Stage(staged, folderMode)
}

func (d *Dir) commit(changes Changes) error {
	written := slices.DeleteFunc(slices.Clone(changes.Written), func(name string) bool { return name == asset.Checksums })
	steps := []func() error{
		func() error { return d.folder.Publish([]string{journalFile}, folderMode) },
		func() error { return d.folder.Delete([]string{asset.Checksums}) },
		func() error { return d.folder.Delete(changes.Removed) },
		func() error { return d.folder.Publish(written, folderMode) },
		func() error { return d.folder.Rename(durable.Staging+"/"+nextJournal, journalFile) },
		func() error { return d.folder.Publish([]string{asset.Checksums}, folderMode) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
