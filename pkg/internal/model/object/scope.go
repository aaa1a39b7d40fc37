package object

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Scopes knows which kinds have no namespace: the built-in ones, and those that some objects define.
type Scopes struct{ custom map[schema.GroupKind]scope }

// ScopesOf returns the scopes that these objects' CustomResourceDefinitions give.
func ScopesOf(objects []Object) Scopes { return Scopes{custom: customScopes(objects)} }

// Resolve returns the ID as the API server would have it, which ignores the namespace of a kind that has none.
func (s Scopes) Resolve(id ID) ID {
	kindScope, isCustom := s.custom[schema.GroupKind{Group: id.Group, Kind: id.Kind}]
	if !isCustom && isBuiltInGroup(id.Group) {
		kindScope = builtInScope(id.Kind)
	}
	if kindScope == clusterWide {
		id.Namespace = ""
	}
	return id
}

func isBuiltInGroup(group string) bool {
	for kind := range builtIn() {
		if kind.Group == group {
			return true
		}
	}
	return false
}

// DefinedKind returns the kind that a CustomResourceDefinition defines, and false for any other object.
func (o Object) DefinedKind() (schema.GroupKind, bool) {
	spec := o.content["spec"]
	return schema.GroupKind{Group: TextAt(spec, "group"), Kind: TextAt(spec, "names", "kind")}, o.isCRD()
}
