// Package apply brings a running cluster to a rendered output.
package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Applier takes one output to one cluster.
type Applier struct {
	API    *kube.Client
	Assets *Assets
	Clock  clock.Clock
	Log    progress.Log

	// Tree is the earlier name of Assets.
	Tree *Assets
}

func (a Applier) until(ctx context.Context, what string, done func(context.Context) error) error {
	return a.Log.Until(ctx, a.Clock, what, done)
}

// ApplyDirs applies the objects of some directories of the output.
func (a Applier) ApplyDirs(ctx context.Context, folders ...string) error {
	a = a.compat()
	var objects, pools []object.Object
	folders = slices.DeleteFunc(folders, func(folder string) bool { return len(a.Assets.Objects[folder]) == 0 })
	for _, folder := range folders {
		if folder == asset.Pools {
			pools = a.Assets.Objects[folder]
		} else {
			objects = append(objects, a.Assets.Objects[folder]...)
		}
	}
	what := strings.Join(folders, "/ and ") + "/"
	err := a.apply(ctx, what, objects, pools)
	if err == nil && len(folders) > 0 {
		a.Log("applied the %d objects of %s", len(objects)+len(pools), what)
	}
	return err
}

// apply lets the pools wait for the webhooks among the other objects, since Cluster API's judge them,
// and for nothing else, since an add-on may need a worker.
func (a Applier) apply(ctx context.Context, what string, objects, pools []object.Object) error {
	pending, pendingPools := kube.InApplyOrder(objects), kube.InApplyOrder(pools)
	return a.until(ctx, "the API to take "+what, func(ctx context.Context) error {
		webhooksPending := slices.ContainsFunc(pending, func(o object.Object) bool { return strings.HasSuffix(o.ID().Kind, "WebhookConfiguration") })
		err := a.round(ctx, &pending)
		if _, final := diag.As(err); final || len(pools) == 0 {
			return err
		}
		if webhooksPending { // even if they are now in: the API server takes a moment to call them
			return cmp.Or(err, errors.New("the add-ons' webhooks come first"))
		}
		poolsErr := a.round(ctx, &pendingPools)
		if _, final := diag.As(poolsErr); final {
			return poolsErr
		}
		return cmp.Or(err, poolsErr, a.enablePools(ctx))
	})
}

// round tries each object once, and leaves those that are not in. One that fails holds up no
// other, since it may be waiting for a later one, such as the server of a webhook.
func (a Applier) round(ctx context.Context, pending *[]object.Object) error {
	var first error
	var refused diag.Diagnostics
	*pending = slices.DeleteFunc(*pending, func(o object.Object) bool {
		err := a.API.Apply(ctx, o)
		if diagnostics, final := diag.As(err); final {
			refused = append(refused, diagnostics...)
		} else if err != nil && first == nil {
			first = progress.Problem{Summary: o.ID().String(), Detail: err.Error()}
		}
		return err == nil
	})
	if len(refused) > 0 {
		return refused
	}
	return first
}
