package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/overlay"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Inputs are the directories and files that a config names.
type Inputs struct {
	overlays, addons, network []input
	pools                     map[string][]input // their overlays

	files  config.Files
	opened map[string]input // by path, since many pools may share an overlay
	roots  []*os.Root
	err    error
}

// input is a directory, or one file in it.
type input struct {
	*overlay.Dir
	path, file string
}

// OpenInputs opens what the config names. What is not there is reported to the config's Source and left out.
func OpenInputs(cfg *config.Config, files config.Files) (*Inputs, error) {
	const folders, filesToo = false, true
	in := &Inputs{files: files, pools: map[string][]input{}, opened: map[string]input{}}
	in.overlays = in.openAll(cfg.Source.At("overlays"), cfg.Overlays, folders)
	in.addons = in.openAll(cfg.Source.At("addons"), cfg.Addons, filesToo)
	in.network = in.openAll(cfg.Source.At("network", "manifests"), cfg.Network.Manifests, filesToo)
	for _, pool := range cfg.Pools {
		in.pools[pool.Name] = in.openAll(pool.Source.At("overlays"), pool.Overlays, folders)
	}
	if in.err != nil {
		in.Close()
	}
	return in, in.err
}

func (in *Inputs) openAll(at diag.Report, paths []string, mayBeFile bool) []input {
	var all []input
	for i, path := range paths {
		path = in.files.Resolve(path)
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENAMETOOLONG):
			at.Index(i).Errorf("%s does not exist; a relative path starts at the config's directory, and nothing is fetched", path)
		case err == nil && !info.IsDir() && !mayBeFile:
			at.Index(i).Errorf("%s is a file; name the directory that holds the kustomization", path)
		default:
			if _, isOpen := in.opened[path]; !isOpen {
				if in.opened[path], err = in.open(path, err == nil && !info.IsDir()); err != nil && in.err == nil {
					in.err = fmt.Errorf("reading %s: %w", at.Index(i).Path(), err)
				}
			}
			all = append(all, in.opened[path])
		}
	}
	return all
}

func (in *Inputs) open(path string, isFile bool) (input, error) {
	if isFile {
		dir := filepath.Dir(path)
		return input{overlay.NewDir(dir, os.DirFS(dir)), path, filepath.Base(path)}, nil
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return input{}, err
	}
	in.roots = append(in.roots, root)
	return input{Dir: overlay.NewDir(path, root.FS()), path: path}, nil
}

// Paths returns where the inputs are.
func (in *Inputs) Paths() []string { return slices.Sorted(maps.Keys(in.opened)) }

// Close closes the directories, which were only read.
func (in *Inputs) Close() {
	for _, root := range in.roots {
		_ = root.Close()
	}
}

// load returns the objects of all the inputs, or the faults of all of them.
func load(inputs []input) ([]object.Object, error) {
	var all []object.Object
	var diagnostics diag.Diagnostics
	for _, in := range inputs {
		objects, err := in.load()
		if err := gather(&diagnostics, err); err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, diagnostics.Err()
}

func (in input) load() ([]object.Object, error) {
	if in.file != "" {
		return overlay.LoadFile(in.Dir, in.file)
	}
	return overlay.Load(in.Dir)
}
