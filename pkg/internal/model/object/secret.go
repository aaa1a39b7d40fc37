package object

import (
	"iter"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	redacted = "<secret>"
	// lastApplied is where kubectl keeps a second copy of the whole object.
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// strayKey stands for a Secret's key that is not valid, or has no value. In {a: b,c} that is the rest of a's value.
	strayKey = "<a stray key>"
)

// identityFields name an object and its file, and so cannot be hidden.
var identityFields = []string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"}

// IsSecret reports whether the object is a core Secret.
func (o Object) IsSecret() bool {
	id := o.ID()
	return id.Group == "" && id.Kind == "Secret"
}

// SecretFields returns the paths of the fields that hold one of the object's SecretValues, in order.
func (o Object) SecretFields() []string {
	if len(o.SecretValues) == 0 {
		return nil
	}
	var paths []string
	for path, text := range Texts(o.content) {
		if slices.Contains(o.SecretValues, text) && !slices.Contains(identityFields, path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Redacted returns the object without its SecretValues, and a Secret with its keys but none of its values.
func (o Object) Redacted() Object {
	o = o.Without(o.SecretFields())
	if !o.IsSecret() {
		return o
	}
	o.content = o.Unstructured().Object
	for _, field := range []string{"data", "stringData"} {
		if o.content[field] != nil {
			o.content[field] = redactValues(o.content[field])
		}
	}
	annotations, _ := ValueAt(o.content, "metadata", "annotations").(map[string]any)
	if annotations[lastApplied] != nil {
		annotations[lastApplied] = redacted
	}
	return o
}

func redactValues(data any) any {
	values, isMapping := data.(map[string]any)
	if !isMapping { // malformed, but no less secret
		return redacted
	}
	shown := map[string]any{}
	for key, value := range values {
		if value == nil || len(validation.IsConfigMapKey(key)) > 0 {
			key = strayKey
		}
		shown[key] = redacted
	}
	return shown
}

// Without returns the object with a placeholder for the text at each of these paths, which are as from SecretFields.
func (o Object) Without(paths []string) Object {
	if len(paths) > 0 {
		o.content = o.Unstructured().Object
		redactAt(o.content, "", paths)
	}
	return o
}

func redactAt(value any, path string, paths []string) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = redactAt(field, path+"/"+key, paths)
		}
	case []any:
		for i, item := range value {
			value[i] = redactAt(item, path+"/"+strconv.Itoa(i), paths)
		}
	case string:
		if slices.Contains(paths, path) {
			return redacted
		}
	}
	return value
}

// Texts yields each text in a value, with a path such as /spec/args/0, in no order.
func Texts(value any) iter.Seq2[string, string] {
	return func(yield func(path, text string) bool) { walkTexts(value, "", yield) }
}

func walkTexts(value any, path string, yield func(path, text string) bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if !walkTexts(field, path+"/"+key, yield) {
				return false
			}
		}
	case []any:
		for i, item := range value {
			if !walkTexts(item, path+"/"+strconv.Itoa(i), yield) {
				return false
			}
		}
	case string:
		return yield(path, value)
	}
	return true
}
