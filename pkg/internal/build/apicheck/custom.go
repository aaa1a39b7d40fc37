package apicheck

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// servedVersion is one version of a custom kind. Most have no object in the output, so the other forms of its schema
// are made on demand.
type servedVersion struct {
	root *structural.Structural
	// hasStatus is true if the API server ignores the status in a manifest.
	hasStatus bool
	// forApply knows the fields that server-side apply takes, and openAPI their values.
	forApply func() *structural.Structural
	openAPI  func() *spec.Schema
}

func newServedVersion(root *structural.Structural, hasStatus bool) *servedVersion {
	return &servedVersion{
		root:      root,
		hasStatus: hasStatus,
		forApply:  sync.OnceValue(func() *structural.Structural { return withOpenObjects(root) }),
		openAPI: sync.OnceValue(func() *spec.Schema {
			converted := root.ToKubeOpenAPI()
			normalize(converted)
			return converted
		}),
	}
}

// checkResource checks a custom resource against its definition. Its values are left alone if it isMutated, since
// a webhook then sees them first.
func (d definition) checkResource(f *object.Findings, isMutated bool) {
	first := len(f.Diagnostics)
	name := f.GroupVersionKind().Version
	if v, isServed := d.served[name]; isServed {
		v.check(f, isMutated)
	} else {
		f.Errorf(field.NewPath("apiVersion"), "the definition at %s does not serve %s; it serves [%s]",
			d.source.Origin, name, strings.Join(slices.Sorted(maps.Keys(d.served)), ", "))
	}
	if d.source.IsOnce() && !f.IsOnce() { // the cluster may have a later definition than the output
		for i := range f.Diagnostics[first:] {
			f.Diagnostics[first+i].Warning = true
		}
	}
}

func (v *servedVersion) check(f *object.Findings, isMutated bool) {
	content := f.Unstructured().Object
	track := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	for _, path := range pruning.PruneWithOptions(content, v.forApply(), true, track) {
		f.Errorf(field.NewPath(path), "unknown field; the kind's CustomResourceDefinition does not have it")
	}
	pruning.Prune(content, v.root, true)
	fillDefaults(content, v.root)
	f.Add(listtype.ValidateListSetsAndMaps(nil, v.root, content)...)
	for _, err := range validate.NewSchemaValidator(v.openAPI(), nil, "", strfmt.Default).Validate(content).Errors {
		// An error without a field sums up others, such as those of the choices in a oneOf.
		path := "kind"
		message := err.Error()
		isTypeError := false
		if invalid, hasField := errors.AsType[*openapierrors.Validation](err); hasField {
			path = strings.TrimPrefix(invalid.Name, ".")
			message = explain(invalid)
			isTypeError = invalid.Code() == openapierrors.InvalidTypeCode && invalid.Value != nil
		}
		isIgnored := v.hasStatus && (path == "status" || strings.HasPrefix(path, "status."))
		if !isIgnored && (isTypeError || !isMutated) {
			f.Errorf(field.NewPath(path), "%s", message)
		}
	}
}

// explain returns the validator's words without the field's name, and with the value if they lack it.
func explain(invalid *openapierrors.Validation) string {
	_, message, _ := strings.Cut(invalid.Error(), " in body ")
	switch invalid.Code() {
	case openapierrors.RequiredFailCode:
		return "the kind's CustomResourceDefinition requires this field"
	case openapierrors.EnumFailCode, openapierrors.PatternFailCode, openapierrors.MinFailCode,
		openapierrors.MaxFailCode:
		return field.Invalid(nil, invalid.Value, message).ErrorBody()
	}
	return cmp.Or(message, invalid.Error())
}

// withOpenObjects returns a copy in which an object without properties takes any field, as it does for server-side
// apply. Many definitions have such an object for the metadata of a template.
func withOpenObjects(root *structural.Structural) *structural.Structural {
	open := root.DeepCopy()
	visitor := structural.Visitor{Structural: func(s *structural.Structural) bool {
		hasValueSchema := s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil
		isBare := s.Type == "object" && len(s.Properties) == 0 && !hasValueSchema
		if isBare {
			s.XPreserveUnknownFields = true
			s.AdditionalProperties = nil
		}
		return isBare
	}}
	visitor.Visit(open)
	return open
}

// fillDefaults drops the nulls and fills in the defaults, as the API server does before it validates. Its own code
// for that would bring CEL along.
func fillDefaults(value any, s *structural.Structural) {
	if s == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for i := range value {
			if value[i] == nil && s.Items != nil && !s.Items.Nullable {
				value[i] = runtime.DeepCopyJSONValue(s.Items.Default.Object)
			}
			fillDefaults(value[i], s.Items)
		}
	case map[string]any:
		for key, property := range s.Properties {
			fillField(value, key, &property)
		}
		if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
			for key := range value {
				fillField(value, key, s.AdditionalProperties.Structural)
			}
		}
	}
}

func fillField(fields map[string]any, key string, s *structural.Structural) {
	value, isWritten := fields[key]
	isUnset := !isWritten || value == nil && !s.Nullable
	switch {
	case isUnset && s.Default.Object == nil:
		delete(fields, key)
	case isUnset:
		fields[key] = runtime.DeepCopyJSONValue(s.Default.Object)
	}
	fillDefaults(fields[key], s)
}

// normalize makes a schema mean to the validator what it means to the API server of every supported minor.
func normalize(s *spec.Schema) {
	if s == nil {
		return
	}
	mayBeText := len(s.Type) == 0 || s.Type.Contains("string")
	if !mayBeText || !strfmt.Default.ContainsName(s.Format) || strings.HasPrefix(s.Format, "k8s") {
		s.Format = ""
	}
	if isIntOrString, _ := s.Extensions.GetBool("x-kubernetes-int-or-string"); isIntOrString {
		s.Type = spec.StringOrArray{"integer", "string"}
	}
	for key, property := range s.Properties {
		normalize(&property)
		s.Properties[key] = property
	}
	for _, choices := range [][]spec.Schema{s.AllOf, s.AnyOf, s.OneOf} {
		for i := range choices {
			normalize(&choices[i])
		}
	}
	if s.Items != nil {
		normalize(s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		normalize(s.AdditionalProperties.Schema)
	}
	normalize(s.Not)
}

// mutatedGroups returns the API groups whose objects a webhook or a policy may change. "*" stands for all.
func mutatedGroups(objects []object.Object) map[string]bool {
	groups := map[string]bool{}
	for _, o := range objects {
		var rules []admissionv1.Rule
		switch {
		case isKind(o, "MutatingWebhookConfiguration"):
			webhooks, _ := object.Part[[]struct{ Rules []admissionv1.Rule }](o, "webhooks")
			for _, webhook := range webhooks {
				rules = append(rules, webhook.Rules...)
			}
		case isKind(o, "MutatingAdmissionPolicy"):
			rules, _ = object.Part[[]admissionv1.Rule](o, "spec", "matchConstraints", "resourceRules")
		}
		for _, rule := range rules {
			for _, group := range rule.APIGroups {
				groups[group] = true
			}
		}
	}
	return groups
}
