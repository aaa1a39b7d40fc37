// Package overlay applies kustomize Components and loads add-ons, in process and offline.
//
// kustomize never sees a user's kustomization, because it would fetch or clone any
// path in it that looks remote. Each is read into a plan: numbered steps in the
// order that kustomize takes them, and copies of the files they need under names
// of ours. Kustomizations are then written afresh from the steps.
//
// The steps also make up for what kustomize does not tell. A patch leaves a mark on
// what it matches, and a build of only the first so many steps finds the one at fault.
package overlay

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Apply applies one kustomize Component. The objects keep their order, and those
// that it adds come last. One that it does not change comes back as it was.
func Apply(objects []object.Object, component *Dir) ([]object.Object, error) {
	p := newPlan(component, objects)
	if err := p.readRoot(".", types.ComponentKind); err != nil {
		return nil, err
	}
	return p.build()
}

// Load reads an add-on: a kustomization if the directory has one, and otherwise every
// manifest below it in path order, where a subfolder may be a kustomization.
func Load(f *Dir) ([]object.Object, error) {
	objects, err := loadTree(f, ".")
	if err == nil && len(objects) == 0 {
		return nil, f.position(".").Errorf("holds no Kubernetes object; expected *.yaml, *.yml or *.json files, or a kustomization.yaml that lists some")
	}
	return objects, err
}

// LoadFile reads one manifest file of the directory.
func LoadFile(f *Dir, name string) ([]object.Object, error) {
	name, err := resolve(".", name)
	if err != nil {
		return nil, f.blame(".", err)
	}
	objects, err := parseFile(f, name)
	if err == nil && len(objects) == 0 {
		return nil, f.position(name).Errorf("holds no Kubernetes object")
	}
	return objects, err
}

func parseFile(f *Dir, name string) ([]object.Object, error) {
	text, err := f.read(name)
	if err != nil {
		return nil, f.blame(name, err)
	}
	return object.Parse(f.show(name), text)
}

func loadTree(f *Dir, dir string) ([]object.Object, error) {
	names, err := f.list(dir)
	if err != nil {
		return nil, f.blame(dir, err)
	}
	if slices.ContainsFunc(names, isKustomization) {
		p := newPlan(f, nil)
		if err := p.readRoot(dir, types.KustomizationKind); err != nil {
			return nil, err
		}
		return p.build()
	}
	var objects []object.Object
	var diagnostics diag.Diagnostics
	for _, name := range names {
		more, err := loadEntry(f, path.Join(dir, name))
		if bad, ok := diag.As(err); ok {
			diagnostics = append(diagnostics, bad...)
		} else if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	if err := diagnostics.Err(); err != nil {
		return nil, err
	}
	return objects, nil
}

func loadEntry(f *Dir, name string) ([]object.Object, error) {
	if strings.HasPrefix(path.Base(name), ".") {
		return nil, nil
	}
	isDir, err := f.isDir(name)
	switch extension := strings.ToLower(path.Ext(name)); {
	case isDir:
		return loadTree(f, name)
	case extension == ".yaml" || extension == ".yml" || extension == ".json":
		return parseFile(f, name)
	case err != nil && extension == "":
		// It may be a link to a directory of manifests, which must not go missing unnoticed.
		return nil, f.blame(name, err)
	}
	return nil, nil
}
