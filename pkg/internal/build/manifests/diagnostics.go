package manifests

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Errorf returns an error about an object, at the line that wrote one of its fields: in an add-on's file, or in the
// patch that set it. The field is spelt as the API server spells it, and may be empty. The object may have been read
// back from the output. If the user has neither written nor changed it, the error is at the top of the config.
func (s *Set) Errorf(o object.Object, field, format string, args ...any) diag.Diagnostic {
	var at diag.Position
	all := slices.Concat(s.Objects, s.Addons)
	if i := indexOf(all, o.ID()); i >= 0 {
		at = all[i].Locate(field)
	}
	return diag.Diagnostic{
		Position: cmp.Or(at, s.config),
		Message:  o.ID().String() + ": " + fmt.Sprintf(format, args...),
	}
}
