package overlay

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Dir is the files of one overlay or add-on. It is safe for concurrent use.
type Dir struct {
	name string
	fsys fs.FS

	mu   sync.Mutex
	used map[string][]byte
}

// NewDir returns the directory at the root of fsys. Messages call it name.
func NewDir(name string, fsys fs.FS) *Dir {
	return &Dir{name: name, fsys: fsys, used: map[string][]byte{}}
}

// Used returns each file that has been read, by its path within the directory. A directory
// of only these gives the same objects. The contents must not be changed.
func (f *Dir) Used() map[string][]byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.used)
}

// badPath is a trouble with a path that is the user's to fix, unlike an I/O error.
type badPath string

func (b badPath) Error() string { return string(b) }

// read returns the same contents every time, so that Used is true of every result.
func (f *Dir) read(name string) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if text, ok := f.used[name]; ok {
		return text, nil
	}
	info, err := fs.Stat(f.fsys, name)
	switch {
	case err != nil:
		return nil, f.classify(name, err)
	case info.IsDir():
		return nil, badPath(f.show(name) + " is a directory; expected a file")
	case !info.Mode().IsRegular(): // reading a pipe would never end
		return nil, badPath(f.show(name) + " is not a regular file")
	}
	text, err := fs.ReadFile(f.fsys, name)
	if err != nil {
		return nil, f.classify(name, err)
	}
	f.used[name] = text
	return text, nil
}

func (f *Dir) isDir(name string) (bool, error) {
	info, err := fs.Stat(f.fsys, name)
	if err != nil {
		return false, f.classify(name, err)
	}
	return info.IsDir(), nil
}

// list returns the names in a directory, sorted.
func (f *Dir) list(dir string) ([]string, error) {
	if isDir, err := f.isDir(dir); err != nil {
		return nil, err
	} else if !isDir {
		return nil, badPath(f.show(dir) + " is a file; expected a directory")
	}
	entries, err := fs.ReadDir(f.fsys, dir)
	if err != nil {
		return nil, f.classify(dir, err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

func (f *Dir) classify(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return badPath(f.show(name) + " does not exist" + diag.Suggest(path.Base(name), f.siblings(name)))
	case errors.Is(err, syscall.ELOOP):
		return badPath(f.show(name) + " is a loop of symbolic links")
	case errors.Is(err, fs.ErrInvalid), errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ENAMETOOLONG):
		return badPath(fmt.Sprintf("%q is not a valid path", name))
	case strings.Contains(err.Error(), "path escapes from parent"): // os.Root does not export this error
		return badPath(fmt.Sprintf("%s goes through a symbolic link that is absolute or leaves %s; copy its target into the directory", f.show(name), f.name))
	}
	return fmt.Errorf("reading %s: %w", f.show(name), err)
}

func (f *Dir) siblings(name string) []string {
	entries, _ := fs.ReadDir(f.fsys, path.Dir(name)) // only for a hint
	var names []string
	for _, entry := range entries {
		if entry.Name() != path.Base(name) { // a dangling link
			names = append(names, entry.Name())
		}
	}
	return names
}

// blame turns a bad path that no file names into a fault, and leaves an I/O error as it is.
func (f *Dir) blame(name string, err error) error {
	if bad, ok := errors.AsType[badPath](err); ok {
		return f.position(name).Errorf("%s", strings.TrimPrefix(string(bad), f.show(name)+" "))
	}
	return err
}

func (f *Dir) show(name string) string { return path.Join(f.name, name) }

func (f *Dir) position(name string) diag.Position { return diag.Position{File: f.show(name)} }

// remote matches what kustomize would fetch or clone. It only makes for a better
// message: a path that it misses is looked for in the directory like any other.
var remote = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:[a-z][a-z0-9+.-]*:[/:]|https?:|[a-z][\w-]*@[^/]+[:/]|github\.com[:/])|\?(?:ref|version)=`)
})

// resolve returns the place in the directory of a path that is written in dir.
func resolve(dir, written string) (string, error) {
	name := path.Join(dir, written)
	switch {
	case written == "":
		return "", badPath("expected a path")
	case remote().MatchString(written):
		return "", badPath(written + " is remote, and rendering never uses the network; download it into the directory and name the copy")
	case path.IsAbs(written):
		return "", badPath(written + " is absolute; expected a path within the directory")
	case name == ".." || strings.HasPrefix(name, "../"):
		return "", badPath(written + " leaves the directory, which must hold all that it needs; copy it in")
	}
	return name, nil
}
