// Package outdir keeps a rendered output and its secrets on disk.
//
// All that can fail for lack of space is staged first. Then the secrets are
// committed, the journal claims the new paths, SHA256SUMS is removed, the files
// move into place, and SHA256SUMS returns. So wherever a run is cut off, a
// SHA256SUMS that is present is true, and the next run knows what it may clean up.
package outdir

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

const (
	gitignore = ".gitignore"
	// nextJournal is where the journal waits that drops the stale paths.
	nextJournal = journalFile + ".next"
	dirMode     = 0o755
)

// topFiles are those that a render writes outside asset.Dirs.
var topFiles = []string{asset.Images, asset.Inventory, asset.Checksums, gitignore}

// gitignoreText names what a render writes rather than everything, since the config may lie beside it.
func gitignoreText() string {
	names := slices.Concat([]string{asset.Secrets, ".render-*"}, topFiles, asset.Dirs)
	const heading = "# This tree holds the cluster's keys. Commit one made with --review instead."
	return heading + "\n/" + strings.Join(names, "\n/") + "\n"
}

// Dir is a locked output directory. It changes or deletes only what its journal lists, and holds either a
// real output or a review output for its whole life.
type Dir struct {
	name     string
	locked   *durable.Dir // nil if it is only looked at, and does not exist
	readOnly bool
	earlier  journal
	review   bool
	waiting  func(dir string)
	// recordedSums and earlierRecord read their files once, since those are large in a large cluster.
	recordedSums  func() map[string]string
	earlierRecord func() (record.Record, error)

	store   *secrets.Store
	secrets *secrets.Update
}

// Open creates the directory if need be, and locks it. waiting is called when another
// run holds a lock. A directory holds a real output or a review output, and never changes kind.
func Open(ctx context.Context, dir string, review bool, waiting func(dir string)) (*Dir, error) {
	locked, err := durable.CreateAndLock(ctx, dir, dirMode, func() { waiting(dir) })
	if err != nil {
		return nil, err
	}
	return (&Dir{name: dir, locked: locked, review: review, waiting: waiting}).opened()
}

func (d *Dir) opened() (*Dir, error) {
	d.recordedSums = sync.OnceValue(d.readChecksums)
	d.earlierRecord = sync.OnceValues(d.readRecord)
	var err error
	d.earlier, err = readJournal(d.locked)
	if err == nil {
		err = d.checkKind()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dir) checkKind() error {
	at := diag.Position{File: d.locked.Name()}
	_, noSecrets := d.locked.Lstat(asset.Secrets)
	switch {
	case d.review && (len(d.earlier.Identity) > 0 || noSecrets == nil):
		return at.Errorf("this directory holds a cluster's keys, and a review output is meant to be committed; " +
			"give --review a directory of its own")
	case !d.review && d.earlier.Review:
		return at.Errorf("this is a review output, which is meant to be committed; " +
			"add --review, or render into another directory")
	}
	return nil
}

// Close gives up the locks.
func (d *Dir) Close() {
	if d.store != nil {
		d.store.Close()
	}
	if d.locked != nil {
		d.locked.Close()
	}
}

// Write brings the directory to this output, and stores the secrets that Secrets returned.
// If there is nothing to change, it touches no file.
func (d *Dir) Write(output asset.Set) (changes Changes, err error) {
	files := maps.Clone(output)
	next := journal{Format: journalFormat, Review: d.review}
	if !d.review {
		files[gitignore] = asset.File{Data: []byte(gitignoreText())}
		next.Identity = d.secrets.Identity()
		next.Secret = secrecyOf(output)
	}
	files[asset.Checksums] = checksums(files)
	next.Files = files.Paths()

	changes, err = d.plan(files)
	if err != nil {
		return changes, err
	}
	if err := d.discard(); err != nil {
		return changes, err
	}
	defer func() { err = errors.Join(err, d.discard()) }()

	changed := len(changes.Written)+len(changes.Removed) > 0 || !next.equal(d.earlier)
	if err := d.stage(changed, changes, files, next); err != nil {
		return changes, fmt.Errorf("%w; the earlier output and secrets are unchanged", err)
	}
	if d.secrets != nil {
		if err := d.secrets.Commit(d.store); err != nil {
			return changes, err
		}
	}
	for _, name := range changes.chmod {
		if err := d.locked.Chmod(name, files[name].Mode()); err != nil {
			return changes, err
		}
	}
	if changed {
		err = d.commit(changes)
	}
	return changes, err
}

func (d *Dir) discard() error {
	if d.store == nil {
		return d.locked.Discard()
	}
	return errors.Join(d.locked.Discard(), d.store.Discard())
}

func (d *Dir) stage(changed bool, changes Changes, files asset.Set, next journal) error {
	var group errgroup.Group
	if d.secrets != nil {
		group.Go(func() error { return d.secrets.Stage(d.store) })
	}
	if changed {
		group.Go(func() error { return d.stageOutput(changes, files, next) })
	}
	return group.Wait()
}

func (d *Dir) stageOutput(changes Changes, files asset.Set, next journal) error {
	both := next
	both.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.earlier.Files, next.Files))))
	if d.earlier.Secret != nil {
		both.Secret = d.earlier.Secret.union(next.Secret)
	} else if len(d.earlier.Files) > 0 {
		both.Secret = nil // some files may still be those of 0.1.0
	}
	staged := make(asset.Set, len(changes.Written))
	staged[asset.Checksums] = files[asset.Checksums]
	staged[nextJournal] = next.file()
	staged[journalFile] = staged[nextJournal]
	if !both.equal(next) {
		staged[journalFile] = both.file()
	}
	for _, name := range changes.Written {
		staged[name] = files[name]
	}
	return d.locked.Stage(staged, dirMode)
}

func (d *Dir) commit(changes Changes) error {
	written := slices.DeleteFunc(slices.Clone(changes.Written), func(name string) bool {
		return name == asset.Checksums
	})
	steps := []func() error{
		func() error { return d.locked.Publish([]string{journalFile}) },
		func() error { return d.locked.Delete([]string{asset.Checksums}) },
		func() error { return d.locked.Delete(changes.Removed) },
		// In order, so .gitignore is there before the keys that it hides.
		func() error { return d.locked.Publish(written) },
		func() error { return d.locked.Rename(durable.Staging+"/"+nextJournal, journalFile) },
		func() error { return d.locked.Publish([]string{asset.Checksums}) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
