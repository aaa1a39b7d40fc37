package schema

// A config with extends may leave a required key to a base, and take any key back with null. So the main part of the
// schema allows both, and a second part has what only a config without extends has to meet.

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

var null = json.RawMessage("null")

func onlyNull() *node { return &node{Type: []string{"null"}} }

func (b builder) allowNull(n *node) {
	switch {
	case b.takesNull(n):
	case n.Ref != "":
		n.AnyOf = []*node{{Ref: n.Ref}, onlyNull()}
		n.Ref = ""
	case n.AnyOf != nil:
		n.AnyOf = append(n.AnyOf, onlyNull())
	default:
		n.Type = append(n.Type, "null")
	}
}

func (b builder) takesNull(n *node) bool {
	if n.Ref != "" {
		return b.takesNull(b[strings.TrimPrefix(n.Ref, "#/definitions/")])
	}
	return slices.Contains(n.Type, "null") || slices.ContainsFunc(n.AnyOf, b.takesNull)
}

// require has a node require the keys of a struct that have a need tag, each with a value.
func (n *node) require(t reflect.Type) {
	if t.Kind() != reflect.Struct {
		return
	}
	n.Required = nil
	for key, field := range yamldoc.Fields(t) {
		if _, needed := field.Tag.Lookup("need"); !needed {
			continue
		}
		n.Required = append(n.Required, key)
		n.Properties[key] = cmp.Or(n.Properties[key], &node{})
		n.Properties[key].Not = onlyNull()
	}
	slices.Sort(n.Required)
}

// whole returns a schema of only the keys that are required in a type and below it, or nil if there are none.
// It leaves out the own keys of a list's items, which the main part requires.
func whole(t reflect.Type) *node {
	if t == reflect.TypeFor[config.Platform]() {
		t = reflect.TypeFor[platform.Site]()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return whole(t.Elem())
	case reflect.Map:
		if value := whole(t.Elem()); value != nil {
			return &node{Others: value}
		}
	case reflect.Slice:
		if keys := wholeKeys(t.Elem()); len(keys) > 0 {
			return &node{Properties: keys, Items: &node{Properties: keys}} // one value may stand for a list
		}
	case reflect.Struct:
		n := &node{Properties: wholeKeys(t)}
		n.require(t)
		if len(n.Properties) > 0 {
			return n
		}
	}
	return nil
}

func wholeKeys(t reflect.Type) map[string]*node {
	keys := map[string]*node{}
	if t.Kind() != reflect.Struct {
		return keys
	}
	for key, field := range yamldoc.Fields(t) {
		if below := whole(field.Type); below != nil {
			keys[key] = below
		}
	}
	return keys
}
