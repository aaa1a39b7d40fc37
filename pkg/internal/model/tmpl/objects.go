package tmpl

import (
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// Objects runs a template of Kubernetes objects. They have no origin, since they are from no file of the user's.
func Objects[Data any](name string, data Data) ([]object.Object, error) {
	text, err := Execute(name, data)
	if err != nil {
		return nil, err
	}
	objects, err := object.Parse(name, text)
	if err != nil {
		// Not wrapped: a diagnostic would be taken for bad input, and this is never the user's mistake.
		return nil, fmt.Errorf("built-in template: %s", err.Error())
	}
	for i := range objects {
		objects[i].Origin = diag.Position{}
	}
	return objects, nil
}

// ObjectsIn runs every YAML template in the directories, in order.
func ObjectsIn[Data any](data Data, dirs ...string) ([]object.Object, error) {
	var all []object.Object
	for _, dir := range dirs {
		for _, name := range namesIn(dir) {
			objects, err := Objects(name, data)
			if err != nil {
				return nil, err
			}
			all = append(all, objects...)
		}
	}
	return all, nil
}

// Settings runs a template of another program's settings, and lays the layers over them in turn.
func Settings[Data any](name string, data Data, layers ...settings.Values) (settings.Values, error) {
	text, err := Execute(name, data)
	if err != nil {
		return nil, err
	}
	var merged settings.Values
	if err := yaml.Unmarshal(text, &merged); err != nil {
		return nil, fmt.Errorf("built-in template %s: %w", name, err)
	}
	for _, layer := range layers {
		if len(layer) > 0 { // an empty mapping clears the user's own layers, and not the built-in settings
			merged = merged.With(layer)
		}
	}
	return merged, nil
}
