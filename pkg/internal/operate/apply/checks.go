package apply

import (
	"context"
	"errors"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// The permits that only an apply takes.
const (
	Rollback  change.Permit = "rollback"
	Overwrite change.Permit = "overwrite"
)

// Permits lists what `render apply --allow` takes besides the permits for a change to the config.
var Permits = change.Permits{
	Rollback, Overwrite, change.Skew, change.Recreate,
	change.PruneNamespaces, change.PruneCRDs, change.PruneNetwork, change.PruneVolumes, change.Rotation,
}

// check reads the applied set, and refuses an output that this cluster should not get. It changes nothing.
func (r *run) check(ctx context.Context) error {
	if err := r.readRecord(ctx); err != nil {
		return err
	}
	var breaks []change.Breakage
	err := r.ask(ctx, "the API", func(ctx context.Context) error {
		var err error
		breaks, err = r.findBreaks(ctx)
		return err
	})
	if err != nil {
		return err
	}
	var refused diag.Diagnostics
	for _, b := range breaks {
		if !r.Allow.Has(b.Permit) {
			refusal := r.Assets.errorf("%s; to go on regardless, add --allow %s", b.Message, b.Permit)
			refused = append(refused, refusal...)
		}
	}
	return refused.Err()
}

func (r *run) findBreaks(ctx context.Context) ([]change.Breakage, error) {
	applied, err := readAppliedSet(ctx, r.API)
	if err != nil {
		return nil, err
	}
	r.applied = applied
	if err := r.resolveIdentities(ctx); err != nil {
		if _, silent := kube.SilentWebhook(err); !silent { // the prune asks again
			return nil, err
		}
	}
	server, err := kube.Get[version.Info](ctx, r.API, "/version")
	if err != nil {
		return nil, err
	}
	want := r.Assets.Record
	running := r.running
	running.Kubernetes = runningVersion(running.Kubernetes, server.GitVersion, want.Kubernetes)
	skew, err := r.skew(ctx, running.Kubernetes, server.GitVersion)
	if err != nil {
		return nil, err
	}
	encryption, err := r.encryptionBreaks(ctx)
	if err != nil {
		return nil, err
	}
	breaks := append(change.Breaks(running, want), encryption...)
	breaks = append(breaks, change.DroppedEndpoints(applied.FormerEndpoints, running, want)...)
	if !maps.Equal(running.Roots, want.Roots) {
		const message = "this output is at another phase of a rotation than the cluster, " +
			"and only `render deploy` can tell whether the machines are ready for that"
		breaks = append(breaks, change.Breakage{Permit: change.Rotation, Message: message})
	}
	if skew != "" {
		breaks = append(breaks, change.Breakage{Permit: change.Skew, Message: skew})
	}
	return append(breaks, applied.conflicts(r.Assets, r.Assets.lastApplied(applied))...), nil
}

// readRecord goes on only if this is the output's cluster, and its bootstrap has come as far as the add-ons.
func (r *run) readRecord(ctx context.Context) error {
	var data map[string]string
	err := r.ask(ctx, "the API", func(ctx context.Context) (err error) {
		data, err = r.API.RecordData(ctx)
		switch {
		case kube.IsOtherCA(err):
			return r.Assets.errorf("the cluster that answers has another CA than this output; nothing is applied")
		case apierrors.IsNotFound(err):
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	r.takesOver = data[record.AddonsPendingKey] != ""
	if data[record.BootstrappedKey] == "" && !r.takesOver {
		return errors.New("the cluster has not finished its bootstrap; " +
			"`journalctl -u render-bootstrap` on the first control-plane node says what it waits for")
	}
	r.running, err = record.Parse(data)
	return err
}
