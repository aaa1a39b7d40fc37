package object

import (
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

// From converts a typed object whose TypeMeta is set, without the empty fields
// that Go's structs add. An Unstructured is taken as it is.
func From(typed runtime.Object) (Object, error) {
	var o Object
	var err error
	if u, isUnstructured := typed.(*unstructured.Unstructured); isUnstructured {
		o.content, err = copyMapping(u.Object)
	} else {
		o.content, err = throughJSON[map[string]any](typed)
	}
	if err != nil {
		return Object{}, fmt.Errorf("converting %T: %w", typed, err)
	}
	if problems := identityProblems(o.content); len(problems) > 0 {
		return Object{}, fmt.Errorf("converting %T: %s", typed, problems[0].message)
	}
	dropUnset(reflect.ValueOf(typed), o.content)
	return o, nil
}

func throughJSON[T any](value any) (T, error) {
	var decoded T
	text, err := json.Marshal(value)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(text, &decoded)
	}
	return decoded, err
}

// copyValue gives what throughJSON would, and takes that slow way only for a value that it may change.
func copyValue(value any) (any, error) {
	switch typed := value.(type) {
	case nil, bool, int64:
		return value, nil
	case string:
		if utf8.ValidString(typed) {
			return value, nil
		}
	case map[string]any:
		if typed != nil {
			return copyMapping(typed)
		}
	case []any:
		if typed != nil {
			return copyList(typed)
		}
	}
	return throughJSON[any](value)
}

func copyMapping(fields map[string]any) (map[string]any, error) {
	copied := make(map[string]any, len(fields))
	for key, field := range fields {
		if !utf8.ValidString(key) {
			return throughJSON[map[string]any](fields)
		}
		value, err := copyValue(field)
		if err != nil {
			return nil, err
		}
		copied[key] = value
	}
	return copied, nil
}

func copyList(items []any) ([]any, error) {
	copied := make([]any, len(items))
	for i, item := range items {
		value, err := copyValue(item)
		if err != nil {
			return nil, err
		}
		copied[i] = value
	}
	return copied, nil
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
