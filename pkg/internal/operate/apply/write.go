package apply

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// schemaLag is how long an API server may go on validating by a CRD's earlier schema.
const schemaLag = 10 * time.Second

// redefinitions has kinds whose CRD changes, each with the time at which that was last seen to or applied.
type redefinitions map[schema.GroupKind]time.Time

func (d redefinitions) has(o object.Object) bool {
	_, found := d[o.GroupVersionKind().GroupKind()]
	return found
}

// write takes one object to the cluster, in the way that the dry run has found.
func (r *run) write(ctx context.Context, o object.Object) error {
	err := r.applyOrRecreate(ctx, o)
	// The dry run does not meet the webhooks of an object whose kind or namespace is new.
	if webhook, silent := kube.SilentWebhook(err); silent {
		return cmp.Or(r.pruneSilentWebhooks(ctx, webhook), err)
	}
	if kind, defines := o.DefinedKind(); defines {
		if _, changes := r.redefined[kind]; changes {
			r.redefined[kind] = r.Clock.Now()
		}
	}
	refusal, final := diag.As(err)
	if final && r.mayHaveOldSchema(o) {
		return errors.New(refusal[0].Message)
	}
	return err
}

func (r *run) mayHaveOldSchema(o object.Object) bool {
	return r.Clock.Now().Sub(r.redefined[o.GroupVersionKind().GroupKind()]) < schemaLag
}

func (r *run) applyOrRecreate(ctx context.Context, o object.Object) error {
	preview := r.previews[o.ID()]
	if preview.Action == change.Remake && r.redefined.has(o) { // the new definition may allow the change
		fresh, err := r.dryRunObject(ctx, o)
		if err != nil {
			return err
		}
		if fresh.Action == change.Remake && r.mayHaveOldSchema(o) {
			return errors.New("it cannot be changed in place, unless its new definition has yet to take effect")
		}
		preview.Action = fresh.Action
	}
	if preview.Action != change.Remake {
		return r.applyObject(ctx, o)
	}
	recreate := func(ctx context.Context) error { return r.API.Recreate(ctx, o, preview.Live.GetUID()) }
	if ranks[o.ID().Kind] < rankSettings { // whatever was applied meanwhile would go with it
		return r.until(ctx, "the API to recreate "+o.ID().String(), recreate)
	}
	return recreate(ctx)
}

// applyObject takes one object to the cluster, in place.
func (a Applier) applyObject(ctx context.Context, o object.Object) error {
	if a.Assets.isOnce(o.ID()) {
		return a.API.CreateIfAbsent(ctx, o)
	}
	o, err := a.withStoredFields(ctx, o)
	if err != nil {
		return err
	}
	return a.API.Apply(ctx, o)
}

// dryRunObject returns what applyObject would do.
func (a Applier) dryRunObject(ctx context.Context, o object.Object) (kube.Preview, error) {
	if a.Assets.isOnce(o.ID()) {
		return a.API.DryRunCreate(ctx, o)
	}
	o, err := a.withStoredFields(ctx, o)
	if err != nil {
		return kube.Preview{}, err
	}
	return a.API.DryRun(ctx, o)
}
