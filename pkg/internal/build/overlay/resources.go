package overlay

import (
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

func (k *kustomization) readResources() {
	for i, written := range k.written.Resources {
		k.readResource(k.report.At("resources").Index(i), written)
	}
	for i, written := range k.written.Bases { //nolint:staticcheck // users still write it
		k.readResource(k.report.At("bases").Index(i), written)
	}
}

func (k *kustomization) readResource(at diag.Report, written string) {
	name, err := k.input.resolve(k.dir, written)
	if !k.ok(at, err) {
		return
	}
	if isDir, _ := k.input.isDir(name); isDir { // reading it as a file reports any error
		k.readSubdirectory(at, name, types.KustomizationKind)
		return
	}
	_, text, ok := k.file(at, written)
	if !ok || k.usage.objects > maxObjects {
		return
	}
	objects, err := object.Parse(k.input.show(name), text)
	if !k.ok(at, err) {
		return
	}
	if !k.admit(at, len(objects)) {
		return
	}
	stored := k.store(nil)
	for _, o := range objects {
		n := len(k.sources)
		k.sources = append(k.sources, o)
		if !k.ok(at, k.writeSource(n)) {
			return
		}
		k.resources[stored] = append(k.resources[stored], n)
		k.usage.loaded += len(k.texts[n])
	}
	k.step(at, func(out *types.Kustomization) { out.Resources = append(out.Resources, stored) })
}

func (k *kustomization) readComponents() {
	for i, written := range k.written.Components {
		at := k.report.At("components").Index(i)
		if dir, err := k.input.resolve(k.dir, written); k.ok(at, err) {
			k.readSubdirectory(at, dir, types.ComponentKind)
		}
	}
}

func (k *kustomization) readSubdirectory(at diag.Report, dir, kind string) {
	if slices.Contains(k.above, dir) {
		at.Errorf("%s includes itself", k.input.show(dir))
		return
	}
	below := k.newLayer(kind)
	below.isolated = k.layer.isolated || kind == types.KustomizationKind
	below.firstSource = k.layer.firstSource
	if kind == types.KustomizationKind {
		below.firstSource = len(k.sources)
	}
	s := k.step(at, func(out *types.Kustomization) {
		if kind == types.ComponentKind {
			out.Components = append(out.Components, ".."+below.dir)
		} else {
			out.Resources = append(out.Resources, ".."+below.dir)
		}
	})
	s.selects = func(object.Object) bool { return false } // only the steps inside it change objects
	k.ok(at, k.read(below, slices.Concat(k.above, []string{dir})))
}

// readConfiguration takes the files that teach kustomize about custom kinds.
func (k *kustomization) readConfiguration() {
	for i, written := range k.written.Configurations {
		k.fileStep(k.report.At("configurations").Index(i), written, func(out *types.Kustomization, stored string) {
			out.Configurations = append(out.Configurations, stored)
		})
	}
	for i, written := range k.written.Crds {
		k.fileStep(k.report.At("crds").Index(i), written, func(out *types.Kustomization, stored string) {
			out.Crds = append(out.Crds, stored)
		})
	}
	for key, written := range k.written.OpenAPI {
		if key != "path" {
			k.report.At("openapi", key).Errorf("only openapi.path is supported; remove this to use the built-in schema")
			continue
		}
		k.customSchema = true
		k.fileStep(k.report.At("openapi", key), written, func(out *types.Kustomization, stored string) {
			out.OpenAPI = map[string]string{"path": stored}
		})
	}
}

func (k *kustomization) fileStep(at diag.Report, written string, add func(out *types.Kustomization, stored string)) {
	if _, text, ok := k.file(at, written); ok {
		checkExpansion(at, text)
		k.isIndivisible = true // it may have a prefix put on any field, or load a schema
		stored := k.store(textfile.Decode(text))
		k.step(at, func(out *types.Kustomization) { add(out, stored) })
	}
}
