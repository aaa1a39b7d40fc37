// Package apply brings a running cluster to a rendered output.
//
// It changes nothing until the API has validated every object. It enters an object in the cluster's applied
// set before it applies it, and prunes only what that set lists, last of all. It keeps no other state that
// a rerun needs, so it is safe to kill at any point.
package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Applier takes one output to one cluster. Run does all of that for a running cluster. The bootstrap
// of a new one calls Begin, ApplyDirs and Finish, with its own steps in between.
type Applier struct {
	API    *kube.Client
	Assets *Assets
	Clock  clock.Clock
	Log    progress.Log
}

// Begin enters the output in the applied set of a new cluster.
func (a Applier) Begin(ctx context.Context) error {
	return a.until(ctx, storingAppliedSet, func(ctx context.Context) error {
		applied, err := readAppliedSet(ctx, a.API)
		if err != nil {
			return err
		}
		applied.enter(a.Assets)
		return applied.write(ctx, a.API)
	})
}

// ApplyDirs applies the objects in some directories of the output.
func (a Applier) ApplyDirs(ctx context.Context, dirs ...string) error {
	var objects, pools []object.Object
	var names []string
	for _, dir := range dirs {
		if len(a.Assets.Objects[dir]) == 0 {
			continue
		}
		names = append(names, dir+"/")
		if dir == asset.Pools {
			pools = a.Assets.Objects[dir]
		} else {
			objects = append(objects, a.Assets.Objects[dir]...)
		}
	}
	if len(names) == 0 {
		return nil
	}
	what := strings.Join(names, " and ")
	if err := a.apply(ctx, what, objects, pools); err != nil {
		return err
	}
	a.Log("applied the %d objects of %s", len(objects)+len(pools), what)
	return nil
}

// Finish records that the cluster is at this output.
func (a Applier) Finish(ctx context.Context, poolsPending bool) error {
	return a.until(ctx, "the API to take the record", func(ctx context.Context) error {
		return a.API.SetData(ctx, record.ConfigMapName, map[string]string{
			record.BootstrappedKey: "true",
			record.RevisionKey:     a.Assets.Revision,
			record.PoolsPendingKey: strconv.FormatBool(poolsPending),
		})
	})
}

// apply retries until every object is in, or one is refused. The pools wait for the webhooks among the other
// objects, since Cluster API's webhooks validate them. They wait for nothing else: an add-on may need a worker.
func (a Applier) apply(ctx context.Context, what string, objects, pools []object.Object) error {
	pending := inApplyOrder(objects)
	pendingPools := inApplyOrder(pools)
	return a.until(ctx, "the API to take "+what, func(ctx context.Context) error {
		webhooksPending := slices.ContainsFunc(pending, isWebhook)
		err := a.tryEach(ctx, &pending)
		if isFinal(err) || len(pools) == 0 {
			return err
		}
		if webhooksPending { // even if they are in by now: the API server takes a moment to call them
			return cmp.Or(err, errors.New("the add-ons' webhooks come first"))
		}
		poolsErr := a.tryEach(ctx, &pendingPools)
		if isFinal(poolsErr) {
			return poolsErr
		}
		enableErr := a.enablePools(ctx)
		return cmp.Or(err, poolsErr, enableErr)
	})
}

// tryEach tries each object once, and leaves in pending those that failed. One that fails holds
// up no other, since it may be waiting for a later one, such as the server of a webhook.
func (a Applier) tryEach(ctx context.Context, pending *[]object.Object) error {
	var failed []object.Object
	var refused diag.Diagnostics
	var first error
	for _, o := range *pending {
		err := a.API.Apply(ctx, o)
		if err == nil {
			continue
		}
		failed = append(failed, o)
		if diagnostics, final := diag.As(err); final {
			refused = append(refused, diagnostics...)
		} else if first == nil {
			first = progress.Problem{Summary: o.ID().String(), Detail: err.Error()}
		}
	}
	*pending = failed
	if len(refused) > 0 {
		return refused
	}
	return first
}

func (a Applier) until(ctx context.Context, what string, done func(context.Context) error) error {
	return a.Log.Until(ctx, a.Clock, what, done)
}

func isWebhook(o object.Object) bool { return strings.HasSuffix(o.ID().Kind, "WebhookConfiguration") }

// isFinal reports whether an error is about the input, so that retrying cannot help.
func isFinal(err error) bool {
	_, final := diag.As(err)
	return final
}
