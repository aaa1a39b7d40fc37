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
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/asset"
)

// Staging is where files wait. It lies inside the folder, which is often a mount
// point, because a rename cannot cross file systems.
const Staging = ".render-staging"

// syncers is how many files are synced at once. A journalling file system serves
// concurrent syncs with one commit, so this is far above the number of cores.
const syncers = 32

// batchSize keeps the open files well below the usual limits.
const batchSize = 96

// Stage writes files to the staging area, where they take up their disk space but
// change nothing yet. folderMode is for the folders that they lie in.
func (f *Folder) Stage(files asset.Set, folderMode fs.FileMode) error {
	if len(files) == 0 {
		return nil
	}
	paths := files.Paths()
	if err := f.MakeFolders([]string{Staging}, 0o700); err != nil {
		return err
	}
	if err := f.MakeFolders(below(Staging, Parents(paths)), folderMode); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(2) // one batch is written while the one before is synced
	for batch := range slices.Chunk(paths, batchSize) {
		group.Go(func() error { return f.stageBatch(batch, files) })
	}
	return group.Wait()
}

// stageBatch writes all the files before it syncs any. They share blocks of inodes and folders, which are then written once.
func (f *Folder) stageBatch(paths []string, files asset.Set) (err error) {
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

// lastFolder keeps the folder of the last file open, since an os.Root walks a whole path at each call.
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

// Publish moves staged files into place, each in one rename. A top folder that is not
// there yet appears in one rename, with all that is staged in it.
func (f *Folder) Publish(paths []string, folderMode fs.FileMode) error {
	if len(paths) == 0 {
		return nil
	}
	var single, newFolders, inNewFolders []string
	for _, name := range paths {
		top, _, nested := strings.Cut(name, "/")
		if nested && !slices.Contains(newFolders, top) && !f.has(top) {
			newFolders = append(newFolders, top)
		}
		if slices.Contains(newFolders, top) {
			inNewFolders = append(inNewFolders, name)
		} else {
			single = append(single, name)
		}
	}
	if err := f.syncFolders(below(Staging, Parents(inNewFolders))); err != nil {
		return err
	}
	if err := f.MakeFolders(Parents(single), folderMode); err != nil {
		return err
	}
	for _, name := range append(newFolders, single...) {
		if err := f.Rename(path.Join(Staging, name), name); err != nil {
			return f.failed("writing", name, err)
		}
	}
	return f.syncFolders(append(Parents(single), "."))
}

func (f *Folder) has(name string) bool {
	_, err := f.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// PublishFolder moves a staged folder into place in one rename, or fails. staged lists the files in it.
func (f *Folder) PublishFolder(name string, staged []string) error {
	if err := f.syncFolders(below(Staging, Parents(staged))); err != nil {
		return err
	}
	// An empty folder may be in the way; the rename reports any other.
	_ = f.Remove(name)
	return f.Publish([]string{name}, 0o700)
}

// Delete removes files, and the folders that this leaves empty.
func (f *Folder) Delete(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	for _, name := range paths {
		if err := f.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return f.failed("removing", name, err)
		}
	}
	left := []string{"."}
	for _, folder := range slices.Backward(Parents(paths)) {
		if err := f.Remove(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			left = append(left, folder)
		}
	}
	return f.syncFolders(left)
}

// Discard drops whatever is staged, by this run or by one that was killed.
func (f *Folder) Discard() error {
	if !f.has(Staging) {
		return nil
	}
	if err := f.RemoveAll(Staging); err != nil {
		return f.failed("removing", Staging, err)
	}
	return nil
}

// MakeFolders creates those of the folders that are missing, parents first, with
// exactly this mode under any umask.
func (f *Folder) MakeFolders(folders []string, mode fs.FileMode) error {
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

func (f *Folder) syncFolders(folders []string) error {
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

// failed names the file as the user knows it, rather than by its staged path.
func (f *Folder) failed(doing, name string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("%s %s: %w", doing, path.Join(f.Name(), name), err)
}

// Parents returns every folder above the paths, each after its own parent.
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

// WriteStream writes one file that is too large to hold in memory. If write fails, nothing is left.
func (f *Folder) WriteStream(name string, mode fs.FileMode, write func(io.Writer) error) (err error) {
	defer func() { err = errors.Join(err, f.Discard()) }()
	if err := f.MakeFolders([]string{Staging}, 0o700); err != nil {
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
