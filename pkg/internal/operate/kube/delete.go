package kube

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// IsOwn reports whether Apply wrote a live object.
func IsOwn(live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[appliedAnnotation] != ""
}

// DeleteOwn deletes an object that Apply wrote, if it is still there. If someone else has
// created one under that name, it leaves that alone and returns true.
func (c *Client) DeleteOwn(ctx context.Context, kind schema.GroupVersionKind, id object.ID) (foreign bool, err error) {
	live, err := c.Find(ctx, kind, id)
	if live == nil {
		return false, err
	}
	if !IsOwn(live) {
		return true, nil
	}
	return false, c.delete(ctx, live, id)
}

// Recreate deletes the object that has this UID, and applies o once that is gone. Until then it returns an error.
func (c *Client) Recreate(ctx context.Context, o object.Object, uid types.UID) error {
	earlier := func() (*unstructured.Unstructured, error) {
		live, err := c.Find(ctx, o.GroupVersionKind(), o.ID())
		if live == nil || live.GetUID() != uid {
			return nil, err
		}
		return live, nil
	}
	live, err := earlier()
	if live != nil && live.GetDeletionTimestamp() == nil {
		if err := c.delete(ctx, live, o.ID()); err != nil {
			return err
		}
		live, err = earlier()
	}
	if err != nil {
		return err
	}
	if live != nil {
		return fmt.Errorf("it is still being deleted (finalizers: %s)", strings.Join(live.GetFinalizers(), ", "))
	}
	return c.Apply(ctx, o)
}

// DeleteMirrorPod deletes the API's copy of a static pod, if it is there. No kubelet has to confirm that.
func (c *Client) DeleteMirrorPod(ctx context.Context, pod *corev1.Pod) error {
	request := asJSON(c.rest.Delete().AbsPath(PodsIn(pod.Namespace), pod.Name))
	_, err := sendJSON(ctx, request, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	return unlessAbsent(err)
}

// delete also deletes what the object owns, which for a Job is not the default.
func (c *Client) delete(ctx context.Context, live *unstructured.Unstructured, id object.ID) error {
	target, err := c.pathOf(ctx, live.GroupVersionKind(), id)
	if err != nil {
		return err
	}
	_, err = sendJSON(ctx, asJSON(c.rest.Delete().AbsPath(target)), metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(live.GetUID())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	return unlessAbsent(err)
}
