// Package object reads, checks, names and writes Kubernetes objects of any kind. It reads YAML as kubectl
// does, writes the same bytes for the same content, and quotes no value of a Secret in an error.
package object

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Object is one Kubernetes object. No method changes it, so copies may share
// their content.
type Object struct {
	content map[string]any
	history *history

	// Origin is the user's file and line that made or last changed the object.
	// It is zero for the renderer's own.
	Origin diag.Position
	// SecretValues are texts in the object that an overlay has copied out of a Secret.
	SecretValues []string
}

// ID tells the objects of a cluster apart. It has no version, since every version
// of a kind names the same stored object.
type ID struct{ Group, Kind, Namespace, Name string }

func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// ID returns the object's identity.
func (o Object) ID() ID {
	gvk := o.GroupVersionKind()
	return ID{gvk.Group, gvk.Kind, TextAt(o.content, "metadata", "namespace"), TextAt(o.content, "metadata", "name")}
}

// IsUsers reports whether the user has written or changed the object. If not, it is the renderer's own.
func (o Object) IsUsers() bool { return o.Origin.File != "" }

// GroupVersionKind returns the object's apiVersion and kind.
func (o Object) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(TextAt(o.content, "apiVersion"), TextAt(o.content, "kind"))
}

// Unstructured returns a deep copy of the content. From turns it back into an Object.
func (o Object) Unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(o.content)}
}

// YAML returns the object as one document, with its keys in byte order.
func (o Object) YAML() ([]byte, error) {
	// This is the emitter inside sigs.k8s.io/yaml. Its wrapper would first print JSON
	// and parse that as YAML, which is slower and fails on characters such as DEL.
	text, err := yamlv2.Marshal(ordered(o.content))
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", o.ID(), err)
	}
	return text, nil
}

// ordered fixes the order of keys, because the emitter's own "natural" order is
// not transitive for keys that mix digits and letters, and so varies between runs.
func ordered(value any) any {
	switch value := value.(type) {
	case map[string]any:
		pairs := make(yamlv2.MapSlice, 0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, yamlv2.MapItem{Key: key, Value: ordered(value[key])})
		}
		return pairs
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = ordered(item)
		}
		return items
	}
	return value
}

// Decode fills a typed object. Unknown fields and wrong types are errors at their lines.
func (o Object) Decode(into runtime.Object) error {
	if diagnostics := o.checkTypes(reflect.TypeOf(into)); len(diagnostics) > 0 {
		return diagnostics
	}
	text, err := json.Marshal(o.content)
	if err != nil {
		return o.errorf("%v", err)
	}
	// json.Unmarshal ignores the letter case of keys, but checkTypes has not.
	if err := json.Unmarshal(text, into); err != nil {
		return o.errorf("%v", err)
	}
	return nil
}

func (o Object) errorf(format string, args ...any) diag.Diagnostics {
	return o.Origin.Errorf("%s: %s", o.ID(), fmt.Sprintf(format, args...))
}

// errorAt is errorf at the line of a field.
func (o Object) errorAt(path Path, format string, args ...any) diag.Diagnostics {
	return o.locate(path).Errorf("%s: %s", o.ID(), fmt.Sprintf(format, args...))
}

// ValueAt returns the value below a path of keys, or nil.
func ValueAt(value any, keys ...string) any {
	for _, key := range keys {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// TextAt is ValueAt for text. Anything else gives "".
func TextAt(value any, keys ...string) string {
	text, _ := ValueAt(value, keys...).(string)
	return text
}
