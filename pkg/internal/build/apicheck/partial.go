package apicheck

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// PartialObjects warns of each that the API server takes only if something else has created it.
func PartialObjects(objects []object.Object, waiver string) diag.Diagnostics {
	var warnings diag.Diagnostics
	for _, o := range objects {
		if o.IsUsers() && o.IsPartial() && o.ID() != object.KubernetesService {
			f := &object.Findings{Object: o}
			f.Warnf(field.NewPath("spec"), "with no %s, this can change a %s that exists but not create one; "+
				"complete it, or %s", lacking(o.ID()), o.ID().Kind, waiver)
			warnings = append(warnings, f.Diagnostics...)
		}
	}
	return warnings
}

func lacking(id object.ID) string {
	switch {
	case id.Kind == "Service":
		return "ports"
	case id.Group == "apps":
		return "selector"
	case id.Kind == "CustomResourceDefinition":
		return "spec"
	}
	return "containers"
}
