// Package apply brings a running cluster to a rendered tree.
package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/asset"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/kube"
	"github.com/renderer/renderer/pkg/internal/object"
	"github.com/renderer/renderer/pkg/internal/progress"
)

// Applier takes one tree to one cluster.
type Applier struct {
	API  *kube.Client
	Tree *Tree
	Log  progress.Log
}

// Folders applies the objects of some folders of the tree.
func (a Applier) Folders(ctx context.Context, folders ...string) error {
	var objects []object.Object
	folders = slices.DeleteFunc(folders, func(folder string) bool { return len(a.Tree.Objects[folder]) == 0 })
	for _, folder := range folders {
		objects = append(objects, a.Tree.Objects[folder]...)
	}
	what := strings.Join(folders, "/ and ") + "/"
	err := a.apply(ctx, what, objects, slices.Contains(folders, asset.Pools))
	if err == nil && len(objects) > 0 {
		a.Log("applied the %d objects of %s", len(objects), what)
	}
	return err
}

func (a Applier) apply(ctx context.Context, what string, objects []object.Object, withPools bool) error {
	pending := kube.InApplyOrder(objects)
	return a.Log.Until(ctx, "the API to take "+what, func(ctx context.Context) error {
		err := a.round(ctx, &pending)
		if withPools {
			if poolsErr := a.enablePools(ctx); err == nil {
				return poolsErr
			}
		}
		return err
	})
}

// round tries each object once, and leaves those that are not in. One that fails holds up no
// other, since it may be waiting for a later one, such as the server of a webhook.
func (a Applier) round(ctx context.Context, pending *[]object.Object) error {
	var first error
	var refused diag.Faults
	*pending = slices.DeleteFunc(*pending, func(o object.Object) bool {
		err := a.API.Apply(ctx, o)
		if faults, final := diag.As(err); final {
			refused = append(refused, faults...)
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
