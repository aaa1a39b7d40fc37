package manifests

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/apicheck"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// checkForServer returns what this cluster's API server would refuse of the objects, and notes the warnings.
func (s *Set) checkForServer(c *cluster.Cluster, objects []object.Object) diag.Diagnostics {
	pod, isBuilt := s.Pods[staticpod.APIServer]
	if !isBuilt {
		return nil
	}
	server := apicheck.Server{
		Minor:       c.Config.Kubernetes.Minor,
		ServiceCIDR: c.ServiceCIDR,
		CommandLine: staticpod.CommandLine(staticpod.Main(staticpod.APIServer, &pod.Spec)),
	}
	var errs diag.Diagnostics
	for _, found := range apicheck.Check(objects, server) {
		if found.Warning {
			s.warnings = append(s.warnings, found)
		} else {
			errs = append(errs, found)
		}
	}
	if !s.lacksAddons && !slices.Contains(c.Config.Allow, config.ExternalDependencies) {
		waiver := fmt.Sprintf("if something else does, `allow: [%s]`", config.ExternalDependencies)
		s.warnings = append(s.warnings, apicheck.MissingDependencies(objects, madeElsewhere(c), waiver)...)
		s.warnings = append(s.warnings, apicheck.PartialObjects(objects, waiver)...)
		s.warnings = append(s.warnings, apicheck.LateDependencies(s.Objects, s.Addons, builtinNamespaces)...)
	}
	return errs
}

func madeElsewhere(c *cluster.Cluster) apicheck.Elsewhere {
	elsewhere := apicheck.Elsewhere{Namespaces: slices.Clone(builtinNamespaces)}
	for _, a := range c.Config.Addons { // addNamespaces has seen to these
		elsewhere.Namespaces = append(elsewhere.Namespaces, a.Namespace)
	}
	if slices.ContainsFunc(c.Machines, func(m cluster.Machine) bool { return len(m.Deployments) > 0 }) {
		// The pools need Cluster API and the cloud's provider, however those are installed.
		elsewhere.Namespaces = append(elsewhere.Namespaces, record.PoolNamespace)
		elsewhere.Groups = []string{"cluster.x-k8s.io"}
	}
	return elsewhere
}
