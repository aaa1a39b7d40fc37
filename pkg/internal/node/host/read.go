package host

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// Path returns where this process finds a file of the host. If the file itself is a link, that is not followed.
func (h Host) Path(name string) (string, error) {
	dir, err := securejoin.SecureJoin(h.Root, path.Dir(name))
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", name, err)
	}
	return filepath.Join(dir, path.Base(name)), nil
}

// Resolve is Path, but also follows the file itself if it is a link.
func (h Host) Resolve(name string) (string, error) {
	return securejoin.SecureJoin(h.Root, name)
}

// Lstat describes a file, or the link that is in its place.
func (h Host) Lstat(name string) (fs.FileInfo, error) {
	target, err := h.Path(name)
	if err != nil {
		return nil, err
	}
	return os.Lstat(target)
}

// Exists reports whether there is anything under a name.
func (h Host) Exists(name string) bool {
	_, err := h.Lstat(name)
	return err == nil
}

// LinksTo reports whether a name is a symbolic link with exactly this target.
func (h Host) LinksTo(name, target string) bool {
	link, err := h.Path(name)
	if err != nil {
		return false
	}
	current, err := os.Readlink(link)
	return err == nil && current == target
}

// ReadFile returns the contents of a file.
func (h Host) ReadFile(name string) ([]byte, error) {
	target, err := h.Resolve(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(target)
}

// ReadDir returns the entries of a directory, sorted by name.
func (h Host) ReadDir(name string) ([]fs.DirEntry, error) {
	target, err := h.Resolve(name)
	if err != nil {
		return nil, err
	}
	return os.ReadDir(target)
}
