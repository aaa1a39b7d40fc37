package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Apply applies an object on the server's side, with strict validation. If the server
// refuses it for what it is, so that retrying cannot help, the error is a diag.Diagnostics.
func (c *Client) Apply(ctx context.Context, o object.Object) error {
	_, err := c.apply(ctx, o, false)
	return err
}

// appliedMark tells an object of ours from one that someone has since made under the same name.
// The field managers cannot: they list none for an object that has only a name.
const appliedMark = "renderer/applied"

func (c *Client) apply(ctx context.Context, o object.Object, dryRun bool) ([]byte, error) {
	target, err := c.PathOf(ctx, o)
	if err != nil {
		return nil, err
	}
	request := c.rest.Patch(types.ApplyYAMLPatchType).AbsPath(target).
		Param("fieldManager", "render").Param("force", "true").Param("fieldValidation", metav1.FieldValidationStrict)
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	content := o.Unstructured()
	if err := unstructured.SetNestedField(content.Object, "true", "metadata", "annotations", appliedMark); err != nil {
		content.SetAnnotations(map[string]string{appliedMark: "true"}) // they were null
	}
	body, err := yamldoc.Marshal(content)
	if err == nil {
		body, err = send(ctx, request.Body(body))
	}
	// A field that the schema lacks comes back as an internal error.
	refused := err != nil && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || strings.Contains(err.Error(), "failed to create typed patch object"))
	if reason := apierrors.ReasonForError(err); o.IsSecret() && (refused || reason != "" && reason != metav1.StatusReasonNotFound) {
		err = fmt.Errorf("%s (the rest may quote a value, and is not shown)", cmp.Or(reason, metav1.StatusReasonInvalid))
	}
	if refused {
		return nil, o.Origin.Errorf("the API server refuses %s: %v", o.ID(), err)
	}
	return body, err
}

// Resource returns how the API serves a kind, and the start of its paths. Its name is empty if the API does not.
func (c *Client) Resource(ctx context.Context, kind schema.GroupVersionKind) (metav1.APIResource, string, error) {
	prefix := path.Join("/apis", kind.Group, kind.Version)
	if kind.Group == "" {
		prefix = path.Join("/api", kind.Version)
	}
	isKind := func(r metav1.APIResource) bool { return r.Kind == kind.Kind && !strings.Contains(r.Name, "/") }
	if !slices.ContainsFunc(c.kinds[prefix], isKind) {
		list, err := Get[metav1.APIResourceList](ctx, c, prefix)
		if err != nil && !apierrors.IsNotFound(err) {
			return metav1.APIResource{}, "", err
		}
		c.kinds[prefix] = list.APIResources
	}
	if i := slices.IndexFunc(c.kinds[prefix], isKind); i >= 0 {
		return c.kinds[prefix][i], prefix, nil
	}
	return metav1.APIResource{}, prefix, nil
}

// PathOf returns where the API keeps an object.
func (c *Client) PathOf(ctx context.Context, o object.Object) (string, error) {
	return c.pathOf(ctx, o.GroupVersionKind(), o.ID())
}

var errUnserved = errors.New("is its CustomResourceDefinition installed?")

func (c *Client) pathOf(ctx context.Context, kind schema.GroupVersionKind, id object.ID) (string, error) {
	switch resource, prefix, err := c.Resource(ctx, kind); {
	case err != nil:
		return "", err
	case resource.Name == "":
		return "", fmt.Errorf("the API does not serve %s in %s; %w", kind.Kind, kind.GroupVersion(), errUnserved)
	case !resource.Namespaced:
		return path.Join(prefix, resource.Name, id.Name), nil
	case id.Namespace == "":
		return "", diag.Errorf("%s needs a namespace", id)
	default:
		return path.Join(prefix, "namespaces", id.Namespace, resource.Name, id.Name), nil
	}
}

// ranks put what others need first, and last what could keep others out before its own server runs.
var ranks = map[string]int{
	"Namespace": -3, "CustomResourceDefinition": -2,
	"PriorityClass": -1, "ServiceAccount": -1, "Secret": -1, "ConfigMap": -1, "Service": -1,
	"ClusterRole": -1, "ClusterRoleBinding": -1, "Role": -1, "RoleBinding": -1,
	"APIService": 1, "MutatingWebhookConfiguration": 1, "ValidatingWebhookConfiguration": 1,
}

// Rank is lower for a kind that is applied sooner, and below zero for those that others need.
func Rank(kind string) int { return ranks[kind] }

// InApplyOrder returns the objects in the order to apply them.
func InApplyOrder(objects []object.Object) []object.Object {
	return slices.SortedStableFunc(slices.Values(objects), func(a, b object.Object) int { return ranks[a.ID().Kind] - ranks[b.ID().Kind] })
}
