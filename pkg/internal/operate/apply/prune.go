package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// guardOf returns the permit that it takes to prune an object of a directory, or "".
func guardOf(o object.Object, dir string, isNetwork bool) change.Permit {
	kind := o.ID().Kind
	switch {
	case kind == "Namespace":
		return PruneNamespaces
	case kind == "CustomResourceDefinition":
		return PruneCRDs
	case kind == "PersistentVolumeClaim" || kind == "PersistentVolume":
		return PruneVolumes
	case isNetwork:
		return PruneNetwork
	case dir == asset.Pools && sharedByPools(o):
		// Without the Cluster and its account, the machines of the last pool would not be drained.
		return PruneNamespaces
	}
	return ""
}

func sharedByPools(o object.Object) bool {
	return o.ID().Kind != "MachineHealthCheck" && o.Unstructured().GetLabels()[record.PoolLabel] == ""
}

// keeps reports whether pruning an object takes a permit that this run lacks.
func (r *run) keeps(e *entry) bool { return e.Guarded != "" && !r.Allow.Has(e.Guarded) }

func (r *run) printPrunes() {
	for _, e := range r.applied.stale(r.Assets) {
		if r.keeps(e) {
			r.Print(fmt.Sprintf("keep %s, which the output no longer has; to prune it, add --allow %s", e, e.Guarded))
		} else {
			r.Print("prune " + e.String())
		}
	}
}

// prune goes in the opposite order to applying: a webhook before its server, and a custom resource before its CRD.
func (r *run) prune(ctx context.Context) error {
	stale := slices.DeleteFunc(r.applied.stale(r.Assets), r.keeps)
	slices.SortStableFunc(stale, func(a, b *entry) int { return int(ranks[b.Kind] - ranks[a.Kind]) })
	for _, e := range stale {
		err := r.until(ctx, "the API to delete "+e.String(), func(ctx context.Context) error {
			foreign, err := r.API.DeleteOwn(ctx, e.kind(), e.ID)
			if foreign {
				r.Log("%s has been created again by someone else, and is left alone", e)
			}
			return err
		})
		if err != nil {
			return err
		}
		e.Gone = r.applied.Serial
	}
	return r.storeAppliedSet(ctx)
}
