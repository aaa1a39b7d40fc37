package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

const extendsKey = "extends"

// stack reads a config and the bases that it leads to, and puts each file above those that it extends.
//
// A file is in it once, at the lowest place that asks for it. So of two bases that share a third, the second
// does not undo what the first has changed in that one.
type stack struct {
	files Files
	// decoder counts all files against one set of limits.
	decoder     *decoder
	size, items int

	opened map[string]bool // by real path
	// chain is the bases that are being read, each named by the one before.
	chain  []baseFile
	sheets []sheet // the lowest first
}

// baseFile is where a base is. Neither path has a link in it, so a base means the same however it is reached.
type baseFile struct {
	name string // for messages, and where its relative paths start
	real string // absolute
}

// sheet is one file of a stack, with its aliases expanded and without extends.
type sheet struct {
	root   *yaml.Node
	source diag.Report
}

// withBases returns a report on the config that text makes together with its bases, if it has any.
func withBases(r diag.Report, text []byte, files Files) (diag.Report, error) {
	if !r.At(extendsKey).Written() {
		return r, nil
	}
	s := stack{
		files:   files,
		decoder: newDecoder(),
		size:    len(text),
		items:   yamldoc.CountItems(text),
		opened:  map[string]bool{},
	}
	if err := s.push(r); err != nil {
		return r, err
	}
	return r.On(laySheets(s.sheets)), nil
}

// push adds the bases of a file, and then the file. It stops at the first file that has an error.
func (s *stack) push(r diag.Report) error {
	root := s.decoder.Expand(r, r.Node())
	if root.Kind != yaml.MappingNode {
		r.Errorf("expected keys and values, as in any config")
	}
	if len(s.chain) > 0 {
		checkFormat(r)
	}
	at := r.At(extendsKey)
	paths := s.pathsIn(at)
	if r.HasErrors() {
		return r.Diagnostics()
	}
	for i, path := range paths {
		if err := s.pushBase(at.Index(i), path); err != nil {
			return err
		}
	}
	s.sheets = append(s.sheets, sheet{root: without(root, extendsKey), source: r})
	return nil
}

// checkFormat refuses a base of another format, which the file above it would hide. A base need not state one.
func checkFormat(r diag.Report) {
	for _, field := range []struct{ key, want string }{{"apiVersion", apiVersion}, {"kind", kind}} {
		if at := r.At(field.key); at.Written() {
			got := diag.Dealias(at.Node()).Value
			at.Add(exactly(&got, field.want))
		}
	}
}

// pathsIn returns the value of a file's extends.
func (s *stack) pathsIn(at diag.Report) []string {
	if !at.Written() {
		return nil
	}
	var paths []string
	s.decoder.Decode(at, at.Node(), reflect.ValueOf(&paths).Elem())
	if len(paths) > maxBases {
		at.Errorf("there are %d bases, and the limit is %d", len(paths), maxBases)
		return nil
	}
	checkPaths(at, paths)
	return paths
}

func (s *stack) pushBase(at diag.Report, path string) error {
	base, err := s.find(at, path)
	if err != nil {
		return err
	}
	start := slices.IndexFunc(s.chain, func(b baseFile) bool { return b.real == base.real })
	switch {
	case start >= 0:
		return refuse(at, "these files extend each other in a cycle: %s", describeCycle(s.chain[start:]))
	case s.opened[base.real]:
		return nil
	case len(s.chain) == maxBaseDepth:
		return refuse(at, "this chain of bases is longer than the limit of %d", maxBaseDepth)
	case len(s.opened) == maxBases:
		return refuse(at, "with this one, the config has more than the limit of %d bases", maxBases)
	}
	r, err := s.read(at, base)
	if err != nil {
		return err
	}
	s.opened[base.real] = true
	s.chain = append(s.chain, base)
	err = s.push(r)
	s.chain = s.chain[:len(s.chain)-1]
	return err
}

func describeCycle(cycle []baseFile) string {
	var names []string
	for _, base := range cycle {
		names = append(names, base.name)
	}
	return strings.Join(append(names, names[0]), " -> ")
}

// find returns the file that an item of extends names.
func (s *stack) find(at diag.Report, written string) (baseFile, error) {
	path := startingAt(s.files.dirOf(at), written)
	shown := filepath.Clean(path)
	info, err := os.Stat(path)
	switch {
	case strings.Contains(written, "://"):
		return baseFile{}, refuse(at, "this is a URL, and nothing is fetched; download the file, and name the copy")
	case isWrongPath(err):
		return baseFile{}, refuse(at, "there is no file %s; a relative path starts at this config's directory", shown)
	case errors.Is(err, syscall.ELOOP):
		return baseFile{}, refuse(at, "%s is a loop of symbolic links", shown)
	case err != nil:
		return baseFile{}, unreadBase(at, err)
	case info.IsDir():
		return baseFile{}, refuse(at, "%s is a directory; name the config in it", shown)
	case !info.Mode().IsRegular(): // opening a pipe might never end
		return baseFile{}, refuse(at, "%s is not a regular file", shown)
	}
	name, err := filepath.EvalSymlinks(path)
	if err != nil {
		return baseFile{}, unreadBase(at, err)
	}
	absolute, err := realPath(name)
	if err != nil {
		return baseFile{}, unreadBase(at, err)
	}
	return baseFile{name: name, real: absolute}, nil
}

// read parses a base, and returns a report on it that adds to the config's.
func (s *stack) read(at diag.Report, base baseFile) (diag.Report, error) {
	text, err := readAtMost(base.name, MaxSize+1)
	if err != nil {
		return at, unreadBase(at, err)
	}
	s.size += len(text)
	s.items += yamldoc.CountItems(text)
	switch {
	case s.size > MaxSize:
		return at, refuse(at, "with this one, the config and its bases are larger than the limit of %d MiB",
			MaxSize>>20)
	case s.items > maxItems:
		return at, refuse(at, "with this one, the config and its bases have more than the limit of %d keys and items",
			maxItems)
	}
	root, r := parse(base.name, text)
	if root == nil {
		return at, r.Diagnostics()
	}
	return at.Include(r), nil
}

// refuse records an error after which no more can be read, and returns all that was found.
func refuse(at diag.Report, format string, args ...any) error {
	at.Errorf(format, args...)
	return at.Diagnostics()
}

func unreadBase(at diag.Report, err error) error {
	return fmt.Errorf("reading the base that %s names: %w", at.Position(), err)
}
