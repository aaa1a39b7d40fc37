package kube

import (
	"context"
	"fmt"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// PathsOfAll returns the path of each object of a resource, in all namespaces. known is false if the cluster has no
// such resource.
func (c *Client) PathsOfAll(
	ctx context.Context, resource schema.GroupResource,
) (paths []string, known bool, err error) {
	prefix, err := c.servedAt(ctx, resource)
	if err != nil {
		return nil, false, err
	}
	if prefix == "" {
		return nil, false, c.checkUndefined(ctx, resource)
	}
	objects, err := List[metav1.PartialObjectMetadata](ctx, c, path.Join(prefix, resource.Resource))
	for _, o := range objects {
		scope := ""
		if o.Namespace != "" {
			scope = "namespaces/" + o.Namespace
		}
		paths = append(paths, path.Join(prefix, scope, resource.Resource, o.Name))
	}
	return paths, true, err
}

// servedAt returns the path of a group and version that has the resource, or "".
func (c *Client) servedAt(ctx context.Context, resource schema.GroupResource) (string, error) {
	versions := []metav1.GroupVersionForDiscovery{{Version: "v1"}}
	if resource.Group != "" {
		group, err := Get[metav1.APIGroup](ctx, c, "/apis/"+resource.Group)
		if err != nil {
			return "", unlessAbsent(err)
		}
		versions = group.Versions
	}
	isIt := func(served metav1.APIResource) bool { return served.Name == resource.Resource }
	for _, version := range versions {
		prefix := versionPath(schema.GroupVersionKind{Group: resource.Group, Version: version.Version})
		list, err := Get[metav1.APIResourceList](ctx, c, prefix)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(list.APIResources, isIt) {
			return prefix, nil
		}
	}
	return "", nil
}

// checkUndefined fails for a custom resource that is defined and not served. etcd may have objects of it.
func (c *Client) checkUndefined(ctx context.Context, resource schema.GroupResource) error {
	_, err := c.Text(ctx, path.Join(definitions, resource.String()))
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err == nil:
		return fmt.Errorf("the API serves no version of %s, although it has their definition", resource)
	}
	return err
}

// Rewrite has the server store an object again, unchanged, if etcd has it in another form than the server now writes.
// One that is gone needs nothing.
func (c *Client) Rewrite(ctx context.Context, path string) error {
	return unlessAbsent(Merge(ctx, c, path, struct{}{}))
}
