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

	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
)

// Dir is the files of one overlay or add-on. It reads each file once and remembers it, so that
// every build sees the same contents. It is safe for concurrent use.
type Dir struct {
	name   string
	fsys   fs.FS
	around surroundings
	// AllowCiphertext lets encrypted files be read as they are. Set it before the first read.
	AllowCiphertext bool
	// Log, if set, is told while a large kustomization is still being built.
	Log progress.Log

	mu   sync.Mutex
	used map[string][]byte
	// climbed is the most levels by which a path has left the directory.
	climbed int
}

// NewDir returns the directory at the root of fsys. Messages call it name.
func NewDir(name string, fsys fs.FS) *Dir {
	return &Dir{name: name, fsys: fsys, used: map[string][]byte{}}
}

// Used returns each file that has been read, by its path from the directory. A copy
// of only these gives the same objects. The contents must not be changed.
func (d *Dir) Used() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.used)
}

// badPath is an error in a path, which the user can fix, unlike an I/O error.
type badPath string

func (b badPath) Error() string { return string(b) }

// read returns the same contents every time, so that Used is true of every result.
func (d *Dir) read(name string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text, ok := d.used[name]; ok {
		return text, nil
	}
	info, err := fs.Stat(d.locate(name))
	switch {
	case err != nil:
		return nil, d.classify(name, err)
	case info.IsDir():
		return nil, badPath(d.show(name) + " is a directory; expected a file")
	case !info.Mode().IsRegular(): // reading a pipe would never end
		return nil, badPath(d.show(name) + " is not a regular file")
	case info.Size() > maxFile:
		return nil, badPath(fmt.Sprintf("%s is larger than the limit of %d MiB", d.show(name), maxFile>>20))
	}
	text, err := fs.ReadFile(d.locate(name))
	if err != nil {
		return nil, d.classify(name, err)
	}
	if err := ciphertext.Refuse(text); err != nil && !d.AllowCiphertext {
		const remedy = "to go on regardless, add `allow: [encrypted-inputs]`"
		return nil, badPath(fmt.Sprintf("%s %v; %s", d.show(name), err, remedy))
	}
	d.used[name] = text
	return text, nil
}

func (d *Dir) isDir(name string) (bool, error) {
	info, err := fs.Stat(d.locate(name))
	if err != nil {
		return false, d.classify(name, err)
	}
	return info.IsDir(), nil
}

// list returns the names in a directory, sorted.
func (d *Dir) list(dir string) ([]string, error) {
	isDir, err := d.isDir(dir)
	if err != nil {
		return nil, err
	}
	if !isDir {
		return nil, badPath(d.show(dir) + " is a file; expected a directory")
	}
	entries, err := fs.ReadDir(d.locate(dir))
	if err != nil {
		return nil, d.classify(dir, err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

// classify turns an error of the file system into a badPath, if the path is what caused it.
func (d *Dir) classify(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return badPath(d.show(name) + " does not exist" + diag.Suggest(path.Base(name), d.siblings(name)))
	case errors.Is(err, syscall.ELOOP):
		return badPath(d.show(name) + " is a loop of symbolic links")
	case errors.Is(err, fs.ErrInvalid), errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ENAMETOOLONG):
		return badPath(fmt.Sprintf("%q is not a valid path", name))
	case strings.Contains(err.Error(), "path escapes from parent"): // os.Root does not export this error
		root := d.name
		if levelsUp(name) > 0 {
			root = "the directory of the config"
		}
		return badPath(fmt.Sprintf("%s goes through a symbolic link that is absolute or leaves %s; "+
			"copy its target into the directory", d.show(name), root))
	}
	return fmt.Errorf("reading %s: %w", d.show(name), err)
}

func (d *Dir) siblings(name string) []string {
	entries, _ := fs.ReadDir(d.locate(path.Dir(name))) // only for a hint
	var names []string
	for _, entry := range entries {
		if entry.Name() != path.Base(name) { // a dangling link
			names = append(names, entry.Name())
		}
	}
	return names
}

// diagnose turns a badPath into a diagnostic at the path itself, for when no line of a file names it.
// It leaves an I/O error as it is.
func (d *Dir) diagnose(name string, err error) error {
	if bad, ok := errors.AsType[badPath](err); ok {
		return d.position(name).Errorf("%s", strings.TrimPrefix(string(bad), d.show(name)+" "))
	}
	return err
}

// show returns a path as messages print it.
func (d *Dir) show(name string) string { return path.Join(d.name, name) }

func (d *Dir) position(name string) diag.Position { return diag.Position{File: d.show(name)} }

// remote matches what kustomize would fetch or clone. It only makes for a better
// message: a path that it misses is looked for in the directory like any other.
var remote = regexp.MustCompile(
	`(?i)^(?:[a-z][a-z0-9+.-]*:[/:]|https?:|[a-z][\w-]*@[^/]+[:/]|github\.com[:/])|\?(?:ref|version)=`)

// resolve returns the name of a path that is written in dir.
func (d *Dir) resolve(dir, written string) (string, error) {
	name := path.Join(dir, written)
	switch {
	case written == "":
		return "", badPath("expected a path")
	case remote.MatchString(written):
		return "", badPath(written + " is remote, and rendering never uses the network; " +
			"download it into the directory and name the copy")
	case path.IsAbs(written):
		return "", badPath(written + " is absolute; expected a path within the directory")
	case levelsUp(name) > 0:
		return d.climb(name, written)
	}
	return name, nil
}
