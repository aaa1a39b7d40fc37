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
		if isUsers(o) && o.IsPartial() && o.ID() != object.KubernetesService {
			f := &object.Findings{Object: o}
			f.Warnf(field.NewPath("spec"), "this is only part of a %s, so it can change one that exists but not "+
				"create it; complete it, or %s", o.ID().Kind, waiver)
			warnings = append(warnings, f.Diagnostics...)
		}
	}
	return warnings
}
