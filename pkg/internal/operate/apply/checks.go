package apply

import (
	"context"
	"crypto/x509"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// The permits that only an apply takes.
const (
	Rollback        change.Permit = "rollback"
	Overwrite       change.Permit = "overwrite"
	PruneNamespaces change.Permit = "prune-namespaces"
	PruneCRDs       change.Permit = "prune-crds"
	PruneNetwork    change.Permit = "prune-network"
	PruneVolumes    change.Permit = "prune-volumes"
)

// Permits lists what `render apply --allow` takes besides the permits for a change to the config.
var Permits = change.Permits{Rollback, Overwrite, change.Skew, PruneNamespaces, PruneCRDs, PruneNetwork, PruneVolumes}

// check reads the applied set, and refuses an output that this cluster should not get. It changes nothing.
func (r *run) check(ctx context.Context) error {
	running, err := r.runningRecord(ctx)
	if err != nil {
		return err
	}
	r.applied, err = readAppliedSet(ctx, r.API)
	if err != nil {
		return err
	}
	server, err := kube.Get[version.Info](ctx, r.API, "/version")
	if err != nil {
		return err
	}
	running.Kubernetes = runningVersion(running.Kubernetes, server.GitVersion, r.Assets.Record.Kubernetes)
	skew, err := r.skew(ctx, running.Kubernetes, server.GitVersion)
	if err != nil {
		return err
	}
	breaks := change.Breaks(running, r.Assets.Record)
	if skew != "" {
		breaks = append(breaks, change.Breakage{Permit: change.Skew, Message: skew})
	}
	breaks = append(breaks, r.applied.conflicts(r.Assets, r.Assets.lastApplied())...)

	var refused diag.Diagnostics
	for _, b := range breaks {
		if !r.Allow.Has(b.Permit) {
			refusal := r.Assets.errorf("%s; to go on regardless, add --allow %s", b.Message, b.Permit)
			refused = append(refused, refusal...)
		}
	}
	return refused.Err()
}

// runningRecord returns the cluster's record, if this is the output's cluster and its bootstrap has finished.
func (r *run) runningRecord(ctx context.Context) (record.Record, error) {
	live, err := kube.Get[corev1.ConfigMap](ctx, r.API, kube.SystemConfigMaps+"/"+record.ConfigMapName)
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case unknownCA || apierrors.IsUnauthorized(err):
		err = r.Assets.errorf("the cluster that answers has another CA than this output; nothing is applied")
		return record.Record{}, err
	case err != nil && !apierrors.IsNotFound(err):
		return record.Record{}, err
	case live.Data[record.BootstrappedKey] == "":
		return record.Record{}, errors.New("the cluster has not finished its bootstrap; " +
			"`journalctl -u render-bootstrap` on the first control-plane node says what it waits for")
	}
	return record.Parse(live.Data)
}
