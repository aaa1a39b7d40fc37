package apply

import (
	"context"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// resolveIdentities finds the objects that seem to have left the output, and are there under another ID: with or
// without a namespace that their kind ignores, or in another API group. Each keeps its history, and is not pruned.
func (r *run) resolveIdentities(ctx context.Context) error {
	stale := r.applied.stale(r.Assets)
	if len(stale) == 0 {
		return nil
	}
	all := r.Assets.objectsIn(objectDirs...)
	scopes := object.ScopesOf(all)
	byName := map[string][]object.Object{}
	for _, o := range all {
		byName[o.ID().Name] = append(byName[o.ID().Name], o)
	}
	for _, e := range stale {
		for _, o := range byName[e.Name] {
			same, err := r.isSame(ctx, scopes, e, o)
			if err != nil {
				return err
			}
			if same {
				r.applied.rename(e, o.ID())
				break
			}
		}
	}
	return nil
}

// isSame asks the server, unless the output itself tells.
func (r *run) isSame(ctx context.Context, scopes object.Scopes, e *entry, o object.Object) (bool, error) {
	if scopes.Resolve(e.ID) == scopes.Resolve(o.ID()) {
		return true, nil
	}
	earlier, err := r.API.Find(ctx, e.kind(), e.ID)
	if earlier == nil {
		return false, err
	}
	now, err := r.API.Find(ctx, o.GroupVersionKind(), o.ID())
	if now == nil {
		return false, err
	}
	return earlier.GetUID() == now.GetUID(), nil
}
