package manifests

import (
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// addon is an item of the config's addons, with its objects.
type addon struct {
	config.Addon
	at      diag.Report
	objects []object.Object
}

// builtinNamespaces are made by the API server.
var builtinNamespaces = []string{"default", "kube-node-lease", "kube-public", systemNamespace}

func (s *Set) buildAddons(c *cluster.Cluster, in Inputs) error {
	bySource, diagnostics, err := load(in.Addons)
	if err != nil {
		return err
	}
	var addons []addon
	for i, source := range in.Addons {
		objects := bySource[i]
		s.dropExportedFields(objects)
		at := c.Config.Source.At("addons").Index(source.Index)
		addons = append(addons, addon{Addon: c.Config.Addons[source.Index], at: at, objects: objects})
	}
	// One add-on may have the definition of another's kinds.
	scopes := object.ScopesOf(s.objectsWith(addons))
	for _, a := range addons {
		s.setNamespace(a, scopes)
	}
	s.lacksAddons = len(diagnostics) > 0
	if !s.lacksAddons {
		s.addNamespaces(addons)
	}
	for _, a := range addons {
		diagnostics = append(diagnostics, a.markManaged()...)
		s.Addons = append(s.Addons, a.objects...)
	}
	s.mirror(s.Addons, c.Config.Images.Mirror)
	return diagnostics.Err()
}

// objectsWith returns the objects of manifests/ and of these add-ons.
func (s *Set) objectsWith(addons []addon) []object.Object {
	all := slices.Clone(s.Objects)
	for _, a := range addons {
		all = append(all, a.objects...)
	}
	return all
}

// setNamespace gives the add-on's namespace to its objects that name none.
func (s *Set) setNamespace(a addon, scopes object.Scopes) {
	if a.Namespace == "" {
		return
	}
	var placedAccounts []string
	for i, o := range a.objects {
		if id := o.ID(); id.Group == "" && id.Kind == "ServiceAccount" && id.Namespace == "" {
			placedAccounts = append(placedAccounts, id.Name)
		}
		a.objects[i] = o.WithDefaultNamespace(a.Namespace, scopes)
	}
	// A project that publishes its objects without a namespace still has to name one in a ClusterRoleBinding.
	for _, o := range a.objects {
		for _, account := range o.BoundAccounts() {
			isElsewhere := account.Namespace != a.Namespace && slices.Contains(placedAccounts, account.Name)
			if isElsewhere && indexOf(a.objects, account) < 0 {
				s.warn(o, "it binds %s, but that account goes to the namespace %s and so lacks these rights; "+
					"set %s to %s, or change the subject with a kustomization",
					account, a.Namespace, a.at.At("namespace").Path(), account.Namespace)
			}
		}
	}
}

// addNamespaces gives each add-on that asks for it the Namespace that the output lacks.
func (s *Set) addNamespaces(addons []addon) {
	exists := func(name string) bool {
		isName := func(o object.Object) bool {
			id := o.ID()
			return id.Group == "" && id.Kind == "Namespace" && id.Name == name
		}
		return slices.Contains(builtinNamespaces, name) || slices.ContainsFunc(s.objectsWith(addons), isName)
	}
	// A Namespace that several ask for is created once if any of them is, since pruning it would prune that one.
	for _, once := range []bool{true, false} {
		for i, a := range addons {
			hasTurn := a.CreateNamespace && once == (a.Manage == config.ManageOnce)
			if hasTurn && !exists(a.Namespace) {
				namespace := object.NewNamespace(a.Namespace)
				namespace.Origin = a.at.At("namespace").Position()
				addons[i].objects = append(addons[i].objects, namespace)
			}
		}
	}
	for _, a := range addons {
		isDecided := a.Namespace == "" || a.at.At("createNamespace").Written()
		if !isDecided && !exists(a.Namespace) {
			a.at.At("namespace").Warnf("nothing in the output creates this namespace; " +
				"add `createNamespace: true`, or `createNamespace: false` if something else does")
		}
	}
}

// markManaged notes on each object how it is managed.
func (a addon) markManaged() diag.Diagnostics {
	var diagnostics diag.Diagnostics
	for i, o := range a.objects {
		switch {
		case a.Manage == config.ManageOnce:
			a.objects[i] = o.MarkedOnce()
		case o.Annotation(object.ManageAnnotation) != "":
			at := o.Locate("metadata.annotations[" + object.ManageAnnotation + "]")
			found := at.Errorf("%s: the renderer writes the annotation %s; remove it, and set %s",
				o.ID(), object.ManageAnnotation, a.at.At("manage").Path())
			diagnostics = append(diagnostics, found...)
		}
	}
	return diagnostics
}
