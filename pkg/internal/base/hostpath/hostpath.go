// Package hostpath compares paths on this machine by where they lead.
package hostpath

import "path/filepath"

// Within reports whether a path leads to a directory, or into it. Neither has to exist.
func Within(path, dir string) bool {
	relative, err := filepath.Rel(resolve(dir), resolve(path))
	return err == nil && filepath.IsLocal(relative)
}

// resolve returns an absolute path without links, as far as it exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
