// Package apicheck finds what one cluster's API server would refuse of the user's objects, given its version, its
// flags and the other objects. What any API server refuses of a lone object is for object.Check.
//
// It calls Kubernetes' own validators where they can be linked at a small cost, and refuses nothing in doubt:
// `render validate --binaries` asks a real server about the rest.
package apicheck

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Server is a cluster's API server.
type Server struct {
	Minor       int
	ServiceCIDR []netip.Prefix
	// CommandLine is that of its container, after the overlays.
	CommandLine []string
}

// values returns each value of a flag. It returns false if one is only known on the node.
func (s Server) values(flag string) ([]string, bool) {
	var values []string
	for i, word := range s.CommandLine {
		value, hasValue := strings.CutPrefix(word, "--"+flag+"=")
		switch {
		case hasValue:
			values = append(values, value)
		case word == "--"+flag && i+1 < len(s.CommandLine):
			values = append(values, s.CommandLine[i+1])
		case strings.Contains(word, " --"+flag): // in a wrapper's script
			return nil, false
		}
	}
	return values, !strings.Contains(strings.Join(values, ""), "$")
}

// Check returns the errors and warnings about those of the objects that the user has written or changed.
func Check(objects []object.Object, server Server) diag.Diagnostics {
	definitions, diagnostics := readDefinitions(objects)
	apis := server.apis()
	mutated := mutatedGroups(objects)
	found, _ := parallel.Map(objects, func(o object.Object) (diag.Diagnostics, error) {
		if !isUsers(o) {
			return nil, nil
		}
		f := &object.Findings{Object: o}
		apis.check(f)
		checkKeyedLists(f)
		if d, isDefined := definitions[o.GroupVersionKind().GroupKind()]; isDefined {
			d.checkResource(f, mutated[o.ID().Group] || mutated["*"])
		}
		return f.Diagnostics, nil
	})
	return slices.Concat(diagnostics, slices.Concat(found...), checkServices(objects, server))
}

func isUsers(o object.Object) bool { return o.Origin.File != "" }

// isKind tells one of Kubernetes' own kinds from a custom one of the same name.
func isKind(o object.Object, kinds ...string) bool {
	gvk := o.GroupVersionKind()
	_, isOwn := object.MinorsWith(gvk)
	return isOwn && slices.Contains(kinds, gvk.Kind)
}
