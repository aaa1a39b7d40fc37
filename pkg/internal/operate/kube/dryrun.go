package kube

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Action is what applying an object would do. Its text is what the user is shown.
type Action string

// The actions that DryRun returns.
const (
	Unchanged Action = ""
	Create    Action = "create"
	Change    Action = "change"
)

// DryRun returns what Apply would do. The server cannot validate an object whose kind, namespace
// or webhook is still to be applied, so such an object counts as one to create or change.
func (c *Client) DryRun(ctx context.Context, o object.Object) (Action, error) {
	target, err := c.PathOf(ctx, o)
	if errors.Is(err, errNotServed) {
		return Create, nil
	}
	if err != nil {
		return Unchanged, err
	}
	action := Change
	live, err := Get[unstructured.Unstructured](ctx, c, target)
	if apierrors.IsNotFound(err) {
		action = Create
	} else if err != nil {
		return Unchanged, err
	}
	result, err := c.apply(ctx, o, true)
	if _, refused := diag.As(err); refused {
		return Unchanged, err
	}
	if err == nil && sameIntent(live, result) {
		return Unchanged, nil
	}
	return action, nil
}

// sameIntent compares a live object with the result of a dry run.
func sameIntent(live unstructured.Unstructured, result []byte) bool {
	var applied unstructured.Unstructured
	return json.Unmarshal(result, &applied) == nil && reflect.DeepEqual(intent(live), intent(applied))
}

// intent leaves out what the server and the controllers write.
func intent(o unstructured.Unstructured) unstructured.Unstructured {
	delete(o.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	return o
}
