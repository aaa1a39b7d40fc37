package kube

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// The cluster stores these names, so they never change.
const (
	applyManager = "render"
	mergeManager = "render-status"
	// appliedAnnotation tells an object that we applied from one that someone has since created under the same name.
	// The field managers cannot tell that: none is listed for an object that has only a name.
	appliedAnnotation = "renderer/applied"
)

// Apply does a server-side apply with strict validation. If the server refuses the object
// itself, so that retrying cannot help, the error is a diag.Diagnostics.
func (c *Client) Apply(ctx context.Context, o object.Object) error {
	_, err := c.apply(ctx, o, false)
	return err
}

// apply returns the object as the server stored it, or would have.
func (c *Client) apply(ctx context.Context, o object.Object, dryRun bool) ([]byte, error) {
	target, err := c.PathOf(ctx, o)
	if err != nil {
		return nil, err
	}
	body, err := yamldoc.Marshal(annotated(o))
	if err != nil {
		return nil, err
	}
	request := c.rest.Patch(types.ApplyYAMLPatchType).AbsPath(target).Body(body).
		Param("fieldManager", applyManager).
		Param("force", "true").
		Param("fieldValidation", metav1.FieldValidationStrict)
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	result, err := send(ctx, request)
	if err != nil {
		return nil, applyError(o, err)
	}
	return result, nil
}

func annotated(o object.Object) *unstructured.Unstructured {
	content := o.Unstructured()
	err := unstructured.SetNestedField(content.Object, "true", "metadata", "annotations", appliedAnnotation)
	if err != nil { // the annotations are null
		content.SetAnnotations(map[string]string{appliedAnnotation: "true"})
	}
	return content
}

// applyError makes a refusal final, and keeps the server from quoting a Secret.
func applyError(o object.Object, err error) error {
	// The server reports a field that the schema lacks as an internal error.
	unknownField := strings.Contains(err.Error(), "failed to create typed patch object")
	refused := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || unknownField

	reason := apierrors.ReasonForError(err)
	mayQuote := refused || (reason != "" && reason != metav1.StatusReasonNotFound)
	if o.IsSecret() && mayQuote {
		reason = cmp.Or(reason, metav1.StatusReasonInvalid)
		err = fmt.Errorf("%s (the rest may quote a value, and is not shown)", reason)
	}
	if refused {
		return o.Origin.Errorf("the API server refuses %s: %v", o.ID(), err)
	}
	return err
}
