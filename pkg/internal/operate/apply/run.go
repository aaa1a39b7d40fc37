package apply

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// appliedFile is where an output's directory remembers the last revision that was applied from it.
const appliedFile = ".render-applied"

// Options are those of one `render apply`.
type Options struct {
	DryRun bool
	Allow  change.Permits
	// Print takes a line for each object that changes.
	Print func(line string)
}

// run keeps nothing but the ledger, which it writes before it changes anything. So it is safe to kill.
type run struct {
	Applier
	Options
	ledger      *ledger
	lastApplied string
	// directories leaves out pools/ while Cluster API is missing.
	folders []string
}

// Run brings a cluster that has been bootstrapped to the output.
func (a Applier) Run(ctx context.Context, options Options) error {
	a = a.compat()
	marker, _ := os.ReadFile(filepath.Join(a.Assets.Dir, appliedFile)) // none in a fresh directory
	r := &run{Applier: a, Options: options, lastApplied: strings.TrimSpace(string(marker)), folders: []string{asset.Manifests, asset.Addons, asset.Pools}}
	if err := r.check(ctx); err != nil {
		return err
	}
	missing, err := r.MissingForPools(ctx)
	if err != nil {
		return err
	}
	if missing != "" {
		r.Log("pools/ is left out: Cluster API is not installed (%s). Install it, or add it to the add-ons, and apply again", missing)
		r.folders = r.folders[:2]
	}
	if err := r.rehearse(ctx); err != nil || r.DryRun {
		return err
	}
	r.ledger.enter(r.Assets)
	if err := r.writeLedger(ctx); err != nil {
		return err
	}
	if err := durable.WriteFile(filepath.Join(r.Assets.Dir, appliedFile), []byte(r.Assets.Revision+"\n"), 0o644); err != nil {
		r.Log("warning: this directory cannot note the apply, so taking it back will need --allow %s: %v", Rollback, err)
	}
	for _, step := range []func(context.Context) error{r.applyManifests, r.applyRest, r.prune} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := r.Finish(ctx, missing != ""); err != nil {
		return err
	}
	r.Log("the cluster %s is at the revision %s", r.Assets.Record.Name, r.Assets.Revision)
	return nil
}

func (r *run) writeLedger(ctx context.Context) error {
	return r.until(ctx, "the API to take the ledger", func(ctx context.Context) error { return r.ledger.write(ctx, r.API) })
}

// rehearse has the API judge every object before any is changed, and prints what will be.
func (r *run) rehearse(ctx context.Context) error {
	var refused diag.Diagnostics
	for _, folder := range r.folders {
		for _, o := range r.Assets.Objects[folder] {
			verb, err := r.API.DryRun(ctx, o)
			if diagnostics, final := diag.As(err); final {
				refused = append(refused, diagnostics...)
			} else if err != nil {
				return err
			} else if verb != "" {
				r.Print(verb + " " + o.ID().String())
			}
		}
	}
	for _, e := range r.ledger.stale(r.Assets) {
		if r.spares(e) {
			r.Print("keep " + e.String() + ", which the output no longer has; to prune it, add --allow " + string(e.Guarded))
		} else {
			r.Print("prune " + e.String())
		}
	}
	return refused.Err()
}

// applyManifests keeps to the order of an upgrade: no program is ever newer than an API server.
func (r *run) applyManifests(ctx context.Context) error {
	const settings, apiServer, controllers, others = 0, 1, 2, 3
	var stages [4][]object.Object
	for _, o := range r.Assets.Objects[asset.Manifests] {
		stage := others
		switch id := o.ID(); {
		case kube.Rank(id.Kind) < 0:
			stage = settings
		case id.Kind != "DaemonSet" || id.Namespace != "kube-system":
		case id.Name == staticpod.APIServer:
			stage = apiServer
		case slices.Contains(staticpod.Plane, id.Name):
			stage = controllers
		}
		stages[stage] = append(stages[stage], o)
	}
	for stage, objects := range stages {
		if err := r.apply(ctx, asset.Manifests+"/", objects, nil); err != nil {
			return err
		}
		var err error
		switch stage {
		case settings:
			err = r.awaitCertificates(ctx)
		case apiServer, controllers:
			err = r.awaitRollouts(ctx, objects)
		}
		if err == nil {
			err = r.writeLedger(ctx) // which fails if another apply has begun
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// applyRest waits only once all is in, since a workload may need a worker, and that an add-on.
func (r *run) applyRest(ctx context.Context) error {
	if err := r.ApplyDirs(ctx, slices.Clone(r.folders[1:])...); err != nil {
		return err
	}
	for _, folder := range r.folders {
		if err := r.awaitRollouts(ctx, r.Assets.Objects[folder]); err != nil {
			return err
		}
	}
	return r.writeLedger(ctx)
}

// Begin starts the ledger of a new cluster.
func (a Applier) Begin(ctx context.Context) error {
	a = a.compat()
	return a.until(ctx, "the API to take the ledger", func(ctx context.Context) error {
		l, err := readLedger(ctx, a.API)
		if err != nil {
			return err
		}
		l.enter(a.Assets)
		return l.write(ctx, a.API)
	})
}

// Finish records that the cluster is at this output.
func (a Applier) Finish(ctx context.Context, poolsPending bool) error {
	a = a.compat()
	return a.until(ctx, "the API to take the record", func(ctx context.Context) error {
		return a.API.SetData(ctx, record.ConfigMapName, map[string]string{
			record.BootstrappedKey: "true", record.RevisionKey: a.Assets.Revision, record.PoolsPendingKey: strconv.FormatBool(poolsPending),
		})
	})
}
