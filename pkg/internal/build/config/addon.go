package config

import (
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/dnsname"
)

// Addon is a set of the user's objects, and how they are taken to the cluster. A path alone stands for one.
type Addon struct {
	Path            string     `json:"path" need:"" doc:"A file of manifests, a directory of them, or a directory with a kustomization"`
	Namespace       string     `json:"namespace,omitzero" doc:"The namespace for objects that do not name one"`
	CreateNamespace bool       `json:"createNamespace,omitzero" doc:"Also create that namespace, unless the output already has a Namespace object for it. Default: false"`
	Manage          Management `json:"manage,omitzero" doc:"With always, each apply brings the objects back to what is written. With once, it creates those that are missing, and never changes or deletes one. Default: always"`
}

// Management is how far an apply looks after an add-on's objects.
type Management string

// The kinds of management.
const (
	ManageAlways Management = "always"
	// ManageOnce creates an object if it is absent, and never changes or prunes it.
	ManageOnce Management = "once"
)

func (Management) Choices() []string { return names(ManageAlways, ManageOnce) }

// addonKeys is an Addon without its methods, which would call themselves.
type addonKeys Addon

func (a *Addon) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	if node.Kind == yaml.ScalarNode {
		a.Path = node.Value
		return
	}
	d.Decode(r, node, reflect.ValueOf((*addonKeys)(a)).Elem())
}

// MarshalJSON writes only the path if that says it all, as release 0.1.0 did.
func (a Addon) MarshalJSON() ([]byte, error) {
	if a.Manage == ManageAlways {
		a.Manage = ""
	}
	if a == (Addon{Path: a.Path}) {
		return json.Marshal(a.Path)
	}
	return json.Marshal(addonKeys(a))
}

func checkAddons(r diag.Report, addons []Addon) {
	for i, a := range addons {
		a.check(r.Index(i))
	}
	// The same manifests may go to several namespaces.
	checkUnique(r, addons, func(a Addon) string {
		if a.Path == "" || a.Namespace == "" {
			return a.Path
		}
		return a.Path + " in the namespace " + a.Namespace
	})
}

func (a Addon) check(r diag.Report) {
	if a.Path == "" && !r.At("path").Rejected() {
		r.Errorf("the path is empty; name a file or a directory of manifests")
	}
	switch namespace := r.At("namespace"); {
	case a.Namespace != "":
		namespace.Add(dnsname.CheckLabel(a.Namespace))
	case a.CreateNamespace && !namespace.Rejected():
		r.At("createNamespace").Errorf("there is no namespace to create; set namespace beside it")
	}
}
