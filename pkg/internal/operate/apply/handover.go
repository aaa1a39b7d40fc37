package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

var machineDeployment = schema.FromAPIVersionAndKind("cluster.x-k8s.io/v1beta2", "MachineDeployment")

// isSharedByPools reports whether every pool's machines depend on an object. An entry does not say
// which directory it came from, but only those of pools/ are guarded like a Namespace without being one.
func isSharedByPools(e *entry) bool {
	switch e.Kind {
	case "Namespace":
		return e.Name == record.PoolNamespace
	case "CustomResourceDefinition":
		return e.Name == "rendercontrolplanes.controlplane.cluster.x-k8s.io"
	}
	return e.Guarded == change.PruneNamespaces
}

// findReleased returns the stale objects that stay for machines which someone else now looks after.
func (r *run) findReleased(ctx context.Context) ([]object.ID, error) {
	var deployed []string
	for _, o := range r.Assets.Objects[asset.Pools] {
		if change.IsMachineDeployment(o.ID()) {
			deployed = append(deployed, o.Unstructured().GetLabels()[record.PoolLabel])
		}
	}
	var released, shared []object.ID
	for _, e := range r.applied.stale(r.Assets) {
		if isSharedByPools(e) {
			shared = append(shared, e.ID)
			continue
		}
		if e.Namespace != record.PoolNamespace {
			continue
		}
		live, err := r.API.Find(ctx, e.kind(), e.ID)
		if err != nil {
			return nil, err
		}
		if live != nil && change.IsHandedOver(live.GetLabels()[record.PoolLabel], r.Assets.Record, deployed) {
			released = append(released, e.ID)
		}
	}
	if len(shared) == 0 {
		return released, nil
	}
	deployments, err := r.API.FindAll(ctx, machineDeployment, record.PoolNamespace)
	isHandedOver := func(live *unstructured.Unstructured) bool { // by this run, or by an earlier one
		id := object.ID{
			Group:     machineDeployment.Group,
			Kind:      machineDeployment.Kind,
			Namespace: record.PoolNamespace,
			Name:      live.GetName(),
		}
		isManaged := r.Assets.has(id) || r.applied.find(id) != nil && !slices.Contains(released, id)
		return !isManaged && live.GetDeletionTimestamp() == nil
	}
	if slices.ContainsFunc(deployments, isHandedOver) {
		released = append(released, shared...)
	}
	return released, err
}
