package change

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// State is one rendered output, real or for review. It may be empty, as before a first render, and it tolerates
// a file that was edited by hand: what cannot be decoded counts as absent.
type State struct {
	Record record.Record
	// Files are all but the node configs.
	Files   asset.Set
	configs nodeConfigs
	// network has the IDs of the objects that make the pod network.
	network []string
	// disks has those of each libvirt domain.
	disks map[string][]string
}

func readState(source asset.Source, review bool) (State, error) {
	configs, others := indexNodeConfigs(source, review)
	files, err := source.Read(others)
	s := State{Files: files, configs: configs, disks: disksByDomain(files)}
	var configMap struct{ Data map[string]string }
	_ = yaml.Unmarshal(files[asset.Record].Data, &configMap) // without it, the state is empty
	s.Record, _ = record.Parse(configMap.Data)
	s.network = strings.Split(configMap.Data[record.NetworkKey], "\n")
	return s, err
}

func (s State) isEmpty() bool { return len(s.Record.ControlPlaneNodes) == 0 }

// HasNodeConfig reports whether the output has one for a machine or a pool.
func (s State) HasNodeConfig(name string) bool { return len(s.configs.paths[name]) > 0 }

// NodeConfig reads that of a machine or a pool.
func (s State) NodeConfig(name string) (NodeConfig, error) { return s.configs.read(name) }

// Rendered is an object, and its place in an output.
type Rendered struct {
	object.Object
	// Dir is manifests, addons or pools.
	Dir string
	// Network is true of an object that makes the pod network.
	Network bool
}

// parsedFile is one file of objects, on each side of a comparison.
type parsedFile struct {
	name          string
	before, after []object.Object
}

// objects returns those that an apply takes to the cluster, by what the API would resolve each to. A file that has
// not changed is parsed once.
func (c Comparison) objects() (before, after map[object.ID]Rendered) {
	names := slices.DeleteFunc(keysOfBoth(c.Before.Files, c.After.Files), func(name string) bool {
		return !asset.HoldsObjects(name)
	})
	differs := func(name string) bool { return !bytes.Equal(c.Before.Files[name].Data, c.After.Files[name].Data) }
	if !slices.ContainsFunc(names, differs) {
		// Then they only tell which pools Cluster API runs, and add-ons may be megabytes.
		names = slices.DeleteFunc(names, func(name string) bool { return path.Dir(name) != asset.Pools })
	}
	files, _ := parallel.Map(names, func(name string) (parsedFile, error) {
		file := parsedFile{name: name}
		file.after, _ = object.Parse(name, c.After.Files[name].Data)
		file.before = file.after
		if differs(name) {
			file.before, _ = object.Parse(name, c.Before.Files[name].Data)
		}
		return file, nil
	})
	var was, is []Rendered
	for _, file := range files {
		was = append(was, c.Before.place(file.name, file.before)...)
		is = append(is, c.After.place(file.name, file.after)...)
	}
	return byResolvedID(was), byResolvedID(is)
}

func (s State) place(file string, objects []object.Object) []Rendered {
	dir, _, _ := strings.Cut(file, "/")
	var placed []Rendered
	for _, o := range objects {
		placed = append(placed, Rendered{Object: o, Dir: dir, Network: slices.Contains(s.network, o.ID().String())})
	}
	return placed
}

func byResolvedID(all []Rendered) map[object.ID]Rendered {
	var plain []object.Object
	for _, o := range all {
		plain = append(plain, o.Object)
	}
	scopes := object.ScopesOf(plain)
	byID := map[object.ID]Rendered{}
	for _, o := range all {
		byID[scopes.Resolve(o.ID())] = o
	}
	return byID
}
