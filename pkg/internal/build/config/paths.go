package config

import (
	"os"
	"path/filepath"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Resolve returns the path of a file or directory that is named at a field. A relative one starts at the directory
// of the file that holds the field, which may be a base.
func (f Files) Resolve(at diag.Report, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dirOf(at), path)
}

func (f Files) dirOf(at diag.Report) string {
	if base := at.IncludedFrom(); base != "" {
		return filepath.Dir(base)
	}
	return filepath.Clean(f.Dir)
}

// RelativePath returns the way from one directory to another. It follows links, as ".." does.
func RelativePath(from, to string) (string, error) {
	from, err := realPath(from)
	if err != nil {
		return "", err
	}
	to, err = realPath(to)
	if err != nil {
		return "", err
	}
	return filepath.Rel(from, to)
}

// realPath returns an absolute path with no link in it.
func realPath(path string) (string, error) {
	if filepath.IsAbs(path) {
		return filepath.EvalSymlinks(path)
	}
	workingDir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(startingAt(workingDir, path))
}

// startingAt leaves each ".." for the system to follow. filepath.Join would cancel it against the name before it,
// which is wrong if that is a link.
func startingAt(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}
