package guard

import (
	"context"
	"errors"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/installed"
	"github.com/renderer/renderer/pkg/internal/node/renew"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// renewer keeps this node's certificates valid, and true to the last record of the cluster that it saw.
// It never waits for the API, which may be down for want of those very certificates.
type renewer struct {
	guard
	// reconnect is called when the guard's own connections use a certificate that is about to expire.
	reconnect func()
}

const (
	// clientReload is how long a Kubernetes client may keep a connection after its certificate's file has changed.
	clientReload = 6 * time.Minute
	// recordTimeout keeps an API that hangs from holding up a renewal.
	recordTimeout = 2 * time.Second
)

func (r *renewer) renewOffline(ctx context.Context) error { return r.renew(ctx, r.savedRecord()) }

// followCluster saves the cluster's record, renews by it, and tells `render apply` so.
func (r *renewer) followCluster(ctx context.Context, api *kube.Client) error {
	saveErr := r.saveRecord(ctx, api)
	rec := r.savedRecord()
	if err := errors.Join(saveErr, r.renew(ctx, rec)); err != nil || rec == nil {
		return err
	}
	// A kubelet may not give itself the role label.
	return r.annotateNode(ctx, api, record.CertifiedAnnotation, rec.CertificateDigest(), record.ControlPlaneRole)
}

func (r *renewer) saveRecord(ctx context.Context, api *kube.Client) error {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	data, err := api.RecordData(ctx)
	if err != nil {
		return err
	}
	text := data[record.DataKey]
	if saved, err := r.machine.ReadFile(paths.LastRecord); err == nil && string(saved) == text {
		return nil
	}
	if _, err := record.Parse(data); err != nil {
		return err
	}
	return r.machine.WriteFile(paths.LastRecord, []byte(text), 0o644)
}

func (r *renewer) renew(ctx context.Context, rec *record.Record) error {
	node := renew.Node{Identity: r.node, Host: r.machine.Host}
	if !node.Due(rec) {
		return nil
	}
	var renewals []renew.Renewal
	// During an install, the certificates may be those of a CA that the node is only about to get.
	failures := errors.New("an install is at work")
	lockErr := installed.UnlessLocked(r.machine.Host, func() error {
		renewals, failures = node.Leaves(rec)
		return nil
	})
	if lockErr != nil {
		return lockErr
	}
	reconnect := false
	for _, renewal := range renewals {
		r.log.Info("reissued a certificate", "file", renewal.Name+".crt", "reason", renewal.Reason)
		if renewal.Left >= clientReload {
			continue
		}
		failures = errors.Join(failures, r.restartClient(ctx, renewal.Holder))
		if renewal.Holder == pki.Guard || renewal.Holder == pki.Kubelet { // the guard also probes as the kubelet
			reconnect = true
		}
	}
	if reconnect { // last, since it ends ctx
		r.reconnect()
	}
	return failures
}

// restartClient restarts a program whose connections would outlast their certificate.
// The API server and etcd need no restart: they read theirs again by themselves.
func (r *renewer) restartClient(ctx context.Context, holder pki.Holder) error {
	switch holder {
	case pki.Kubelet:
		return r.machine.RestartKubelet(ctx)
	case pki.ControllerManager, pki.Scheduler:
		return r.machine.RestartProgram(string(holder))
	}
	return nil
}
