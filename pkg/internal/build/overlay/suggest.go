package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

const maxOffered = 4

func describe(s types.Selector) string {
	var parts []string
	for _, field := range [][2]string{
		{"group", s.Group}, {"version", s.Version}, {"kind", s.Kind}, {"namespace", s.Namespace}, {"name", s.Name},
		{"labelSelector", s.LabelSelector}, {"annotationSelector", s.AnnotationSelector},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+": "+field[1])
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// suggestObject returns the end of a message that offers what a selector was likely
// meant for. With exact, an empty group or version is not a wildcard.
func suggestObject(s types.Selector, present []object.Object, exact bool) string {
	kinds := make([]string, len(present))
	for i, o := range present {
		kinds[i] = o.ID().Kind
	}
	kind, _ := diag.Nearest(s.Kind, kinds)
	ofKind := filter(present, func(o object.Object) bool { return o.ID().Kind == kind })
	named := func(o object.Object) bool { return o.ID().Name == s.Name }
	nearest := firstNonEmpty(
		filter(ofKind, named),
		filter(present, named),
		nearestByName(s.Name, ofKind),
		nearestByName(s.Name, present),
		ofKind,
	)
	differs := func(wanted, actual string) bool { return (exact || wanted != "") && wanted != actual }
	return offer(nearest, func(o object.Object) bool {
		gvk := o.GroupVersionKind()
		return differs(s.Group, gvk.Group) || differs(s.Version, gvk.Version)
	})
}

func nearestByName(name string, objects []object.Object) []object.Object {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.ID().Name
	}
	nearest, _ := diag.Nearest(name, names)
	return filter(objects, func(o object.Object) bool { return o.ID().Name == nearest })
}

// offer lists objects, with the apiVersion of those for which it is the difference.
func offer(objects []object.Object, showVersion func(object.Object) bool) string {
	var names []string
	for _, o := range objects {
		name := o.ID().String()
		if showVersion != nil && showVersion(o) {
			name += fmt.Sprintf(" (apiVersion %s)", o.GroupVersionKind().GroupVersion())
		}
		names = append(names, name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names[:min(len(names), maxOffered)], " or ") + "?"
}

func suggestImage(name string, present []object.Object) string {
	var names []string
	var unqualified string
	for _, o := range present {
		for _, image := range o.Images() {
			names = append(names, imageName(image))
			if strings.HasSuffix(imageName(image), "/"+name) { // the usual mistake is to leave out the registry
				unqualified = imageName(image)
			}
		}
	}
	return diag.Suggest(cmp.Or(unqualified, name), names)
}

func filter(objects []object.Object, keep func(object.Object) bool) []object.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object.Object) bool { return !keep(o) })
}

func firstNonEmpty(lists ...[]object.Object) []object.Object {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
