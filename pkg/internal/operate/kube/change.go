package kube

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// DryRun returns what Apply would do: "create", "change" or "". An object whose kind, namespace or
// webhook is still to come cannot be judged, and counts as one to create or change.
func (c *Client) DryRun(ctx context.Context, o object.Object) (string, error) {
	target, err := c.PathOf(ctx, o)
	if errors.Is(err, errUnserved) {
		return "create", nil
	} else if err != nil {
		return "", err
	}
	live, err := Get[unstructured.Unstructured](ctx, c, target)
	verb := "change"
	if apierrors.IsNotFound(err) {
		verb = "create"
	} else if err != nil {
		return "", err
	}
	body, err := c.apply(ctx, o, true)
	var result unstructured.Unstructured
	if _, refused := diag.As(err); refused {
		return "", err
	}
	if err == nil && json.Unmarshal(body, &result) == nil && reflect.DeepEqual(meant(live), meant(result)) {
		return "", nil
	}
	return verb, nil
}

// meant leaves out what the server and the controllers write.
func meant(o unstructured.Unstructured) unstructured.Unstructured {
	delete(o.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	return o
}

// DeleteOwn deletes an object if it is there, unless Apply has had no part in it.
func (c *Client) DeleteOwn(ctx context.Context, kind schema.GroupVersionKind, id object.ID) (foreign bool, err error) {
	target, err := c.pathOf(ctx, kind, id)
	if errors.Is(err, errUnserved) && kind.Group != "" { // its version may have gone since it was applied
		var group metav1.APIGroup
		if group, err = Get[metav1.APIGroup](ctx, c, "/apis/"+kind.Group); err == nil {
			target, err = c.pathOf(ctx, kind.GroupKind().WithVersion(group.PreferredVersion.Version), id)
		}
	}
	var live metav1.PartialObjectMetadata
	if err == nil {
		live, err = Get[metav1.PartialObjectMetadata](ctx, c, target)
	}
	if errors.Is(err, errUnserved) || apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if live.Annotations[appliedMark] == "" {
		return true, nil
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &live.UID}, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return false, sendJSON(ctx, c.rest.Delete().AbsPath(target).SetHeader("Content-Type", "application/json"), options)
}

// Store creates a Secret, or replaces the version of it that it names. It returns the new version.
func (c *Client) Store(ctx context.Context, collection string, secret *corev1.Secret) (string, error) {
	request := c.rest.Post().AbsPath(collection)
	if secret.ResourceVersion != "" {
		request = c.rest.Put().AbsPath(collection, secret.Name)
	}
	body, err := json.Marshal(secret)
	if err == nil {
		body, err = send(ctx, request.SetHeader("Content-Type", "application/json").Body(body))
	}
	var stored metav1.PartialObjectMetadata
	if err == nil {
		err = json.Unmarshal(body, &stored)
	}
	return stored.ResourceVersion, err
}
