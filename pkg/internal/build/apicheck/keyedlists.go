package apicheck

import (
	"errors"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// typeConverter is server-side apply's own reader of objects. Its schema takes a while to parse.
var typeConverter = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(scheme.Scheme)
})

// Prepare starts to parse that schema, so that this need not wait until kustomize has run.
func Prepare() { go typeConverter() }

// checkKeyedLists finds the items that server-side apply cannot tell apart, such as two variables of one name.
func checkKeyedLists(f *object.Findings) {
	content, _ := f.Value().(map[string]any)
	if !scheme.Scheme.Recognizes(f.GroupVersionKind()) { // every kind has the same metadata
		content = map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": content["metadata"]}
	}
	if !hasList(content) {
		return
	}
	_, err := typeConverter().ObjectToTyped(&unstructured.Unstructured{Object: content})
	problems, _ := errors.AsType[typed.ValidationErrors](err)
	// The library has only words for what it found. Its other errors are object.Check's, and may quote a Secret.
	for _, problem := range problems {
		list := strings.TrimPrefix(problem.Path, ".")
		if key, isDuplicate := strings.CutPrefix(problem.ErrorMessage, "duplicate entries for key "); isDuplicate {
			f.Errorf(field.NewPath(list+key), "an earlier item has the same key, "+
				"which server-side apply refuses; keep one of them")
		}
		if item, isKeyless := strings.CutPrefix(problem.ErrorMessage, "element "); isKeyless {
			index, reason, _ := strings.Cut(item, ": ")
			f.Errorf(field.NewPath(list).Key(index), "server-side apply refuses this item: %s", reason)
		}
	}
}

func hasList(fields map[string]any) bool {
	for _, value := range fields {
		switch value := value.(type) {
		case []any:
			return true
		case map[string]any:
			if hasList(value) {
				return true
			}
		}
	}
	return false
}
