package object

import (
	"maps"
	"slices"
)

// Images returns the images of every pod spec in the object, sorted and without repeats.
func (o Object) Images() []string {
	var images []string
	o.eachImage(func(holder map[string]any, key string) {
		if image := TextAt(holder, key); image != "" {
			images = append(images, image)
		}
	})
	slices.Sort(images)
	return slices.Compact(images)
}

// MapImages returns the object with each of its Images replaced.
func (o Object) MapImages(replace func(string) string) Object {
	if len(o.Images()) == 0 {
		return o
	}
	o.content = o.Unstructured().Object
	o.eachImage(func(holder map[string]any, key string) {
		if image := TextAt(holder, key); image != "" {
			holder[key] = replace(image)
		}
	})
	return o
}

// eachImage visits the places where an image belongs, whether or not one is there.
// Pod specs are known by their shape, so that those in custom resources count.
func (o Object) eachImage(visit func(holder map[string]any, key string)) {
	if !o.isCRD() { // a schema's defaults and examples are never pulled
		walkImages(o.content, visit)
	}
}

func walkImages(value any, visit func(holder map[string]any, key string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walkImages(item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch key {
			case "containers", "initContainers", "ephemeralContainers":
				for _, container := range mappingsIn(value[key]) {
					visit(container, "image")
				}
			case "volumes":
				for _, volume := range mappingsIn(value[key]) {
					if source, ok := volume["image"].(map[string]any); ok {
						visit(source, "reference")
					}
				}
			}
			walkImages(value[key], visit)
		}
	}
}

func mappingsIn(list any) []map[string]any {
	items, _ := list.([]any)
	var mappings []map[string]any
	for _, item := range items {
		if mapping, ok := item.(map[string]any); ok {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}
