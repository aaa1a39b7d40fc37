package render

import (
	"io/fs"
	"os"
)

// confinedDir is a directory that no link leads out of. Unlike an os.Root it is open only during a call, so a config
// may name more directories than a process may have open files.
type confinedDir string

func (d confinedDir) Open(name string) (fs.File, error) { return inRoot(d, name, fs.FS.Open) }

// Stat does not open the file, which for a pipe would never end.
func (d confinedDir) Stat(name string) (fs.FileInfo, error) { return inRoot(d, name, fs.Stat) }

func (d confinedDir) ReadDir(name string) ([]fs.DirEntry, error) { return inRoot(d, name, fs.ReadDir) }

func inRoot[T any](dir confinedDir, name string, call func(fs.FS, string) (T, error)) (T, error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		var none T
		return none, err
	}
	defer func() { _ = root.Close() }() // it was only read
	return call(root.FS(), name)
}
