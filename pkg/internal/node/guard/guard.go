// Package guard runs on every control-plane node for good. It brings the control plane back when
// it is gone, keeps the pods to do that with, renews the node's certificates, and decides on kubelets'.
package guard

import (
	"context"
	"os"
	"path"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/boot"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/renew"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Run guards this control-plane node, or renews the certificates of this member of etcd, until ctx ends.
func Run(ctx context.Context, log progress.Log) error {
	node, err := host.Local("/").Identity()
	if err != nil {
		return err
	} else if node.Hosting == "" && !node.Etcd || len(node.Addresses) == 0 {
		return diag.Errorf("this runs on a control-plane node or a member of etcd, and %s is neither", node.Name)
	}
	if err := os.MkdirAll(paths.State, 0o700); err != nil {
		return err
	}
	log("guarding %s of the cluster %s", node.Name, node.Cluster)
	for ctx.Err() == nil && err == nil {
		err = session(ctx, node, log)
	}
	return err
}

const renewEvery = 3 * time.Second

// session lasts until the guard needs new connections.
func session(ctx context.Context, node record.Identity, log progress.Log) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	renewer := &renewer{renew.Node{Identity: node, Root: "/"}, log, end}
	offline := func(ctx context.Context) error { _, err := renewer.renew(ctx); return err }
	if node.Hosting == "" {
		repeat(ctx, renewEvery, "renewing certificates", offline, log)
		return nil
	}
	if err := offline(ctx); err != nil { // before anything is seeded: the machine may have been off for long
		log("renewing certificates: %v", err)
	}
	credentials, err := kube.Load(path.Join(paths.Keys, string(pki.Guard), "kubeconfig"))
	if err != nil {
		return err
	}
	plane, err := boot.NewPlane(node, credentials, log)
	if err != nil {
		return err
	}

	var jobs sync.WaitGroup
	every := func(period time.Duration, what string, job func(context.Context) error) {
		jobs.Go(func() { repeat(ctx, period, what, job, log) })
	}
	approver := newApprover(plane.API, log)
	every(time.Second, "watching certificate requests", approver.watch)
	every(500*time.Millisecond, "deciding on certificate requests", approver.decide)
	every(renewEvery, "renewing certificates", func(ctx context.Context) error { return renewer.follow(ctx, plane.API) })
	if node.Hosting == record.SelfHosted {
		hostname, err := os.Hostname()
		if err != nil {
			return err
		}
		every(500*time.Millisecond, "looking after the control plane", newRescuer(plane, hostname, log).tend)
		every(2*time.Second, "keeping known good pods", newKeeper(plane, log).learn)
	}
	jobs.Wait()
	return nil
}

// Errors are usual for a moment, as when the API restarts, so only those that last are logged.
const (
	complainAfter = 30 * time.Second
	complainEvery = 5 * time.Minute
)

func repeat(ctx context.Context, period time.Duration, what string, job func(context.Context) error, log progress.Log) {
	var next time.Time
	for {
		switch err := job(ctx); {
		case err == nil:
			next = time.Time{}
		case next.IsZero():
			next = time.Now().Add(complainAfter)
		case time.Now().After(next):
			log("%s: %v", what, err)
			next = time.Now().Add(complainEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
	}
}
