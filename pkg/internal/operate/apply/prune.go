package apply

import (
	"context"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// guardOf returns the permit that it takes to prune an object, or "".
func guardOf(o object.Object, folder string, isNetwork bool) change.Permit {
	switch id := o.ID(); {
	case id.Kind == "Namespace":
		return PruneNamespaces
	case id.Kind == "CustomResourceDefinition":
		return PruneCRDs
	case id.Kind == "PersistentVolumeClaim" || id.Kind == "PersistentVolume":
		return PruneVolumes
	case isNetwork:
		return PruneNetwork
	// Without the Cluster and its account, the machines of the last pool would go undrained.
	case folder == asset.Pools && id.Kind != "MachineHealthCheck" && o.Unstructured().GetLabels()[record.PoolLabel] == "":
		return PruneNamespaces
	}
	return ""
}

func (r *run) spares(e *entry) bool { return e.Guarded != "" && !r.Allow.Has(e.Guarded) }

// prune goes in the opposite order to applying, so that a webhook goes before its server, and an object before its CRD.
func (r *run) prune(ctx context.Context) error {
	stale := slices.DeleteFunc(r.ledger.stale(r.Assets), r.spares)
	slices.SortStableFunc(stale, func(a, b *entry) int { return kube.Rank(b.Kind) - kube.Rank(a.Kind) })
	for _, e := range stale {
		err := r.until(ctx, "the API to delete "+e.String(), func(ctx context.Context) error {
			foreign, err := r.API.DeleteOwn(ctx, e.kind(), e.ID)
			if foreign {
				r.Log("%s has been made anew by someone else, and is left alone", e)
			}
			return err
		})
		if err != nil {
			return err
		}
		e.Gone = r.ledger.Serial
	}
	return r.writeLedger(ctx)
}
