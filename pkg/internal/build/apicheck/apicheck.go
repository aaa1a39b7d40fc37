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
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Server is a cluster's API server.
type Server struct {
	Minor       int
	ServiceCIDR []netip.Prefix
	// CommandLine is that of its container, after the overlays.
	CommandLine []string
}

// flagValues returns each value of a flag, and false if one is only known on the node.
func (s Server) flagValues(name string) (values []string, areKnown bool) {
	isScriptWithFlag := func(word string) bool { return strings.Contains(word, " --"+name) }
	flags := cmdline.Parse(s.CommandLine).All(name)
	if slices.ContainsFunc(s.CommandLine, isScriptWithFlag) || slices.ContainsFunc(flags, cmdline.Flag.HasVariable) {
		return nil, false
	}
	for _, flag := range flags {
		values = append(values, flag.Value())
	}
	return values, true
}

// Check returns the errors and warnings about those of the objects that the user has written or changed.
func Check(objects []object.Object, server Server) diag.Diagnostics {
	definitions, diagnostics := readDefinitions(objects)
	served := server.servedAPIs()
	mutated := mutatedGroups(objects)
	found, _ := parallel.Map(objects, func(o object.Object) (diag.Diagnostics, error) {
		if !o.IsUsers() {
			return nil, nil
		}
		f := &object.Findings{Object: o}
		served.check(f)
		checkKeyedLists(f)
		if d, isDefined := definitions[o.GroupVersionKind().GroupKind()]; isDefined {
			d.checkResource(f, mutated[o.ID().Group] || mutated["*"])
		}
		return f.Diagnostics, nil
	})
	return slices.Concat(diagnostics, slices.Concat(found...), checkServices(objects, server))
}

// isKind tells one of Kubernetes' own kinds from a custom one of the same name.
func isKind(o object.Object, kinds ...string) bool {
	gvk := o.GroupVersionKind()
	_, isBuiltIn := object.MinorsWith(gvk)
	return isBuiltIn && slices.Contains(kinds, gvk.Kind)
}
