package apply

import (
	"context"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Options are those of one `render apply`.
type Options struct {
	DryRun bool
	// Preflight is a dry run for a caller that has yet to install the machines. It leaves out the checks
	// which that satisfies: the versions of etcd and of static pods, and the files that pods name.
	Preflight bool
	Allow     change.Permits
	// Print takes a line for each object that changes.
	Print func(line string)
}

// run is one `render apply`. It stores the applied set again after each stage. That fails if
// another apply has begun meanwhile, so the earlier of two applies stops.
type run struct {
	Applier
	Options
	applied *appliedSet
	// poolsPending is true while Cluster API is missing.
	poolsPending bool
}

// Run brings a cluster that has been bootstrapped to the output.
func (a Applier) Run(ctx context.Context, options Options) error {
	r := &run{Applier: a, Options: options}
	steps := []func(context.Context) error{r.check, r.checkClusterAPI, r.dryRun}
	if !options.DryRun && !options.Preflight {
		steps = append(steps, r.enter, r.applyManifests, r.applyRest, r.prune, r.finish)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkClusterAPI(ctx context.Context) error {
	missing, err := r.MissingForPools(ctx)
	if err != nil || missing == "" {
		return err
	}
	r.Log("pools/ is left out: Cluster API is not installed (%s). "+
		"Install it, or add it to the add-ons, and apply again", missing)
	r.poolsPending = true
	return nil
}

// laterDirs returns the directories that are applied after manifests/.
func (r *run) laterDirs() []string {
	if r.poolsPending {
		return []string{asset.Addons}
	}
	return []string{asset.Addons, asset.Pools}
}

// objects returns all that this run applies.
func (r *run) objects() []object.Object {
	return r.Assets.objectsIn(append([]string{asset.Manifests}, r.laterDirs()...)...)
}

// dryRun has the API validate every object, and prints what will change.
func (r *run) dryRun(ctx context.Context) error {
	var refused diag.Diagnostics
	for _, o := range r.objects() {
		action, err := r.API.DryRun(ctx, o)
		diagnostics, final := diag.As(err)
		switch {
		case final:
			refused = append(refused, diagnostics...)
		case err != nil:
			return err
		case action != kube.Unchanged:
			r.Print(string(action) + " " + o.ID().String())
		}
	}
	r.printPrunes()
	return refused.Err()
}

// enter makes the output the cluster's current revision. It is the first write of a run.
func (r *run) enter(ctx context.Context) error {
	r.applied.enter(r.Assets)
	if err := r.storeAppliedSet(ctx); err != nil {
		return err
	}
	if err := r.Assets.noteApplied(); err != nil {
		r.Log("warning: this directory cannot record the apply, so taking it back will need --allow %s: %v",
			Rollback, err)
	}
	return nil
}

func (r *run) applyManifests(ctx context.Context) error {
	stages := map[stage][]object.Object{}
	for _, o := range r.Assets.Objects[asset.Manifests] {
		stage := stageOf(o.ID())
		stages[stage] = append(stages[stage], o)
	}
	for stage := range stageCount {
		if err := r.apply(ctx, asset.Manifests+"/", stages[stage], nil); err != nil {
			return err
		}
		if err := r.awaitStage(ctx, stage, stages[stage]); err != nil {
			return err
		}
		if err := r.storeAppliedSet(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitStage waits for what the next stage depends on.
func (r *run) awaitStage(ctx context.Context, stage stage, objects []object.Object) error {
	switch stage {
	case settingsStage:
		return r.awaitCertificates(ctx)
	case apiServerStage, controllersStage:
		return r.awaitRollouts(ctx, objects)
	}
	return nil
}

// applyRest waits for rollouts only once everything is in: a workload may need a worker, and the worker an add-on.
func (r *run) applyRest(ctx context.Context) error {
	if err := r.ApplyDirs(ctx, r.laterDirs()...); err != nil {
		return err
	}
	if err := r.awaitRollouts(ctx, r.objects()); err != nil {
		return err
	}
	return r.storeAppliedSet(ctx)
}

func (r *run) finish(ctx context.Context) error {
	if err := r.Finish(ctx, r.poolsPending); err != nil {
		return err
	}
	r.Log("the cluster %s is at the revision %s", r.Assets.Record.Name, r.Assets.Revision)
	return nil
}

const storingAppliedSet = "the API to store the applied set"

func (r *run) storeAppliedSet(ctx context.Context) error {
	return r.until(ctx, storingAppliedSet, func(ctx context.Context) error { return r.applied.write(ctx, r.API) })
}
