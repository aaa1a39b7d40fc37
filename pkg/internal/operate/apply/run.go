package apply

import (
	"context"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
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
	// PrintKept, if set, takes in place of Print the lines for objects that stay although the output lacks them.
	PrintKept func(line string)
}

// run is one `render apply`. It stores the applied set again after each stage. That fails if
// another apply has begun meanwhile, so the earlier of two applies stops.
type run struct {
	Applier
	Options
	applied *appliedSet
	running record.Record
	// formerEncryption is what the applied set's FormerEncryption becomes with this output.
	formerEncryption []record.Encryption
	// takesOver is true if the bootstrap has not applied all of its add-ons.
	takesOver bool
	// poolsPending is true while Cluster API is missing.
	poolsPending bool

	previews map[object.ID]kube.Preview
	// unchecked has the objects that the dry run could not validate, since a webhook did not answer, and its name.
	unchecked map[object.ID]string
	// blocked has an error for each object that has to be recreated, and may not be.
	blocked map[object.ID]diag.Diagnostics
	// holders has the stale Namespaces and CRDs that stay, each with an object that would go with it.
	holders map[object.ID]object.ID
	// redefined has the kinds whose definition this run changes.
	redefined redefinitions
	machines  machinePlan
}

// Run brings a cluster that has been bootstrapped to the output.
func (a Applier) Run(ctx context.Context, options Options) error {
	r := &run{
		Applier:   a,
		Options:   options,
		previews:  map[object.ID]kube.Preview{},
		unchecked: map[object.ID]string{},
		blocked:   map[object.ID]diag.Diagnostics{},
		holders:   map[object.ID]object.ID{},
		redefined: redefinitions{},
	}
	steps := []func(context.Context) error{r.check, r.checkClusterAPI, r.dryRun, r.printRewrites}
	if !options.Preflight {
		steps = append(steps, r.checkFiles)
	}
	if options.DryRun || options.Preflight {
		steps = append(steps, r.reportBlocked)
	} else {
		steps = append(steps,
			r.unblockWebhooks, r.enter, r.revokeTokens, r.applyManifests, r.applyRest, r.prune,
			r.finishEncryption, r.reportBlocked, r.finish)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkClusterAPI(ctx context.Context) error {
	return r.ask(ctx, listingKinds, func(ctx context.Context) error {
		missing, err := r.firstMissingKind(ctx)
		if missing != "" {
			r.Log("pools/ is left out: Cluster API is not installed (%s). "+
				"Install it, or add it to the add-ons, and apply again", missing)
			r.poolsPending = true
		}
		return err
	})
}

// laterDirs returns the directories that are applied after manifests/.
func (r *run) laterDirs() []string {
	if r.poolsPending {
		return []string{asset.Addons}
	}
	return []string{asset.Addons, asset.Pools}
}

// objects returns all that this run is to apply.
func (r *run) objects() []object.Object {
	return r.Assets.objectsIn(append([]string{asset.Manifests}, r.laterDirs()...)...)
}

// enter makes the output the cluster's current revision. The directory notes that beforehand too,
// or after a kill in between it would take its own apply for a colleague's.
func (r *run) enter(ctx context.Context) error {
	_ = r.Assets.noteApplied(r.Assets.lastApplied(r.applied), r.Assets.Revision) // the second note warns
	r.applied.enter(r.Assets)
	r.applied.moveEndpoint(r.running.Endpoint.Host, r.Assets.Record.Endpoint.Host)
	r.applied.FormerEncryption = r.formerEncryption
	r.machines.enterIn(r.applied)
	if err := r.storeAppliedSet(ctx); err != nil {
		return err
	}
	if err := r.Assets.noteApplied(r.Assets.Revision); err != nil {
		r.Log("warning: this directory cannot record the apply, so taking it back will need --allow %s: %v",
			Rollback, err)
	}
	if !r.takesOver {
		return nil
	}
	return r.until(ctx, takingRecord, func(ctx context.Context) error {
		return r.setRecord(ctx, map[string]*string{record.BootstrappedKey: new("true"), record.AddonsPendingKey: nil})
	})
}

// applyBatch leaves out what is blocked, and recreates what has to be.
func (r *run) applyBatch(ctx context.Context, b *batch) error {
	b.leaveOut(r.isBlocked)
	b.write = r.write
	return b.apply(ctx)
}

func (r *run) applyManifests(ctx context.Context) error {
	stages := map[stage][]object.Object{}
	for _, o := range r.Assets.Objects[asset.Manifests] {
		stage := stageOf(o.ID())
		stages[stage] = append(stages[stage], o)
	}
	for stage := range stageCount {
		if err := r.applyBatch(ctx, r.newBatch(asset.Manifests+"/", stages[stage])); err != nil {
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
		if err := r.awaitCertificates(ctx); err != nil {
			return err
		}
		return r.awaitVIPs(ctx)
	case apiServerStage, controllersStage:
		return r.awaitRollouts(ctx, objects)
	}
	return nil
}

// applyRest waits for rollouts only once everything is in: a workload may need a worker, and the worker an add-on.
func (r *run) applyRest(ctx context.Context) error {
	rest := r.batchOf(r.laterDirs()...)
	rest.leaveOut(r.machines.holdsBack)
	if err := r.applyBatch(ctx, rest); err != nil {
		return err
	}
	rest.logApplied()
	if err := r.revokeAccess(ctx); err != nil {
		return err
	}
	if err := r.awaitReplacements(ctx); err != nil {
		return err
	}
	if err := r.applyBatch(ctx, r.newBatch("the pools that shrink", r.machines.heldBack)); err != nil {
		return err
	}
	written := slices.DeleteFunc(r.objects(), func(o object.Object) bool { return r.isBlocked(o) || r.leavesAlone(o) })
	if err := r.awaitRollouts(ctx, written); err != nil {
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
