package kube

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// Unchanged is the action for an object that the cluster has as it is wanted.
const Unchanged change.Action = ""

// Preview is what applying an object would do.
type Preview struct {
	// Action is Unchanged, change.Create, change.Update or change.Remake.
	Action change.Action
	// Live is the object in the cluster, or nil.
	Live *unstructured.Unstructured
	// Immutable has the fields that make the action change.Remake, as far as the server names them.
	Immutable []string
}

// maxRaces bounds how often a dry run is repeated for an object that others keep writing to.
const maxRaces = 3

// DryRun returns what Apply would do. The server cannot validate an object whose kind or namespace is still to be
// applied, so such an object counts as one to create or change. Any other failure is an error, and then the
// preview has only Live, and the action Create if the object is known to be absent.
func (c *Client) DryRun(ctx context.Context, o object.Object) (Preview, error) {
	for try := 1; ; try++ {
		preview, raced, err := c.dryRun(ctx, o)
		if !raced || try == maxRaces {
			return preview, err
		}
	}
}

// dryRun also reports whether a difference may be due to another client's write between its two requests.
func (c *Client) dryRun(ctx context.Context, o object.Object) (preview Preview, raced bool, err error) {
	live, err := c.Find(ctx, o.GroupVersionKind(), o.ID())
	if err != nil {
		return Preview{}, false, err
	}
	differs := Preview{Action: change.Update, Live: live}
	unknown := Preview{Live: live}
	if live == nil {
		differs.Action = change.Create
		unknown.Action = change.Create
	}
	target, err := c.PathOf(ctx, o)
	if errors.Is(err, ErrNotServed) {
		return differs, false, nil
	}
	if err != nil {
		return unknown, false, err
	}
	result, err := c.apply(ctx, target, o, true)
	switch {
	case err == nil:
	case live == nil && apierrors.IsNotFound(err):
		return differs, false, nil
	case live != nil && (apierrors.IsInvalid(err) || isDenied(err)):
		if err := c.validateAsNew(ctx, target, o); err != nil {
			return unknown, false, dryRunError(o, err)
		}
		return Preview{Action: change.Remake, Live: live, Immutable: fieldsIn(err)}, false, nil
	default:
		return unknown, false, dryRunError(o, err)
	}
	if live == nil {
		return differs, false, nil
	}
	var applied unstructured.Unstructured
	if err := json.Unmarshal(result, &applied); err != nil {
		return unknown, false, err
	}
	if reflect.DeepEqual(intent(live), intent(&applied)) {
		return Preview{Action: Unchanged, Live: live}, false, nil
	}
	return differs, applied.GetResourceVersion() != live.GetResourceVersion(), nil
}

// dryRunError takes a denial as final. Apply does not, since there a webhook may only be waiting for another object.
func dryRunError(o object.Object, err error) error {
	if isDenied(err) {
		return refusal(o, err)
	}
	return applyError(o, err)
}

// validateAsNew returns nil if the server would create the object, were its name free. That tells an immutable
// field from a wrong value in every kind, whatever the wording: the server validates before it looks at the name.
func (c *Client) validateAsNew(ctx context.Context, target string, o object.Object) error {
	request := c.rest.Post().AbsPath(path.Dir(target)).
		Param("dryRun", metav1.DryRunAll).
		Param("fieldValidation", metav1.FieldValidationStrict)
	_, err := sendJSON(ctx, asJSON(request), annotated(o))
	if err == nil || apierrors.IsAlreadyExists(err) || isHeldByLiveObject(err) {
		return nil
	}
	return err
}

// isHeldByLiveObject reports whether a create fails only for what a deletion would free: a port, an address or quota.
func isHeldByLiveObject(err error) bool {
	if apierrors.IsForbidden(err) {
		return strings.Contains(err.Error(), "exceeded quota")
	}
	causes := causesOf(err)
	isOther := func(cause metav1.StatusCause) bool { return !strings.Contains(cause.Message, "already allocated") }
	return len(causes) > 0 && !slices.ContainsFunc(causes, isOther)
}

func fieldsIn(err error) []string {
	var fields []string
	for _, cause := range causesOf(err) {
		if cause.Field != "" && !slices.Contains(fields, cause.Field) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

func causesOf(err error) []metav1.StatusCause {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil {
		return nil
	}
	return status.ErrStatus.Details.Causes
}

// intent leaves out what the server and the controllers write.
func intent(o *unstructured.Unstructured) *unstructured.Unstructured {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	return o
}
