package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// maxListed is the most keys that a message offers at once.
const maxListed = 20

func unknownKey(r diag.Report, e entry, known []string) {
	if r.Full() {
		return
	}
	key := e.key.Value
	// In { }, what follows a comma is a key, though it may be the rest of a password.
	if e.value.Line == e.key.Line && isNull(e.value) && e.value.Value == "" && strings.HasPrefix(r.Path(), "images.credentials") {
		r.Errorf("this has a key with no value; if a value has a comma, put it in quotes")
		return
	}
	hint := diag.Suggest(key, known)
	switch {
	case hint != "":
	case homes()[key] != nil:
		hint = "; it belongs under " + strings.Join(homes()[key], " or ")
	case strings.Contains(key, ":"):
		hint = "; put a space after the colon"
	case e.value.Anchor != "" && e.value.Kind != yaml.ScalarNode:
		hint = "; put an anchor where its value is first used"
	case len(known) > 0 && len(known) <= maxListed:
		hint = "; the keys here are " + strings.Join(known, ", ")
	}
	r.At(key).KeyErrorf(e.key, "unknown key%s", hint)
}

// homes has the places of each key that has only one or two, for when its indentation has slipped.
var homes = sync.OnceValue(func() map[string][]string {
	places := map[string][]string{}
	var walk func(t reflect.Type, path string)
	walk = func(t reflect.Type, path string) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			return
		}
		for _, key := range slices.Sorted(maps.Keys(fieldsOf(t))) {
			if _, ofMachine := fieldsOf(reflect.TypeFor[Machine]())[key]; ofMachine && path != "machineDefaults" {
				continue
			}
			places[key] = append(places[key], cmp.Or(path, "no other key: do not indent it"))
			walk(fieldsOf(t)[key].Type, strings.TrimPrefix(path+"."+key, "."))
		}
	}
	walk(reflect.TypeFor[Config](), "")
	maps.DeleteFunc(places, func(_ string, paths []string) bool { return len(paths) > 2 })
	return places
})
