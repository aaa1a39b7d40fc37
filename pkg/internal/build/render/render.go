// Package render turns a cluster, the files that its config names, and its secrets
// into a set of files. It reads no network, environment or host state.
package render

import (
	"maps"
	"strings"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// Plan is a render that lacks only its secrets. All bad input is refused in making
// it, before any secret is read or any directory is touched.
type Plan struct {
	cluster   *cluster.Cluster
	inputs    *Inputs
	manifests []object.Object
	addons    []object.Object
	pods      pods
	// network names the objects of the pod network, which an apply does not prune unasked.
	network []string
	// pools has the objects for Cluster API by pool, and under "" those that all share.
	pools    map[string][]poolObject
	specimen func() *secrets.Bundle
	// settingsFiles has each kubelet and containerd config that was encoded, by its inputs.
	settingsFiles sync.Map
	// reporting guards the config's Source while machines are built side by side.
	reporting sync.Mutex
	// sources has the name of each mirrored image at its maker's registry.
	sources map[string]string
}

// NewPlan builds and checks every object. The error for bad input is a diag.Diagnostics,
// which includes the config's warnings.
func NewPlan(c *cluster.Cluster, inputs *Inputs) (*Plan, error) {
	p := &Plan{cluster: c, inputs: inputs, sources: map[string]string{}}
	p.specimen = sync.OnceValue(p.newSpecimen)
	var diagnostics diag.Diagnostics
	for _, step := range []func() error{p.buildManifests, p.buildAddons, p.buildPools, p.checkTogether, p.checkMachines, p.checkDomains, p.checkOwnCA, p.checkUserData} {
		if err := gather(&diagnostics, step()); err != nil {
			return nil, err
		}
	}
	if err := append(c.Config.Source.Diagnostics(), diagnostics...).Err(); err != nil {
		return nil, err
	}
	return p, nil
}

// gather moves bad input from err into faults, and returns any other error.
func gather(diagnostics *diag.Diagnostics, err error) error {
	if found, ok := diag.As(err); ok {
		*diagnostics = append(*diagnostics, found...)
		return nil
	}
	return err
}

// Leaves returns the certificates that Tree needs.
func (p *Plan) Leaves() []pki.Leaf { return pki.Leaves(p.cluster.Record) }

// Tree returns the files. With placeholders for secrets it is a review output, which
// has the node configs as plain files.
func (p *Plan) Tree(keys *secrets.Bundle) (asset.Set, error) {
	parts, err := inParallel([]func(*tree) error{
		(*tree).addMachines, (*tree).addManifests, (*tree).addAuth, (*tree).addBootstrap, (*tree).addAddons,
		(*tree).addPools, (*tree).addDomains, (*tree).addUnits, (*tree).addDelivery, (*tree).addImages,
	}, func(add func(*tree) error) (asset.Set, error) {
		t := &tree{Plan: p, keys: keys, files: asset.Set{}}
		return t.files, add(t)
	})
	if err != nil {
		return nil, err
	}
	files := parts[0]
	for _, part := range parts[1:] {
		maps.Copy(files, part)
	}
	if keys.IsPlaceholders() {
		for name, file := range files {
			files[name] = asset.File{Data: file.Data}
		}
	}
	return files, p.cluster.Config.Source.Diagnostics().Err()
}

// output is a part of one render in progress.
type tree struct {
	*Plan
	keys  *secrets.Bundle
	files asset.Set
}

// addBootstrap adds what bootkube copies to the first control-plane node.
func (t *tree) addBootstrap() error {
	first := t.cluster.ControlPlaneNodes[0]
	keys, err := t.keyFiles(first, pki.APIServer, pki.ControllerManager, pki.Scheduler)
	if err != nil {
		return err
	}
	t.files.Add(asset.TLS, keys)
	pods, err := t.pods.bootstrap(first, paths.BootstrapKeys)
	t.files.Add(asset.BootstrapManifests, pods)
	return err
}

func (t *tree) addManifests() error {
	own, err := t.clusterObjects(t.keys)
	if err != nil {
		return err
	}
	if err := t.addObjects(asset.Manifests, own, false); err != nil {
		return err
	}
	return t.addObjects(asset.Manifests, t.manifests, t.keys.IsPlaceholders())
}

func (t *tree) addImages() error {
	t.files[asset.Images] = asset.File{Data: []byte(strings.Join(t.Images(), "\n") + "\n")}
	return nil
}

func (t *tree) addAddons() error {
	return t.addObjects(asset.Addons, t.addons, t.keys.IsPlaceholders())
}

// addObjects writes one file for each object, which is all that bootkube reads.
func (t *tree) addObjects(folder string, objects []object.Object, redact bool) error {
	for i, name := range object.FileNames(objects) {
		o := objects[i]
		if redact {
			o = o.Redacted()
		}
		text, err := o.YAML()
		if err != nil {
			return err
		}
		t.files[folder+"/"+name] = asset.File{Data: text, Secret: o.IsSecret()}
	}
	return nil
}
