package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/manifests"
	"github.com/renderer/renderer/pkg/internal/build/overlay"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// Inputs are the directories and files of objects that a config names. Each is opened once, and remembers which of
// its files were read, so that the first control-plane node gets a copy of exactly those.
type Inputs struct {
	overlays, addons, network []manifests.Source
	poolOverlays              map[string][]manifests.Source

	files      config.Files
	bases      []string                    // the files that the config extends
	configDirs []string                    // the directories of the config and of those
	opened     map[string]manifests.Source // by path, since many pools may share an overlay
	err        error                       // the first failure to read
}

// inputKind says what a path in the config may name.
type inputKind int

const (
	dirOnly inputKind = iota
	dirOrFile
)

// OpenInputs opens what the config names. What is not there is reported to the config's Source and left out.
func OpenInputs(cfg *config.Config, files config.Files) (*Inputs, error) {
	in := &Inputs{
		files:        files,
		bases:        cfg.Source.Included(),
		configDirs:   []string{filepath.Clean(files.Dir)},
		poolOverlays: map[string][]manifests.Source{},
		opened:       map[string]manifests.Source{},
	}
	for _, base := range in.bases {
		if dir := filepath.Dir(base); !slices.Contains(in.configDirs, dir) {
			in.configDirs = append(in.configDirs, dir)
		}
	}
	in.overlays = in.openAll(cfg.Source.At("overlays"), cfg.Overlays, dirOnly)
	var addonPaths []string
	for _, addon := range cfg.Addons {
		addonPaths = append(addonPaths, addon.Path)
	}
	in.addons = in.openAll(cfg.Source.At("addons"), addonPaths, dirOrFile)
	in.network = in.openAll(cfg.Source.At("network", "manifests"), cfg.Network.Manifests, dirOrFile)
	for _, pool := range cfg.Pools {
		in.poolOverlays[pool.Name] = in.openAll(pool.Source.At("overlays"), pool.Overlays, dirOnly)
	}
	if in.err != nil {
		return nil, in.err
	}
	for _, source := range in.opened {
		source.Dir.AllowCiphertext = cfg.AllowsCiphertext()
	}
	return in, nil
}

func (in *Inputs) openAll(list diag.Report, names []string, kind inputKind) []manifests.Source {
	var all []manifests.Source
	for i, name := range names {
		at := list.Index(i)
		name = in.files.Resolve(at, name)
		info, err := os.Stat(name)
		if isWrongPath(err) {
			at.Errorf("%s does not exist; a relative path starts at this config's directory, and nothing is fetched",
				name)
			continue
		}
		if err != nil {
			in.err = cmp.Or(in.err, fmt.Errorf("reading %s: %w", at.Path(), err))
			continue
		}
		isFile := !info.IsDir()
		if isFile && kind == dirOnly {
			at.Errorf("%s is a file; name the directory that holds the kustomization", name)
			continue
		}
		source := in.open(name, isFile)
		source.Index = i
		all = append(all, source)
	}
	return all
}

// isWrongPath tells a path that names nothing, which is bad input, from a failure to read.
func isWrongPath(err error) bool {
	wrong := []error{fs.ErrNotExist, syscall.ENOTDIR, syscall.EINVAL, syscall.ENAMETOOLONG}
	return slices.ContainsFunc(wrong, func(target error) bool { return errors.Is(err, target) })
}

func (in *Inputs) open(name string, isFile bool) manifests.Source {
	source, isOpen := in.opened[name]
	if isOpen {
		return source
	}
	if isFile {
		dir := filepath.Dir(name)
		source = manifests.Source{Dir: overlay.NewDir(dir, os.DirFS(dir)), File: filepath.Base(name)}
	} else {
		source = manifests.Source{Dir: overlay.NewDir(name, confinedDir(name))}
		if outer, place := in.surroundingsOf(name); place != "" {
			source.Dir.Within(confinedDir(outer), place)
		}
	}
	in.opened[name] = source
	return source
}

// surroundingsOf returns the outermost directory of the config or of a base that holds dir, and where dir lies in it.
// Which file names dir does not matter, since a config that adds to a base's list has to repeat that list.
func (in *Inputs) surroundingsOf(dir string) (outer, place string) {
	for _, candidate := range in.configDirs {
		relative, err := config.RelativePath(candidate, dir)
		isInside := err == nil && filepath.IsLocal(relative)
		isFurtherOut := place == "." || len(relative) > len(place)
		if isInside && isFurtherOut {
			outer = candidate
			place = filepath.ToSlash(relative)
		}
	}
	return outer, place
}

// LogTo has each input say so while a large kustomization in it is still being built.
func (in *Inputs) LogTo(log progress.Log) {
	for _, source := range in.opened {
		source.Dir.Log = log
	}
}

// Paths returns where the bases and the inputs are, and each file outside those that has been read so far.
func (in *Inputs) Paths() []string {
	all := slices.Clone(in.bases)
	for name, source := range in.opened {
		all = append(all, name)
		for file := range source.Dir.Used() {
			if !filepath.IsLocal(file) {
				all = append(all, filepath.Join(name, file))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (in *Inputs) forManifests() manifests.Inputs {
	return manifests.Inputs{Overlays: dirsOf(in.overlays), Network: in.network, Addons: in.addons}
}

func (in *Inputs) forPools() map[string][]*overlay.Dir {
	dirs := map[string][]*overlay.Dir{}
	for pool, sources := range in.poolOverlays {
		dirs[pool] = dirsOf(sources)
	}
	return dirs
}

func dirsOf(sources []manifests.Source) []*overlay.Dir {
	var dirs []*overlay.Dir
	for _, source := range sources {
		dirs = append(dirs, source.Dir)
	}
	return dirs
}

// copies returns the files that have been read, at fixed relative paths, and the config in canonical form, which
// names them by those paths.
func (in *Inputs) copies(original *config.Config) (map[string][]byte, error) {
	files := map[string][]byte{}
	copyAll := func(parent string, sources []manifests.Source) []string {
		var newPaths []string
		for i, source := range sources {
			dir := path.Join(parent, strconv.Itoa(i), source.Dir.Place())
			newPaths = append(newPaths, path.Join(dir, source.File))
			for name, data := range source.Dir.Used() {
				files[path.Join(dir, name)] = data
			}
		}
		return newPaths
	}
	cfg := *original
	cfg.Overlays = copyAll("overlays", in.overlays)
	cfg.Addons = slices.Clone(cfg.Addons)
	for i, newPath := range copyAll("addons", in.addons) {
		cfg.Addons[in.addons[i].Index].Path = newPath
	}
	cfg.Network.Manifests = copyAll("network", in.network)
	cfg.Pools = slices.Clone(cfg.Pools)
	for i, pool := range cfg.Pools {
		cfg.Pools[i].Overlays = copyAll(path.Join("pools", pool.Name), in.poolOverlays[pool.Name])
	}
	text, err := cfg.Canonical()
	if err != nil {
		return nil, err
	}
	files[path.Base(paths.Config)] = text
	return files, nil
}
