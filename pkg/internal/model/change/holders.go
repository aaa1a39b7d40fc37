package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// HoldsOthers reports whether an object is a Namespace or a CustomResourceDefinition, whose deletion deletes others.
func HoldsOthers(id object.ID) bool {
	isNamespace := id.Group == "" && id.Kind == "Namespace"
	return isNamespace || id.Group == "apiextensions.k8s.io" && id.Kind == "CustomResourceDefinition"
}

// FirstHeld returns the first of these objects that the API would delete along with the holder.
// The IDs have to be resolved, since a Namespace does not hold an object of a kind that ignores its namespace.
func FirstHeld(holder object.Object, ids []object.ID) (object.ID, bool) {
	if !HoldsOthers(holder.ID()) {
		return object.ID{}, false
	}
	kind, defines := holder.DefinedKind()
	held := slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool {
		if defines {
			return id.Group != kind.Group || id.Kind != kind.Kind
		}
		return id.Namespace != holder.ID().Name
	})
	if len(held) == 0 {
		return object.ID{}, false
	}
	return slices.MinFunc(held, func(a, b object.ID) int { return strings.Compare(a.String(), b.String()) }), true
}

// keptHolder returns what happens to an object that the output has lost, if the output still has what it holds.
func keptHolder(id object.ID, earlier Rendered, after map[object.ID]Rendered) (Object, bool) {
	if !HoldsOthers(id) {
		return Object{}, false
	}
	held, found := FirstHeld(earlier.Object, slices.Collect(maps.Keys(after)))
	if !found {
		return Object{}, false
	}
	o := newObject(id, earlier, Keep)
	o.note(Apply, "the output no longer has it, but %s would go with it", held)
	return o, true
}
