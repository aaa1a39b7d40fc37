package apply

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// machinePlan is what a run does to the machines of Cluster API. None is deleted before those that the same change
// adds are Ready. What that takes goes into the applied set, since a rerun finds the new deployments already there.
type machinePlan struct {
	// lost counts the machines that are deleted, by pool.
	lost map[string]int
	// needed counts the machines that have to be Ready first, by MachineDeployment.
	needed map[object.ID]int
	// heldBack are the MachineDeployments that shrink, and have to wait for that.
	heldBack []object.Object
	// released are the objects that stay in the cluster, and leave the applied set.
	released []object.ID
}

// growth is a MachineDeployment that is new, or may have more machines than before.
type growth struct {
	id   object.ID
	size change.Size
	// has is how many machines it has now.
	has int
}

func (r *run) planMachines(ctx context.Context) error {
	released, err := r.findReleased(ctx)
	if err != nil {
		return err
	}
	plan := machinePlan{lost: map[string]int{}, needed: map[object.ID]int{}, released: released}
	for _, e := range r.prunable() {
		if !change.IsMachineDeployment(e.ID) || slices.Contains(released, e.ID) {
			continue
		}
		live, err := r.API.Find(ctx, e.kind(), e.ID)
		if err != nil {
			return err
		}
		if live != nil && kube.IsOwn(live) {
			plan.lose(live, replicasOf(live))
		}
	}
	var growing []growth
	var shrinking []object.Object
	for _, o := range r.objects() {
		if !change.IsMachineDeployment(o.ID()) {
			continue
		}
		size := change.SizeOf(o)
		live := r.previews[o.ID()].Live
		has := replicasOf(live)
		plan.lose(live, has-size.Most)
		needed := 0
		if e := r.applied.find(o.ID()); e != nil {
			needed = e.Needed
		}
		// One that an earlier run was still waiting for stays a replacement, also if it is now to have fewer.
		switch isAwaited := needed > countAt(live, "status", "availableReplicas"); {
		case has > size.Most && !isAwaited:
			shrinking = append(shrinking, o)
		case needed > 0:
			plan.needed[o.ID()] = min(max(needed, size.Least), size.Most)
		case size.Most > capacityOf(live) || size.Least > has:
			growing = append(growing, growth{o.ID(), size, has})
		}
	}
	plan.replaceWith(growing)
	if len(plan.needed) > 0 {
		plan.heldBack = shrinking
	}
	r.machines = plan
	return nil
}

func (p *machinePlan) lose(live *unstructured.Unstructured, count int) {
	if count > 0 {
		p.lost[live.GetLabels()[record.PoolLabel]] += count
	}
}

// replaceWith sets how many machines each growing deployment needs. One that scales by itself would start at its
// minimum, which may be none, so those share out what the others do not make up for.
func (p *machinePlan) replaceWith(growing []growth) {
	missing := sum(p.lost)
	if missing == 0 {
		clear(p.needed)
		return
	}
	for _, g := range growing {
		p.needed[g.id] = max(g.has, g.size.Least)
		missing -= p.needed[g.id] - g.has
	}
	for grew := true; grew; {
		grew = false
		for _, g := range growing {
			if missing > 0 && p.needed[g.id] < g.size.Most {
				p.needed[g.id]++
				missing--
				grew = true
			}
		}
	}
	maps.DeleteFunc(p.needed, func(_ object.ID, count int) bool { return count == 0 })
}

func (p *machinePlan) holdsBack(o object.Object) bool {
	return slices.ContainsFunc(p.heldBack, func(held object.Object) bool { return held.ID() == o.ID() })
}

func (p *machinePlan) enterIn(set *appliedSet) {
	for _, id := range p.released {
		set.forget(id)
	}
	for id, count := range p.needed {
		set.find(id).Needed = count
	}
}

func (p *machinePlan) print(print func(string)) {
	for _, pool := range slices.Sorted(maps.Keys(p.lost)) {
		line := fmt.Sprintf("%s %s", change.Destroy, change.CountOf(p.lost[pool], "machine"))
		if pool != "" {
			line += " of the pool " + pool
		}
		if len(p.needed) > 0 {
			line += ", once the replacements are Ready"
		}
		print(line)
	}
}

// awaitReplacements waits for the machines that take the place of those which go.
func (r *run) awaitReplacements(ctx context.Context) error {
	deployments := slices.DeleteFunc(r.objects(), func(o object.Object) bool { return r.machines.needed[o.ID()] == 0 })
	return r.until(ctx, "the new machines, before any other is deleted", func(ctx context.Context) error {
		var first error
		for _, o := range deployments {
			first = cmp.Or(first, r.checkReady(ctx, o, r.machines.needed[o.ID()]))
		}
		return first
	})
}

func (r *run) checkReady(ctx context.Context, deployment object.Object, needed int) error {
	target, err := r.API.PathOf(ctx, deployment)
	if err != nil {
		return err
	}
	w, err := kube.Get[workload](ctx, r.API, target)
	if err != nil {
		return err
	}
	if w.Spec.Replicas < needed { // the autoscaler adds a machine only for pods that have already lost theirs
		err := kube.Merge(ctx, r.API, target, map[string]map[string]int{"spec": {"replicas": needed}})
		if err != nil {
			return err
		}
	}
	if w.Status.AvailableReplicas < needed {
		return fmt.Errorf("%s has %d of %d Ready", deployment.ID(), w.Status.AvailableReplicas, needed)
	}
	return nil
}

// drainLastPools deletes the machines and then the Cluster first, if the run also prunes what Cluster API needs for
// that. Without the control plane's CRD it never lets the Cluster go, and the namespace stays Terminating.
func (r *run) drainLastPools(ctx context.Context) error {
	if !slices.ContainsFunc(r.prunable(), isSharedByPools) {
		return nil
	}
	if err := r.pruneAndAwait(ctx, change.IsMachineDeployment, "its machines are still being drained"); err != nil {
		return err
	}
	isCluster := func(id object.ID) bool { return id.Group == "cluster.x-k8s.io" && id.Kind == "Cluster" }
	return r.pruneAndAwait(ctx, isCluster, "Cluster API is still deleting it")
}

// pruneAndAwait deletes some of the stale objects, and waits for their finalizers.
func (r *run) pruneAndAwait(ctx context.Context, matches func(object.ID) bool, meanwhile string) error {
	stale := slices.DeleteFunc(r.prunable(), func(e *entry) bool { return !matches(e.ID) })
	for _, e := range stale {
		if err := r.delete(ctx, e); err != nil {
			return err
		}
	}
	return r.until(ctx, "the pools to go", func(ctx context.Context) error {
		for _, e := range stale {
			live, err := r.API.Find(ctx, e.kind(), e.ID)
			if err != nil {
				return err
			}
			if live != nil && kube.IsOwn(live) {
				return fmt.Errorf("%s is there, so %s", e, meanwhile)
			}
		}
		return nil
	})
}

func replicasOf(live *unstructured.Unstructured) int { return countAt(live, "spec", "replicas") }

// countAt returns 0 for nil.
func countAt(live *unstructured.Unstructured, fields ...string) int {
	if live == nil {
		return 0
	}
	count, _, _ := unstructured.NestedInt64(live.Object, fields...)
	return int(count)
}

// capacityOf returns the most machines that a live deployment may have. Cluster API gives it replicas even if
// it scales by itself.
func capacityOf(live *unstructured.Unstructured) int {
	if live == nil {
		return 0
	}
	return max(replicasOf(live), change.BoundsOf(live).Most)
}

func sum(counts map[string]int) int {
	total := 0
	for _, count := range counts {
		total += count
	}
	return total
}
