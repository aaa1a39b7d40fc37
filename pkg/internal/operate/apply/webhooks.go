package apply

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// unblockWebhooks keeps a webhook that does not answer from blocking the very apply that fixes or removes it.
// It comes before the first write, which such a webhook may block too, and so it creates nothing.
func (r *run) unblockWebhooks(ctx context.Context) error {
	if len(r.unchecked) == 0 {
		return nil
	}
	err := r.pruneSilentWebhooks(ctx, slices.Collect(maps.Values(r.unchecked))...)
	blocksManifests := slices.ContainsFunc(r.Assets.Objects[asset.Manifests], func(o object.Object) bool {
		_, unchecked := r.unchecked[o.ID()]
		return unchecked
	})
	if err != nil || !blocksManifests {
		return err
	}
	r.Log("a webhook holds up manifests/, so the add-ons that change go first")
	changes := r.batchOf(asset.Addons)
	changes.leaveOut(func(o object.Object) bool { return r.previews[o.ID()].Action != change.Update })
	_ = changes.round(ctx) // each is applied again in its turn
	return nil
}

// pruneSilentWebhooks deletes the stale configurations that have a webhook of one of these names.
func (r *run) pruneSilentWebhooks(ctx context.Context, silent ...string) error {
	return r.pruneEarly(ctx, isWebhook, func(live *unstructured.Unstructured) bool {
		webhooks, _, _ := unstructured.NestedSlice(live.Object, "webhooks")
		for _, webhook := range webhooks {
			if slices.Contains(silent, object.TextAt(webhook, "name")) {
				return true
			}
		}
		return false
	})
}
