package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// ErrNotServed ends the message about a kind that the API does not serve.
var ErrNotServed = errors.New("is its CustomResourceDefinition installed?")

// Serves reports whether the API serves a kind in that version.
func (c *Client) Serves(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	_, err := c.resourceOf(ctx, kind)
	if errors.Is(err, ErrNotServed) {
		return false, nil
	}
	return err == nil, err
}

// PathOf returns where the API keeps an object.
func (c *Client) PathOf(ctx context.Context, o object.Object) (string, error) {
	return c.pathOf(ctx, o.GroupVersionKind(), o.ID())
}

func (c *Client) pathOf(ctx context.Context, kind schema.GroupVersionKind, id object.ID) (string, error) {
	resource, err := c.resourceOf(ctx, kind)
	switch {
	case err != nil:
		return "", err
	case !resource.Namespaced:
		return path.Join(versionPath(kind), resource.Name, id.Name), nil
	case id.Namespace == "":
		return "", diag.Errorf("%s needs a namespace", id)
	}
	return path.Join(versionPath(kind), "namespaces", id.Namespace, resource.Name, id.Name), nil
}

// Find returns an object as the server has it, or nil. If the version is not served, it takes one that is.
func (c *Client) Find(
	ctx context.Context, kind schema.GroupVersionKind, id object.ID,
) (*unstructured.Unstructured, error) {
	kind, resource, err := c.inServedVersion(ctx, kind)
	if err != nil || resource.Namespaced && id.Namespace == "" {
		return nil, unlessAbsent(err)
	}
	target, err := c.pathOf(ctx, kind, id)
	if err != nil {
		return nil, err
	}
	live, err := Get[*unstructured.Unstructured](ctx, c, target)
	return live, unlessAbsent(err)
}

// FindAll is Find for all the objects of a kind in a namespace.
func (c *Client) FindAll(
	ctx context.Context, kind schema.GroupVersionKind, namespace string,
) ([]*unstructured.Unstructured, error) {
	kind, resource, err := c.inServedVersion(ctx, kind)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	collection := path.Join(versionPath(kind), "namespaces", namespace, resource.Name)
	return List[*unstructured.Unstructured](ctx, c, collection)
}

// unlessAbsent returns nil for an error which says that an object, or its whole kind, is not there.
func unlessAbsent(err error) error {
	if errors.Is(err, ErrNotServed) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// inServedVersion prefers the kind's own version. The group's preferred one need not have the kind, so it tries all.
func (c *Client) inServedVersion(
	ctx context.Context, kind schema.GroupVersionKind,
) (schema.GroupVersionKind, metav1.APIResource, error) {
	resource, err := c.resourceOf(ctx, kind)
	if !errors.Is(err, ErrNotServed) || kind.Group == "" {
		return kind, resource, err
	}
	group, err := Get[metav1.APIGroup](ctx, c, "/apis/"+kind.Group)
	if err != nil {
		return kind, resource, err
	}
	for _, version := range group.Versions {
		other := kind.GroupKind().WithVersion(version.Version)
		resource, err := c.resourceOf(ctx, other)
		if !errors.Is(err, ErrNotServed) {
			return other, resource, err
		}
	}
	return kind, resource, ErrNotServed
}

// forgetGroup is for when a group's versions or scopes may have changed.
func (c *Client) forgetGroup(group string) {
	maps.DeleteFunc(c.resources, func(versionPath string, _ []metav1.APIResource) bool {
		return strings.HasPrefix(versionPath, "/apis/"+group+"/")
	})
}

func (c *Client) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (metav1.APIResource, error) {
	if resource, found := c.cachedResource(kind); found {
		return resource, nil
	}
	list, err := Get[metav1.APIResourceList](ctx, c, versionPath(kind))
	if err != nil && !apierrors.IsNotFound(err) {
		return metav1.APIResource{}, err
	}
	c.resources[versionPath(kind)] = list.APIResources
	resource, found := c.cachedResource(kind)
	if !found {
		return resource, fmt.Errorf("the API does not serve %s in %s; %w", kind.Kind, kind.GroupVersion(), ErrNotServed)
	}
	return resource, nil
}

func (c *Client) cachedResource(kind schema.GroupVersionKind) (metav1.APIResource, bool) {
	for _, resource := range c.resources[versionPath(kind)] {
		isSubresource := strings.Contains(resource.Name, "/")
		if resource.Kind == kind.Kind && !isSubresource {
			return resource, true
		}
	}
	return metav1.APIResource{}, false
}

func versionPath(kind schema.GroupVersionKind) string {
	if kind.Group == "" {
		return path.Join("/api", kind.Version)
	}
	return path.Join("/apis", kind.Group, kind.Version)
}
