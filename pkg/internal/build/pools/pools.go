// Package pools builds pools/: the Cluster API objects that create a cloud's workers, or libvirt's domains.
//
// A machine template cannot be changed once it exists, so its name ends in a hash of all that it boots. A new name
// replaces every machine of the pool. An unchanged config must therefore keep its names from release to release.
package pools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/overlay"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// Set is the Cluster API objects of a cluster, before the templates get their hashes. It does not change once it
// is built.
type Set struct {
	shared []namedObject
	byPool map[string][]namedObject
}

// namedObject is an object and its file in pools/. The file is named before a template gets its hash, so that a
// change to the template shows as a change to that file.
type namedObject struct {
	object.Object
	file string
}

// builtPool is one pool's objects, or what is wrong with its overlays.
type builtPool struct {
	objects     []object.Object
	diagnostics diag.Diagnostics
}

// Build returns the objects, and what is wrong with the overlays, which are given by pool.
func Build(c *cluster.Cluster, overlaysOf map[string][]*overlay.Dir) (*Set, diag.Diagnostics, error) {
	var managed []cluster.Machine
	for _, m := range c.Machines {
		if len(m.Deployments) > 0 {
			managed = append(managed, m)
		}
	}
	if len(managed) == 0 {
		return &Set{}, nil, nil
	}
	// Each pool is built apart from the others, since kustomize's time is quadratic in the number of objects.
	built, err := parallel.Map(managed, func(pool cluster.Machine) (builtPool, error) {
		objects, err := buildPool(c, pool, overlaysOf[pool.Name])
		if found, isBadInput := diag.As(err); isBadInput {
			return builtPool{diagnostics: found}, nil
		}
		return builtPool{objects: objects}, err
	})
	if err != nil {
		return nil, nil, err
	}
	shared, err := tmpl.ObjectsIn(newClusterValues(c), "pools/cluster", c.Platform+"/cluster")
	if err != nil {
		return nil, nil, err
	}

	var all []object.Object
	var diagnostics diag.Diagnostics
	for _, pool := range built {
		all = append(all, pool.objects...)
		diagnostics = append(diagnostics, pool.diagnostics...)
	}
	all = append(all, shared...)
	slices.SortStableFunc(diagnostics, func(a, b diag.Diagnostic) int {
		return strings.Compare(a.String(), b.String())
	})

	s := &Set{byPool: map[string][]namedObject{}}
	rest := withFileNames(all) // named together, so that no two pools share a file
	for i, pool := range managed {
		count := len(built[i].objects)
		s.byPool[pool.Name] = rest[:count]
		rest = rest[count:]
	}
	s.shared = rest
	return s, slices.Concat(diagnostics, object.Check(all), object.CheckWhole(all, c.Config.Etcd.MaxObject())), nil
}

func withFileNames(objects []object.Object) []namedObject {
	named := make([]namedObject, len(objects))
	for i, name := range object.FileNames(objects) {
		named[i] = namedObject{Object: objects[i], file: name}
	}
	return named
}

func buildPool(c *cluster.Cluster, pool cluster.Machine, dirs []*overlay.Dir) ([]object.Object, error) {
	var objects []object.Object
	for _, deployment := range pool.Deployments {
		v := newDeploymentValues(c, pool, deployment)
		for _, name := range []string{c.Platform + "/machinetemplate.yaml", "pools/machinedeployment.yaml"} {
			parsed, err := tmpl.Objects(name, v)
			if err != nil {
				return nil, fmt.Errorf("the pool %s: %w", pool.Name, err)
			}
			objects = append(objects, parsed...)
		}
	}
	needed := slices.Clone(objects)
	if c.Config.Platform.Cloud().IsSpot(pool.Settings.PlatformView()) {
		healthCheck, err := tmpl.Objects("pools/healthcheck.yaml", newPoolValues(c, pool))
		if err != nil {
			return nil, err
		}
		objects = append(objects, healthCheck...)
	}
	for i, dir := range dirs {
		var err error
		objects, err = overlay.Apply(objects, dir)
		if err != nil {
			return nil, err
		}
		if err := checkKept(objects, needed, pool.Source.At("overlays").Index(i)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// checkKept reports a needed object that is gone after the overlay at this place in the config.
func checkKept(objects, needed []object.Object, at diag.Report) error {
	for _, want := range needed {
		if !slices.ContainsFunc(objects, func(o object.Object) bool { return o.ID() == want.ID() }) {
			return at.Position().Errorf(
				"%s: this overlay removes or renames %s, which the pool needs under that name", at.Path(), want.ID())
		}
	}
	return nil
}
