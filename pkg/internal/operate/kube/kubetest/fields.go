package kubetest

import (
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// fields is a JSON object. The functions here return changed copies, which share the rest with their input.
type fields = map[string]any

// decode reads JSON or YAML.
func decode(body []byte) (fields, error) {
	text, err := yaml.ToJSON(body)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	var content fields
	if err := json.Unmarshal(text, &content); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return content, nil
}

// valueAt returns the value at a path such as "spec.selector", or nil.
func valueAt(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(fields)
		value = object[name]
	}
	return value
}

func textAt(value any, path string) string {
	text, _ := valueAt(value, path).(string)
	return text
}

// with returns content with a value at a path, or with nothing there if the value is nil.
func with(content fields, path string, value any) fields {
	result := fields{}
	maps.Copy(result, content)
	name, rest, nested := strings.Cut(path, ".")
	switch {
	case nested:
		inner, _ := content[name].(fields)
		result[name] = with(inner, rest, value)
	case value == nil:
		delete(result, name)
	default:
		result[name] = value
	}
	return result
}

// merged applies a JSON merge patch, as RFC 7386 defines it.
func merged(content, patch fields) fields {
	result := fields{}
	maps.Copy(result, content)
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(result, name)
		case fields:
			inner, _ := result[name].(fields)
			result[name] = merged(inner, value)
		default:
			result[name] = value
		}
	}
	return result
}

// without returns content less the fields that owned has. What others have set beside them stays.
func without(content, owned fields) fields {
	result := maps.Clone(content)
	for name, value := range owned {
		delete(result, name)
		inner, isObject := content[name].(fields)
		ownedInner, ownsObject := value.(fields)
		if !isObject || !ownsObject {
			continue
		}
		if rest := without(inner, ownedInner); len(rest) > 0 {
			result[name] = rest
		}
	}
	return result
}
