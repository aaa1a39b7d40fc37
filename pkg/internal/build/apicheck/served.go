package apicheck

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// servedAPIs knows which of Kubernetes' own kinds a server serves.
type servedAPIs struct {
	minor         int
	runtimeConfig cliflag.ConfigurationMap
	// isKnown is false if the flags are filled in on the node, or have the server emulate another minor.
	isKnown bool
}

func (s Server) servedAPIs() servedAPIs {
	settings, areLiteral := s.flagValues("runtime-config")
	emulated, isLiteral := s.flagValues("emulated-version")
	a := servedAPIs{minor: s.Minor, runtimeConfig: cliflag.ConfigurationMap{}}
	a.isKnown = areLiteral && isLiteral && len(emulated) == 0
	for _, setting := range settings {
		_ = a.runtimeConfig.Set(setting) // it takes any text
	}
	return a
}

// isOn applies --runtime-config, in which the more specific key wins.
func (a servedAPIs) isOn(gvk schema.GroupVersionKind) bool {
	if gvk.Group == "" { // it has keys of its own, and no cluster runs without it
		return true
	}
	level := "api/ga"
	switch {
	case strings.Contains(gvk.Version, "alpha"):
		level = "api/alpha"
	case strings.Contains(gvk.Version, "beta"):
		level = "api/beta"
	}
	resource, _ := meta.UnsafeGuessKindToResource(gvk)
	version := gvk.GroupVersion().String()
	for _, key := range []string{version + "/" + resource.Resource, version, level, "api/all"} {
		if value, isSet := a.runtimeConfig[key]; isSet {
			on, err := strconv.ParseBool(value)
			return on || err != nil // a bare key turns it on
		}
	}
	return object.IsStable(gvk.Version)
}

func (a servedAPIs) check(f *object.Findings) {
	gvk := f.GroupVersionKind()
	minors, isBuiltIn := object.MinorsWith(gvk)
	if !isBuiltIn || !a.isKnown || minors.Has(a.minor) && a.isOn(gvk) {
		return
	}
	var remedies []string
	if other, exists := a.otherVersion(gvk); exists {
		remedies = append(remedies, "use apiVersion "+other.String())
	}
	problem := "has no"
	switch {
	case minors.Has(a.minor):
		problem = "is not set to serve"
		remedies = append(remedies, "add "+gvk.GroupVersion().String()+"=true to --runtime-config in "+
			"controlPlane.apiServer.extraArgs, and turn on any feature gate that the kind needs")
	case a.minor < minors.First:
		remedies = append(remedies, "upgrade to 1."+strconv.Itoa(minors.First)+" first")
	case len(remedies) == 0:
		remedies = append(remedies, "remove the object")
	}
	f.Errorf(field.NewPath("apiVersion"), "Kubernetes 1.%d %s %s in %s; %s",
		a.minor, problem, gvk.Kind, gvk.GroupVersion(), strings.Join(remedies, ", or "))
}

// otherVersion returns a version in which the server has the kind: one that is on, if there is any.
func (a servedAPIs) otherVersion(gvk schema.GroupVersionKind) (schema.GroupVersion, bool) {
	var off schema.GroupVersion
	for _, known := range object.KnownKinds() {
		minors, _ := object.MinorsWith(known)
		switch {
		case known.GroupKind() != gvk.GroupKind() || !minors.Has(a.minor):
		case a.isOn(known):
			return known.GroupVersion(), true
		default:
			off = known.GroupVersion()
		}
	}
	written, _ := object.MinorsWith(gvk)
	return off, !off.Empty() && !written.Has(a.minor)
}
