package kube

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// DeleteOwn deletes an object that Apply wrote, if it is still there. If someone else has
// created one under that name, it leaves that alone and returns true.
func (c *Client) DeleteOwn(ctx context.Context, kind schema.GroupVersionKind, id object.ID) (foreign bool, err error) {
	target, err := c.pathInAnyVersion(ctx, kind, id) // the version that was applied may be gone by now
	if err != nil {
		return false, unlessAbsent(err)
	}
	live, err := Get[metav1.PartialObjectMetadata](ctx, c, target)
	if err != nil {
		return false, unlessAbsent(err)
	}
	if live.Annotations[appliedAnnotation] == "" {
		return true, nil
	}
	_, err = sendJSON(ctx, asJSON(c.rest.Delete().AbsPath(target)), metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: &live.UID},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	return false, err
}

// unlessAbsent returns nil for an error which says that an object, or its whole kind, is not there.
func unlessAbsent(err error) error {
	if errors.Is(err, errNotServed) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
