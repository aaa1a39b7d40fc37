package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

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
	target, err := c.PathOf(ctx, o)
	if err != nil {
		return err
	}
	_, err = c.apply(ctx, target, o, false)
	return c.afterWrite(o, err)
}

// afterWrite takes the server's answer to a write of o, and returns the error for the caller.
func (c *Client) afterWrite(o object.Object, err error) error {
	if err != nil {
		return applyError(o, err)
	}
	if kind, defines := o.DefinedKind(); defines {
		c.forgetGroup(kind.Group)
	}
	return nil
}

// Submit is Apply, or a dry run of it, with the server's own error. That may quote a Secret.
func (c *Client) Submit(ctx context.Context, o object.Object, dryRun bool) error {
	target, err := c.PathOf(ctx, o)
	if err != nil {
		return err
	}
	_, err = c.apply(ctx, target, o, dryRun)
	return err
}

// apply returns the object as the server stored it, or would have.
func (c *Client) apply(ctx context.Context, target string, o object.Object, dryRun bool) ([]byte, error) {
	body, err := yamldoc.Marshal(annotated(o))
	if err != nil {
		return nil, err
	}
	request := c.applyRequest(target, body).Param("force", "true")
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	return send(ctx, request)
}

func (c *Client) applyRequest(target string, body []byte) *rest.Request {
	return c.rest.Patch(types.ApplyYAMLPatchType).AbsPath(target).Body(body).
		Param("fieldManager", applyManager).
		Param("fieldValidation", metav1.FieldValidationStrict)
}

func annotated(o object.Object) *unstructured.Unstructured {
	content := o.Unstructured()
	err := unstructured.SetNestedField(content.Object, "true", "metadata", "annotations", appliedAnnotation)
	if err != nil { // the annotations are null
		content.SetAnnotations(map[string]string{appliedAnnotation: "true"})
	}
	return content
}
