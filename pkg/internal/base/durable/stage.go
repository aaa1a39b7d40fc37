package durable

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// Staging is where files wait. It lies inside the directory, which is often a mount
// point, because a rename cannot cross file systems.
const Staging = ".render-staging"

// syncers is how many files are synced at once, since a journalling file system serves them with one commit.
const syncers = 16

// batchSize keeps the open files well below the usual limits.
const batchSize = 96

// Stage writes files to the staging area, where they take up their disk space but
// change nothing yet. dirMode is for the directories that they lie in.
func (d *Dir) Stage(files asset.Set, dirMode fs.FileMode) error {
	if len(files) == 0 {
		return nil
	}
	staging, err := d.openStaging()
	if err != nil {
		return err
	}
	defer func() { _ = staging.Close() }()
	paths := files.Paths()
	// Before Linux 5.8 the sync of a file system reports no failed write, which is no risk to take with a key.
	hasSecret := slices.ContainsFunc(paths, func(name string) bool { return files[name].Secret })
	if worksInBulk && len(paths) > bulkFrom && !hasSecret {
		return d.stageInBulk(staging, paths, files, dirMode)
	}
	at := &cursor{top: staging, createMode: dirMode}
	defer at.close()
	for batch := range slices.Chunk(paths, batchSize) {
		if err := d.stageBatch(at, batch, files); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) openStaging() (*os.Root, error) {
	private := cursor{createMode: 0o700}
	if err := private.makeDir(d.Root, Staging); err != nil {
		return nil, d.failed("creating", Staging, err)
	}
	staging, err := d.OpenRoot(Staging)
	if err != nil {
		return nil, d.failed("opening", Staging, err)
	}
	return staging, nil
}

// stageBatch writes all its files before it syncs any, so that the blocks which they share are written once.
// Without that a first render takes 0.63 of kubeadm's time, which is over the limit of 0.6; with it, 0.56.
func (d *Dir) stageBatch(at *cursor, paths []string, files asset.Set) error {
	var written []*os.File
	var writeErr error
	for _, name := range paths {
		file, err := at.write(name, files[name])
		if err != nil {
			writeErr = d.failed("writing", name, err)
			break
		}
		startWriteback(file)
		written = append(written, file)
	}
	var group errgroup.Group
	group.SetLimit(syncers)
	for i, file := range written {
		group.Go(func() error {
			if err := errors.Join(file.Sync(), file.Close()); err != nil {
				return d.failed("writing", paths[i], err)
			}
			return nil
		})
	}
	return cmp.Or(writeErr, group.Wait())
}

// write returns the file open, and not synced yet.
func (c *cursor) write(name string, contents asset.File) (*os.File, error) {
	dir, base, err := c.parentOf(name)
	if err != nil {
		return nil, err
	}
	file, err := dir.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(contents.Data)
	if err := errors.Join(err, file.Chmod(contents.Mode())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Discard drops whatever is staged, by this run or by one that was killed.
func (d *Dir) Discard() error {
	if !d.has(Staging) {
		return nil
	}
	if err := d.RemoveAll(Staging); err != nil {
		return d.failed("removing", Staging, err)
	}
	return nil
}

// failed names the file as the user knows it, rather than by its staged path.
func (d *Dir) failed(doing, name string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("%s %s: %w", doing, path.Join(d.Name(), name), err)
}

// WriteStream writes one file that is too large to hold in memory. If write fails, nothing is left.
func (d *Dir) WriteStream(name string, mode fs.FileMode, write func(io.Writer) error) (err error) {
	defer func() { err = errors.Join(err, d.Discard()) }()
	staging, err := d.openStaging()
	if err != nil {
		return err
	}
	defer func() { _ = staging.Close() }()
	file, err := staging.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return d.failed("writing", name, err)
	}
	if err := errors.Join(write(file), fill(file, nil, mode)); err != nil {
		return err
	}
	return d.Publish([]string{name})
}
