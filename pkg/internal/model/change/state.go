package change

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// State is one rendered output, real or for review. It may be empty, as before a first render, and it tolerates
// a file that was edited by hand: what cannot be read counts as absent.
type State struct {
	Record record.Record
	files  asset.Set
	// nodeConfigs has the paths of each machine's files: one, or in a review many.
	nodeConfigs map[string][]string
	review      bool
}

// NewState reads the files of an output.
func NewState(files asset.Set, review bool) State {
	s := State{files: files, nodeConfigs: map[string][]string{}, review: review}
	s.Record, _ = record.InManifest(files[asset.Record].Data)
	for _, name := range files.Paths() {
		rest, isNodeConfig := strings.CutPrefix(name, asset.Machines+"/")
		if !isNodeConfig {
			continue
		}
		owner := strings.TrimSuffix(rest, path.Ext(rest))
		if review {
			owner, _, _ = strings.Cut(rest, "/")
		}
		s.nodeConfigs[owner] = append(s.nodeConfigs[owner], name)
	}
	return s
}

func (s State) isEmpty() bool { return len(s.Record.ControlPlaneNodes) == 0 }

// sameMachine spares decoding the machines that have not changed, of which there may be thousands.
func (s State) sameMachine(other State, name string) bool {
	return slices.EqualFunc(s.nodeConfigs[name], other.nodeConfigs[name], func(a, b string) bool {
		return a == b && s.sameFile(other, a)
	})
}

func (s State) sameFile(other State, name string) bool {
	return bytes.Equal(s.files[name].Data, other.files[name].Data)
}

// machine returns nil for one that is missing or cannot be read.
func (s State) machine(name string) *machine.Machine {
	if !s.review {
		m, _ := machine.In(s.files, name)
		return m
	}
	files := asset.Set{}
	for _, file := range s.nodeConfigs[name] {
		files[strings.TrimPrefix(file, asset.Machines+"/"+name+"/")] = s.files[file]
	}
	m, _ := machine.FromReview(files)
	return m
}

// Rendered is an object, and its place in an output.
type Rendered struct {
	object.Object
	// Dir is manifests, addons or pools.
	Dir string
	// Network is true of an object that makes the pod network.
	Network bool
}

// objects returns those that an apply takes to the cluster, by what the API would resolve each to.
func (s State) objects() map[object.ID]Rendered {
	var configMap struct{ Data map[string]string }
	_ = yaml.Unmarshal(s.files[asset.Record].Data, &configMap) // without it, no object counts as the network's
	network := strings.Split(configMap.Data[record.NetworkKey], "\n")

	var all []Rendered
	var plain []object.Object
	for name, file := range s.files {
		if !asset.HoldsObjects(name) {
			continue
		}
		dir, _, _ := strings.Cut(name, "/")
		parsed, _ := object.Parse(name, file.Data)
		for _, o := range parsed {
			all = append(all, Rendered{Object: o, Dir: dir, Network: slices.Contains(network, o.ID().String())})
		}
		plain = append(plain, parsed...)
	}
	scopes := object.ScopesOf(plain)
	byID := map[object.ID]Rendered{}
	for _, o := range all {
		byID[scopes.Resolve(o.ID())] = o
	}
	return byID
}
