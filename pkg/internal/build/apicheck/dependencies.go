package apicheck

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Elsewhere is what a cluster is known to get from outside the objects.
type Elsewhere struct {
	Namespaces []string
	// Groups are API groups, each with those below it.
	Groups []string
}

// dependency is an object that another names, and cannot work without.
type dependency struct {
	id object.ID
	at *field.Path
	// effect is what happens while it is missing.
	effect string
}

// providers knows what the objects make, and what the programs among them have the right to make.
type providers struct {
	elsewhere Elsewhere
	scopes    object.Scopes
	objects   map[object.ID]bool
	kinds     map[schema.GroupKind]bool
	// aggregated has the API groups that an APIService hands to another server.
	aggregated map[string]bool
	// operators has the cluster-wide rights of each service account that a workload of the user's runs as.
	operators map[object.ID][]rbacv1.PolicyRule
}

// MissingDependencies warns of each kind, namespace or other object that the user's objects need and that nothing
// is seen to make, at the first that needs it. Each message ends with the waiver, which says how to silence it.
func MissingDependencies(objects []object.Object, elsewhere Elsewhere, waiver string) diag.Diagnostics {
	p := newProviders(objects, elsewhere)
	var diagnostics diag.Diagnostics
	reported := map[string]bool{}
	for _, o := range objects {
		if !o.IsUsers() {
			continue
		}
		f := &object.Findings{Object: o}
		warn := func(at *field.Path, missing, effect string) {
			if !reported[missing] {
				f.Warnf(at, "nothing in the output creates %s, so %s; add it, or %s", missing, effect, waiver)
			}
			reported[missing] = true
		}
		if gvk := o.GroupVersionKind(); !p.hasKind(gvk) {
			warn(field.NewPath("kind"), fmt.Sprintf("the CustomResourceDefinition of %s in %s", gvk.Kind, gvk.Group),
				"an apply waits for it and fails")
		}
		for _, d := range p.dependenciesOf(o) {
			if !p.has(d.id) {
				warn(d.at, "the "+d.id.String(), d.effect)
			}
		}
		diagnostics = append(diagnostics, f.Diagnostics...)
	}
	return diagnostics
}

func newProviders(objects []object.Object, elsewhere Elsewhere) providers {
	p := providers{
		elsewhere:  elsewhere,
		scopes:     object.ScopesOf(objects),
		objects:    map[object.ID]bool{object.KubernetesService: true},
		kinds:      map[schema.GroupKind]bool{},
		aggregated: map[string]bool{},
		operators:  operatorRights(objects),
	}
	for _, name := range elsewhere.Namespaces {
		p.objects[object.ID{Kind: "Namespace", Name: name}] = true
	}
	for _, name := range []string{"system-cluster-critical", "system-node-critical"} {
		p.objects[object.ID{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: name}] = true
	}
	for _, o := range objects {
		p.objects[p.scopes.Resolve(o.ID())] = true
		if kind, defines := o.DefinedKind(); defines {
			p.kinds[kind] = true
		}
		if isKind(o, "APIService") {
			p.aggregated[object.TextAt(o.Value("spec"), "group")] = true
		}
	}
	return p
}

func (p providers) hasKind(gvk schema.GroupVersionKind) bool {
	isInGroup := func(known schema.GroupVersionKind) bool { return known.Group == gvk.Group }
	isAbove := func(group string) bool { return strings.HasSuffix("."+gvk.Group, "."+group) }
	switch {
	case p.kinds[gvk.GroupKind()], p.aggregated[gvk.Group], slices.ContainsFunc(p.elsewhere.Groups, isAbove):
		return true
	case !strings.Contains(gvk.Group, "."), slices.ContainsFunc(object.KnownKinds(), isInGroup):
		return true // or else it is an error of its own
	}
	// An operator that installs its own definitions, as Cilium's does, also has rights to their kinds.
	hasGroup := func(rule rbacv1.PolicyRule) bool { return covers(rule.APIGroups, gvk.Group) }
	for _, rules := range p.operators {
		mayDefine := mayCreate(rules, "apiextensions.k8s.io", "CustomResourceDefinition")
		if mayDefine && slices.ContainsFunc(rules, hasGroup) {
			return true
		}
	}
	return false
}

func (p providers) has(id object.ID) bool {
	if p.objects[id] || id.Kind == "ServiceAccount" && id.Name == "default" {
		return true
	}
	for _, rules := range p.operators {
		if mayCreate(rules, id.Group, id.Kind) {
			return true
		}
	}
	return false
}

func (p providers) dependenciesOf(o object.Object) []dependency {
	var all []dependency
	need := func(id object.ID, at *field.Path, effect string) {
		if id.Name != "" {
			all = append(all, dependency{id, at, effect})
		}
	}
	namespace := p.scopes.Resolve(o.ID()).Namespace
	need(object.ID{Kind: "Namespace", Name: namespace}, field.NewPath("metadata", "namespace"),
		"an apply waits for it and fails")
	if pod, at := o.PodSpec(); at != nil {
		const effect = "the API refuses the pods"
		need(accountOf(o, pod), at.Child("serviceAccountName"), effect)
		need(object.ID{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: pod.PriorityClassName},
			at.Child("priorityClassName"), effect)
		need(object.ID{Group: "node.k8s.io", Kind: "RuntimeClass", Name: ptr.Deref(pod.RuntimeClassName, "")},
			at.Child("runtimeClassName"), effect)
	}
	if isKind(o, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration") {
		webhooks, _ := object.Part[[]admissionv1.ValidatingWebhook](o, "webhooks")
		for i, webhook := range webhooks {
			service := webhook.ClientConfig.Service
			if service != nil && ptr.Deref(webhook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail {
				need(object.ID{Kind: "Service", Namespace: service.Namespace, Name: service.Name},
					field.NewPath("webhooks").Index(i).Child("clientConfig", "service"),
					"the API refuses all that the webhook is to see")
			}
		}
	}
	return all
}

// LateDependencies warns of each kind or namespace that the user's objects need, and that only an add-on makes.
// The add-ons are applied once these objects are in, so a new cluster would never get either.
func LateDependencies(objects, addons []object.Object, builtinNamespaces []string) diag.Diagnostics {
	const message = "only an add-on creates %s, and a new cluster gets the add-ons after this object; " +
		"move this object to the add-ons, or that one here"
	late := newProviders(addons, Elsewhere{})
	var diagnostics diag.Diagnostics
	for _, o := range objects {
		if !o.IsUsers() {
			continue
		}
		f := &object.Findings{Object: o}
		if late.kinds[o.GroupVersionKind().GroupKind()] {
			f.Warnf(field.NewPath("kind"), message, "the CustomResourceDefinition of this kind")
		}
		namespace := object.ID{Kind: "Namespace", Name: late.scopes.Resolve(o.ID()).Namespace}
		if late.objects[namespace] && !slices.Contains(builtinNamespaces, namespace.Name) {
			f.Warnf(field.NewPath("metadata", "namespace"), message, "the "+namespace.String())
		}
		diagnostics = append(diagnostics, f.Diagnostics...)
	}
	return diagnostics
}
