package object

import (
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

// From converts a typed object whose TypeMeta is set, without the empty fields
// that Go's structs add. An Unstructured is taken as it is.
func From(typed runtime.Object) (Object, error) {
	text, err := json.Marshal(typed)
	if err != nil {
		return Object{}, fmt.Errorf("converting %T: %w", typed, err)
	}
	var o Object
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &o.content); err != nil {
		return Object{}, fmt.Errorf("converting %T: %w", typed, err)
	}
	if problems := identityProblems(o.content); len(problems) > 0 {
		return Object{}, fmt.Errorf("converting %T: %s", typed, problems[0].message)
	}
	dropUnset(reflect.ValueOf(typed), o.content)
	return o, nil
}

// dropUnset deletes the fields that nobody set. The Go value tells them from
// meaningful empties: those are pointers (emptyDir) or lack omitempty (podSelector).
func dropUnset(typed reflect.Value, content any) {
	typed = reflect.Indirect(typed)
	if !typed.IsValid() || readsItself(typed.Type()) {
		return
	}
	switch content := content.(type) {
	case []any:
		if typed.Kind() != reflect.Slice {
			return
		}
		for i, item := range content {
			dropUnset(typed.Index(i), item)
		}
	case map[string]any:
		if typed.Kind() != reflect.Struct {
			return
		}
		for name, field := range fieldsOf(typed.Type()) {
			value, err := typed.FieldByIndexErr(field.index)
			absent := err != nil || content[name] == nil
			// An all-zero spec still says something: a NetworkPolicy's selects every pod.
			unset := !absent && field.optional && value.IsZero() && name != "spec"
			if absent || unset {
				delete(content, name)
				continue
			}
			dropUnset(value, content[name])
			left, isMapping := content[name].(map[string]any)
			emptySpec := name == "spec" && isMapping && len(left) == 0
			if emptySpec && field.optional {
				delete(content, name)
			}
		}
	}
}
