package object

import (
	"reflect"
	"slices"

	"github.com/distribution/reference"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Check finds what an API server or bootkube would refuse, whatever its version and its flags.
// Each error is at the line of its field, or else at its object's Origin.
func Check(objects []Object) diag.Diagnostics {
	scopes := customScopes(objects)
	first := map[ID]Object{}
	var diagnostics diag.Diagnostics
	for _, o := range objects {
		id, gvk := o.ID(), o.GroupVersionKind()
		scope, isCustom := scopes[gvk.GroupKind()]
		t, isBuiltIn := builtIn()[gvk]
		limited, isLimited := limitedKinds[gvk]
		switch {
		case isBuiltIn:
			scope = builtInScope(id.Kind)
		case isLimited:
			scope = limited.scope
		case !isCustom:
			if problem := unserved(gvk); problem != "" {
				diagnostics = append(diagnostics, o.errorAt(Path{{"apiVersion", -1}}, "%s", problem)...)
			}
		}
		diagnostics = append(diagnostics, o.checkFields(t, scope)...)
		if scope == namespaced && id.Namespace == "" {
			const message = "needs an explicit metadata.namespace; an add-on can get one from addons[].namespace"
			diagnostics = append(diagnostics, o.errorAt(Path{{"metadata", -1}}, message)...)
		}
		if scope == clusterWide {
			id.Namespace = "" // the server ignores it, so it tells nothing apart
		}
		if earlier, ok := first[id]; ok {
			diagnostics = append(diagnostics, definedTwice(earlier, o)...)
		} else {
			first[id] = o
		}
		diagnostics = append(diagnostics, slices.Concat(o.checkImages(), o.checkSize(), o.checkDataKeys())...)
	}
	return diagnostics
}

// scope is spelt as in a CRD, and is empty when unknown.
type scope string

const (
	namespaced  scope = "Namespaced"
	clusterWide scope = "Cluster"
)

func builtInScope(kind string) scope {
	if slices.Contains(clusterScoped, kind) {
		return clusterWide
	}
	return namespaced
}

func customScopes(objects []Object) map[schema.GroupKind]scope {
	scopes := map[schema.GroupKind]scope{}
	for _, o := range objects {
		if kind, defines := o.DefinedKind(); defines {
			scopes[kind] = scope(TextAt(o.content, "spec", "scope"))
		}
	}
	return scopes
}

// checkFields takes the kind's Go type, which is nil if there is none.
func (o Object) checkFields(t reflect.Type, kindScope scope) diag.Diagnostics {
	f := Findings{Object: o}
	f.checkMetadata(kindScope)
	if t == nil {
		only := o
		only.content = map[string]any{
			"apiVersion": o.content["apiVersion"], "kind": o.content["kind"], "metadata": o.content["metadata"],
		}
		return append(only.checkTypes(reflect.TypeFor[metav1.PartialObjectMetadata]()), f.Diagnostics...)
	}
	if o.IsUsers() && !o.IsPartial() { // the renderer's own are right, and a plain render should not pay for them
		f.checkSpec()
	}
	return append(o.checkTypes(t), f.Diagnostics...)
}

// CheckValues finds common values that have the right type for a built-in kind, but that the API server refuses.
func (o Object) CheckValues() diag.Diagnostics {
	f := Findings{Object: o}
	f.checkMetadata(builtInScope(o.ID().Kind))
	f.checkSpec()
	return f.Diagnostics
}

func (f *Findings) checkSpec() {
	f.checkSelectors(nil, f.content)
	f.checkWorkload()
	f.checkService()
}

func (o Object) checkImages() diag.Diagnostics {
	var diagnostics diag.Diagnostics
	for _, image := range o.Images() {
		if _, err := reference.ParseNormalizedNamed(image); err != nil {
			diagnostics = append(diagnostics, o.errorAt(findText(o.content, image), "image %q: %v", image, err)...)
		}
	}
	return diagnostics
}

// definedTwice reports a duplicate at the copy that the user can change.
func definedTwice(earlier, later Object) diag.Diagnostics {
	if !later.IsUsers() {
		earlier, later = later, earlier
	}
	if !earlier.IsUsers() {
		return later.errorf("defined twice: the renderer makes it too; change that one with a patch in an overlay")
	}
	return later.errorf("defined twice: also at %s", earlier.Origin)
}

// Defines reports whether one of the objects is the CustomResourceDefinition of a kind.
func Defines(objects []Object, kind schema.GroupKind) bool {
	_, defined := customScopes(objects)[kind]
	return defined
}
