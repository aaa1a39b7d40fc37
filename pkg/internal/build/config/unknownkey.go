package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

func unknownKey(r diag.Report, e yamldoc.Entry, known []string) {
	// Inside { }, what follows a comma is a key, though it may be the rest of a password.
	hasNoValue := e.Value.Line == e.Key.Line && yamldoc.IsNull(e.Value) && e.Value.Value == ""
	if hasNoValue && strings.HasPrefix(r.Path(), "images.credentials") {
		r.Errorf("this has a key with no value; if a value has a comma, put it in quotes")
		return
	}
	yamldoc.ReportUnknownKey(r, e, known, keyPlaces()[e.Key.Value])
}

// keyPlaces says where each key belongs, for a hint when it is wrongly indented. It leaves out a key that
// is valid in more than two places, and lists machine settings only under machineDefaults.
var keyPlaces = sync.OnceValue(func() map[string][]string {
	places := map[string][]string{}
	addKeyPlaces(places, reflect.TypeFor[Config](), "")
	maps.DeleteFunc(places, func(_ string, paths []string) bool { return len(paths) > 2 })
	return places
})

func addKeyPlaces(places map[string][]string, t reflect.Type, path string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return
	}
	fields := yamldoc.Fields(t)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		_, isMachineSetting := yamldoc.Fields(reflect.TypeFor[Machine]())[key]
		if isMachineSetting && path != "machineDefaults" {
			continue
		}
		places[key] = append(places[key], cmp.Or(path, "no other key: do not indent it"))
		addKeyPlaces(places, fields[key].Type, strings.TrimPrefix(path+"."+key, "."))
	}
}
