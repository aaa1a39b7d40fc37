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

// warn records a warning about one of the user's objects.
func (s *Set) warn(o object.Object, format string, args ...any) { s.warnAt(o, "", format, args...) }

// warnAt is warn at the line of a field.
func (s *Set) warnAt(o object.Object, field, format string, args ...any) {
	message := o.ID().String() + ": " + fmt.Sprintf(format, args...)
	s.warnings = append(s.warnings, diag.Diagnostic{Position: o.Locate(field), Warning: true, Message: message})
}

// maxWarningsInFile keeps a dump of a whole cluster from hiding the warnings about other files.
const maxWarningsInFile = 20

// Warnings returns those about the user's objects.
func (s *Set) Warnings() diag.Diagnostics {
	all := s.warnings.Sorted()
	total := map[string]int{}
	for _, w := range all {
		total[w.File]++
	}
	var shown diag.Diagnostics
	count := map[string]int{}
	for _, w := range all {
		count[w.File]++
		if count[w.File] == maxWarningsInFile+1 {
			w.Message = fmt.Sprintf("this file has %d warnings, and those from here on are not shown", total[w.File])
		}
		if count[w.File] <= maxWarningsInFile+1 {
			shown = append(shown, w)
		}
	}
	return shown
}
