package durable

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
)

// ReadFiles returns those of the paths that are regular files.
func (d *Dir) ReadFiles(paths []string) (asset.Set, error) {
	at := cursor{top: d.Root}
	defer at.close()
	files := make(asset.Set, len(paths))
	for _, name := range paths {
		data, isRegular, err := at.read(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, d.failed("reading", name, err)
		}
		if isRegular {
			files[name] = asset.File{Data: data}
		}
	}
	return files, nil
}

func (c *cursor) read(name string) (data []byte, isRegular bool, err error) {
	dir, base, err := c.parentOf(name)
	if err != nil {
		return nil, false, err
	}
	info, err := dir.Lstat(base)
	if err != nil || !info.Mode().IsRegular() {
		return nil, false, err
	}
	data, err = dir.ReadFile(base)
	return data, err == nil, err
}

// Entry is anything but a directory, as Walk finds it.
type Entry struct {
	Path string
	Mode fs.FileMode
	dir  *os.Root
}

// Read returns its contents. It works only during the visit.
func (e Entry) Read() ([]byte, error) { return e.dir.ReadFile(path.Base(e.Path)) }

// Walk visits each entry below a directory at the top of d, on all cores. It follows no link, and the results are in
// no particular order.
func Walk[Result any](d *Dir, top string, visit func(Entry) (Result, error)) ([]Result, error) {
	return walker[Result]{d, visit}.walk(d.Root, top)
}

type walker[Result any] struct {
	dir   *Dir
	visit func(Entry) (Result, error)
}

func (w walker[Result]) walk(parent *os.Root, name string) ([]Result, error) {
	dir, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		return nil, w.dir.failed("reading", name, err)
	}
	defer func() { _ = dir.Close() }()
	children, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return nil, w.dir.failed("reading", name, err)
	}
	walkChild := func(child fs.DirEntry) ([]Result, error) { return w.walkChild(dir, name+"/"+child.Name(), child) }
	if isTop := parent == w.dir.Root; isTop {
		parts, err := parallel.Map(children, walkChild)
		return slices.Concat(parts...), err
	}
	var results []Result
	for _, child := range children {
		part, err := walkChild(child)
		if err != nil {
			return nil, err
		}
		results = append(results, part...)
	}
	return results, nil
}

func (w walker[Result]) walkChild(dir *os.Root, name string, child fs.DirEntry) ([]Result, error) {
	if child.IsDir() {
		return w.walk(dir, name)
	}
	info, err := child.Info()
	if err != nil {
		return nil, w.dir.failed("reading", name, err)
	}
	result, err := w.visit(Entry{Path: name, Mode: info.Mode(), dir: dir})
	if err != nil {
		return nil, w.dir.failed("reading", name, err)
	}
	return []Result{result}, nil
}
