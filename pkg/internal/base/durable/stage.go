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
	paths := files.Paths()
	if err := d.MakeDirs([]string{Staging}, 0o700); err != nil {
		return err
	}
	if err := d.MakeDirs(below(Staging, Parents(paths)), dirMode); err != nil {
		return err
	}
	for batch := range slices.Chunk(paths, batchSize) {
		if err := d.stageBatch(batch, files); err != nil {
			return err
		}
	}
	return nil
}

// stageBatch writes all its files before it syncs any, so that the blocks which they share are written once.
// Without that a first render takes 0.63 of kubeadm's time, which is over the limit of 0.6; with it, 0.56.
func (d *Dir) stageBatch(paths []string, files asset.Set) error {
	var written []*os.File
	var writeErr error
	for _, name := range paths {
		file, err := d.stageFile(name, files[name])
		if err != nil {
			writeErr = d.failed("writing", name, err)
			break
		}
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

// stageFile returns the file open, and not synced yet.
func (d *Dir) stageFile(name string, contents asset.File) (*os.File, error) {
	file, err := d.OpenFile(path.Join(Staging, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(contents.Data)
	if err := errors.Join(err, file.Chmod(contents.Mode())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	startWriteback(file)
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
	if err := d.MakeDirs([]string{Staging}, 0o700); err != nil {
		return err
	}
	file, err := d.OpenFile(path.Join(Staging, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return d.failed("writing", name, err)
	}
	if err := errors.Join(write(file), fill(file, nil, mode)); err != nil {
		return err
	}
	return d.Publish([]string{name}, 0o700)
}
