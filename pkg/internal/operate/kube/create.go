package kube

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// CreateIfAbsent leaves an object alone if the cluster has it, in any version. One that it creates lacks Apply's
// annotation, so DeleteOwn passes over it. Its errors are those of Apply.
func (c *Client) CreateIfAbsent(ctx context.Context, o object.Object) error {
	// The path comes first: a kind that is served only a moment later must not make the object seem absent.
	target, pathErr := c.PathOf(ctx, o)
	live, err := c.Find(ctx, o.GroupVersionKind(), o.ID())
	if live != nil {
		return nil
	}
	if err := cmp.Or(err, pathErr); err != nil {
		return err
	}
	content := o.Unstructured()
	unstructured.RemoveNestedField(content.Object, "metadata", "annotations", object.ManageAnnotation)
	body, err := yamldoc.Marshal(content)
	if err != nil {
		return err
	}
	// After a POST, no later Apply could remove a field that the object began with. Without force, this changes
	// no value of an object that someone else has created meanwhile: it fails, and the next try finds that one.
	_, err = send(ctx, c.applyRequest(target, body))
	return c.afterWrite(o, err)
}

// DryRunCreate returns what CreateIfAbsent would do, in the way of DryRun.
func (c *Client) DryRunCreate(ctx context.Context, o object.Object) (Preview, error) {
	live, err := c.Find(ctx, o.GroupVersionKind(), o.ID())
	if live != nil || err != nil {
		return Preview{Live: live}, err
	}
	preview, err := c.DryRun(ctx, o)
	if preview.Live != nil { // someone has just created it
		return Preview{Live: preview.Live}, nil
	}
	return preview, err
}
