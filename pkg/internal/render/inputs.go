package render

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/config"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/object"
	"github.com/renderer/renderer/pkg/internal/overlay"
)

// Inputs are the folders and files that a config names.
type Inputs struct {
	overlays, addons, network []input
	roots                     []*os.Root
}

// input is a folder, or one file in it.
type input struct {
	*overlay.Folder
	path, file string
}

// OpenInputs opens what the config names. What is
// not there is reported to the config's Source and left out.
func OpenInputs(cfg *config.Config, files config.Files) (*Inputs, error) {
	in := &Inputs{}
	for _, list := range []struct {
		at      diag.Report
		paths   []string
		into    *[]input
		mayFile bool
	}{
		{cfg.Source.At("overlays"), cfg.Overlays, &in.overlays, false},
		{cfg.Source.At("addons"), cfg.Addons, &in.addons, true},
		{cfg.Source.At("network", "manifests"), cfg.Network.Manifests, &in.network, true},
	} {
		for i, path := range list.paths {
			path = files.Resolve(path)
			switch info, err := os.Stat(path); {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
				list.at.Index(i).Errorf("%s does not exist; a relative path starts at the config's folder, and nothing is fetched", path)
			case err == nil && !info.IsDir() && !list.mayFile:
				list.at.Index(i).Errorf("%s is a file; name the folder that holds the kustomization", path)
			default:
				opened, err := in.open(path, err == nil && !info.IsDir())
				if err != nil {
					in.Close()
					return nil, fmt.Errorf("reading %s: %w", list.at.Index(i).Path(), err)
				}
				*list.into = append(*list.into, opened)
			}
		}
	}
	return in, nil
}

func (in *Inputs) open(path string, isFile bool) (input, error) {
	if isFile {
		dir := filepath.Dir(path)
		return input{overlay.NewFolder(dir, os.DirFS(dir)), path, filepath.Base(path)}, nil
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return input{}, err
	}
	in.roots = append(in.roots, root)
	return input{Folder: overlay.NewFolder(path, root.FS()), path: path}, nil
}

// Paths returns where the inputs are.
func (in *Inputs) Paths() []string {
	var paths []string
	for _, list := range [][]input{in.overlays, in.addons, in.network} {
		for _, i := range list {
			paths = append(paths, i.path)
		}
	}
	return paths
}

// Close closes the folders, which were only read.
func (in *Inputs) Close() {
	for _, root := range in.roots {
		_ = root.Close()
	}
}

// load returns the objects of all the inputs, or the faults of all of them.
func load(inputs []input) ([]object.Object, error) {
	var all []object.Object
	var faults diag.Faults
	for _, in := range inputs {
		objects, err := in.load()
		if err := gather(&faults, err); err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, faults.Err()
}

func (in input) load() ([]object.Object, error) {
	if in.file != "" {
		return overlay.LoadFile(in.Folder, in.file)
	}
	return overlay.Load(in.Folder)
}
