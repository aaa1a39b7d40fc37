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

// syncers is how many files are synced at once. A journalling file system serves
// concurrent syncs with one commit, so this is far above the number of cores.
const syncers = 32

// batchSize keeps the open files well below the usual limits.
const batchSize = 96

// Stage writes files to the staging area, where they take up their disk space but
// change nothing yet. folderMode is for the directories that they lie in.
func (f *Dir) Stage(files asset.Set, folderMode fs.FileMode) error {
	if len(files) == 0 {
		return nil
	}
	paths := files.Paths()
	if err := f.MakeDirs([]string{Staging}, 0o700); err != nil {
		return err
	}
	if err := f.MakeDirs(below(Staging, Parents(paths)), folderMode); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(2) // one batch is written while the one before is synced
	for batch := range slices.Chunk(paths, batchSize) {
		group.Go(func() error { return f.stageBatch(batch, files) })
	}
	return group.Wait()
}

// stageBatch writes all the files before it syncs any. They share blocks of inodes and directories, which are then written once.
func (f *Dir) stageBatch(paths []string, files asset.Set) (err error) {
	var written []*os.File
	parent := lastFolder{in: f.Root}
	defer parent.close()
	for _, name := range paths {
		file, writeErr := parent.write(path.Join(Staging, name), files[name])
		if writeErr != nil {
			err = f.failed("writing", name, writeErr)
			break
		}
		written = append(written, file)
	}
	var group errgroup.Group
	group.SetLimit(syncers)
	for i, file := range written {
		group.Go(func() error {
			if err := errors.Join(file.Sync(), file.Close()); err != nil {
				return f.failed("writing", paths[i], err)
			}
			return nil
		})
	}
	return cmp.Or(err, group.Wait())
}

// lastFolder keeps the directory of the last file open, since an os.Root walks a whole path at each call.
type lastFolder struct {
	in, open *os.Root
	name     string
}

func (l *lastFolder) write(name string, contents asset.File) (file *os.File, err error) {
	if l.name != path.Dir(name) {
		l.close()
		if l.open, err = l.in.OpenRoot(path.Dir(name)); err != nil {
			return nil, err
		}
		l.name = path.Dir(name)
	}
	// With O_NONBLOCK, which a plain file ignores, Go does not try to poll it.
	if file, err = l.open.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, 0o600); err != nil {
		return nil, err
	}
	_, err = file.Write(contents.Data)
	if err = errors.Join(err, file.Chmod(contents.Mode())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	startWriteback(file)
	return file, nil
}

func (l *lastFolder) close() {
	if l.open != nil {
		_ = l.open.Close() // it was only read
	}
	l.open, l.name = nil, ""
}

// Discard drops whatever is staged, by this run or by one that was killed.
func (f *Dir) Discard() error {
	if !f.has(Staging) {
		return nil
	}
	if err := f.RemoveAll(Staging); err != nil {
		return f.failed("removing", Staging, err)
	}
	return nil
}

// failed names the file as the user knows it, rather than by its staged path.
func (f *Dir) failed(doing, name string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("%s %s: %w", doing, path.Join(f.Name(), name), err)
}

// WriteStream writes one file that is too large to hold in memory. If write fails, nothing is left.
func (f *Dir) WriteStream(name string, mode fs.FileMode, write func(io.Writer) error) (err error) {
	defer func() { err = errors.Join(err, f.Discard()) }()
	if err := f.MakeDirs([]string{Staging}, 0o700); err != nil {
		return err
	}
	file, err := f.OpenFile(path.Join(Staging, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return f.failed("writing", name, err)
	}
	if err := errors.Join(write(file), fill(file, nil, mode)); err != nil {
		return err
	}
	return f.Publish([]string{name}, 0o700)
}
