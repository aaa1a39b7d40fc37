package object

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// jsonField is one JSON field of a struct.
type jsonField struct {
	index    []int
	typ      reflect.Type
	optional bool
}

var fieldCache sync.Map // reflect.Type to map[string]jsonField

// fieldsOf returns a struct's fields by JSON name, those of inlined structs included.
func fieldsOf(t reflect.Type) map[string]jsonField {
	cached, _ := fieldCache.Load(t)
	if fields, ok := cached.(map[string]jsonField); ok {
		return fields
	}
	fields := map[string]jsonField{}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		isEmbeddedStruct := f.Anonymous && pointee(f.Type).Kind() == reflect.Struct
		switch {
		case name == "" && isEmbeddedStruct:
			for name, inner := range fieldsOf(pointee(f.Type)) {
				inner.index = slices.Concat(f.Index, inner.index)
				fields[name] = inner
			}
		case name == "-" || !f.IsExported():
		case name == "":
			fields[f.Name] = jsonField{f.Index, f.Type, strings.Contains(options, "omit")}
		default:
			fields[name] = jsonField{f.Index, f.Type, strings.Contains(options, "omit")}
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// readsItself is true of types such as Quantity, whose Go fields are not their JSON form.
func readsItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func (o Object) checkTypes(t reflect.Type) diag.Diagnostics {
	var diagnostics diag.Diagnostics
	Fit(o.content, t, func(path Path, problem string) {
		// Only the pods of Kubernetes 1.35 have this field, so the library's types lack it.
		if !strings.HasSuffix(path.String(), "spec.workloadRef") {
			diagnostics = append(diagnostics, o.errorAt(path, "%s: %s", path, problem)...)
		}
	})
	return diagnostics
}

// Fit reports each part of a Document's value that does not fit a Go type. Unlike a
// JSON decoder it finds them all, offers the nearest field, and quotes no value.
func Fit(value any, t reflect.Type, report func(path Path, problem string)) {
	fitter(report).fit(value, t, make(Path, 0, 16))
}

type fitter func(path Path, problem string)

func (report fitter) fit(value any, t reflect.Type, path Path) {
	t = pointee(t)
	mapping, isMapping := value.(map[string]any)
	list, isList := value.([]any)
	wantsList := t.Kind() == reflect.Slice && !isBytes(t)
	switch {
	case value == nil || t.Kind() == reflect.Interface:
	case readsItself(t):
		text, err := json.Marshal(value)
		if err != nil || json.Unmarshal(text, reflect.New(t).Interface()) != nil {
			report(path, "expected "+expected(t))
		}
	case isMapping && t.Kind() == reflect.Struct:
		report.fitStruct(mapping, fieldsOf(t), path)
	case isMapping && t.Kind() == reflect.Map:
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			report.fit(mapping[key], t.Elem(), append(path, step{key, -1}))
		}
	case isList && wantsList:
		for i, item := range list {
			report.fit(item, t.Elem(), append(path, step{index: i}))
		}
	case fitsScalar(value, t):
	case t.Kind() == reflect.String && isScalar(value):
		report(path, fmt.Sprintf("expected text, found %s; put it in quotes", describe(value)))
	default:
		text, _ := value.(string)
		report(path, diag.WithTypography(fmt.Sprintf("expected %s, found %s", expected(t), describe(value)), text))
	}
}

func (report fitter) fitStruct(mapping map[string]any, fields map[string]jsonField, path Path) {
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if f, ok := fields[key]; ok {
			report.fit(mapping[key], f.typ, append(path, step{key, -1}))
		} else {
			problem := "unknown field" + diag.Suggest(key, slices.Sorted(maps.Keys(fields)))
			report(append(path, step{key, -1}), diag.WithTypography(problem, key))
		}
	}
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func fitsScalar(value any, t reflect.Type) bool {
	zero := reflect.Zero(t)
	switch value := value.(type) {
	case string:
		if isBytes(t) {
			_, err := base64.StdEncoding.DecodeString(value)
			return err == nil
		}
		return t.Kind() == reflect.String
	case bool:
		return t.Kind() == reflect.Bool
	case int64:
		return zero.CanFloat() || zero.CanInt() && !t.OverflowInt(value) ||
			zero.CanUint() && value >= 0 && !t.OverflowUint(uint64(value))
	case float64:
		return zero.CanFloat()
	}
	return false
}

func expected(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Name() == "Quantity":
		return "a quantity such as 500m or 2Gi"
	case t.Name() == "IntOrString":
		return "a whole number or text"
	case readsItself(t):
		return "a valid " + t.Name()
	case isBytes(t):
		return "base64"
	case zero.CanInt() || zero.CanUint():
		return fmt.Sprintf("a whole number (%s)", t.Kind())
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Slice:
		return "a list"
	}
	return "a mapping"
}

// describe names the type of a value, and never shows the value.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "nothing"
	case string:
		return "text"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "a number"
}
