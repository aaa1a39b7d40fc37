package apicheck

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// definition is a CustomResourceDefinition in which nothing was found wrong.
type definition struct {
	source object.Object
	// served has each version that it serves, by name.
	served map[string]*servedVersion
}

// readDefinitions checks the user's CustomResourceDefinitions, and returns the sound ones by their kinds.
func readDefinitions(objects []object.Object) (map[schema.GroupKind]definition, diag.Diagnostics) {
	type result struct {
		definition
		found diag.Diagnostics
	}
	sources := slices.DeleteFunc(slices.Clone(objects), func(o object.Object) bool {
		return !o.IsUsers() || !isKind(o, "CustomResourceDefinition") || o.IsPartial()
	})
	results, _ := parallel.Map(sources, func(o object.Object) (result, error) {
		f := &object.Findings{Object: o}
		d := readDefinition(f)
		return result{d, f.Diagnostics}, nil
	})
	definitions := map[schema.GroupKind]definition{}
	var diagnostics diag.Diagnostics
	for _, r := range results {
		diagnostics = append(diagnostics, r.found...)
		if len(r.found) == 0 {
			kind, _ := r.source.DefinedKind()
			definitions[kind] = r.definition
		}
	}
	return definitions, diagnostics
}

func readDefinition(f *object.Findings) definition {
	d := definition{source: f.Object, served: map[string]*servedVersion{}}
	crd, ok := decodeDefinition(f)
	if !ok {
		return d
	}
	checkNames(f, crd)
	at := field.NewPath("spec", "versions")
	stored := 0
	for i, v := range crd.Spec.Versions {
		isNamesake := func(other apiextensionsv1.CustomResourceDefinitionVersion) bool { return other.Name == v.Name }
		if slices.ContainsFunc(crd.Spec.Versions[:i], isNamesake) {
			f.Errorf(at.Index(i).Child("name"), "an earlier version is named %q too; keep one", v.Name)
		}
		if v.Storage {
			stored++
		}
		root := readSchema(f, at.Index(i).Child("schema", "openAPIV3Schema"), v.Schema)
		if v.Served && root != nil {
			d.served[v.Name] = newServedVersion(root, v.Subresources != nil && v.Subresources.Status != nil)
		}
	}
	if stored != 1 {
		f.Errorf(at, "expected one version with `storage: true`, found %d", stored)
	}
	return d
}

func decodeDefinition(f *object.Findings) (*apiextensionsv1.CustomResourceDefinition, bool) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	text, _ := json.Marshal(f.Value()) // it holds only what JSON can
	unknown, err := kjson.UnmarshalStrict(text, crd, kjson.DisallowUnknownFields)
	if err == nil && len(unknown) == 0 {
		return crd, true
	}
	// This says more than the decoder, and is too slow for every one of an operator's large definitions.
	isReported := false
	object.Fit(f.Value(), reflect.TypeOf(crd), func(path object.Path, problem string) {
		isReported = true
		f.Errorf(field.NewPath(path.String()), "%s", problem)
	})
	if !isReported && err != nil {
		f.Errorf(field.NewPath("spec"), "%v", err)
	}
	return nil, false
}

// checkNames has the commonest mistakes, since the validator of whole definitions would bring CEL along.
func checkNames(f *object.Findings, crd *apiextensionsv1.CustomResourceDefinition) {
	at := field.NewPath("spec")
	spec := crd.Spec
	if name := spec.Names.Plural + "." + spec.Group; crd.Name != name {
		f.Errorf(field.NewPath("metadata", "name"), "expected %q, which is spec.names.plural and spec.group", name)
	}
	if !strings.Contains(spec.Group, ".") {
		f.Errorf(at.Child("group"), "expected a domain such as example.com, found %q", spec.Group)
	}
	if spec.Names.Kind == "" {
		f.Errorf(at.Child("names", "kind"), "a definition has to name its kind")
	}
	scopes := []apiextensionsv1.ResourceScope{apiextensionsv1.ClusterScoped, apiextensionsv1.NamespaceScoped}
	if !slices.Contains(scopes, spec.Scope) {
		f.Add(field.NotSupported(at.Child("scope"), spec.Scope, scopes))
	}
	if spec.PreserveUnknownFields {
		f.Errorf(at.Child("preserveUnknownFields"),
			"this cannot be true; put `x-kubernetes-preserve-unknown-fields: true` in each version's schema")
	}
	state, reason := apihelpers.GetAPIApprovalState(crd.Annotations)
	isUnapproved := state == apihelpers.APIApprovalMissing || state == apihelpers.APIApprovalInvalid
	if isUnapproved && apihelpers.IsProtectedCommunityGroup(spec.Group) {
		f.Errorf(at.Child("group"), "%q belongs to Kubernetes: %s", spec.Group, reason)
	}
}

// readSchema returns nil for a schema that the API server would refuse.
func readSchema(
	f *object.Findings, at *field.Path, written *apiextensionsv1.CustomResourceValidation,
) *structural.Structural {
	if written == nil || written.OpenAPIV3Schema == nil {
		f.Errorf(at, "each version needs a schema; "+
			"`{type: object, x-kubernetes-preserve-unknown-fields: true}` takes any fields")
		return nil
	}
	var internal apiextensions.JSONSchemaProps
	var root *structural.Structural
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		written.OpenAPIV3Schema, &internal, nil)
	if err == nil {
		root, err = structural.NewStructural(&internal)
	}
	if err != nil {
		f.Errorf(at, "%v", err)
		return nil
	}
	if errs := structural.ValidateStructural(at, root); len(errs) > 0 {
		f.Add(errs...)
		return nil
	}
	return root
}
