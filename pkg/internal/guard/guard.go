// Package guard runs on every master for good. It brings the control plane back when
// it is gone, keeps the pods to do that with, and decides on kubelets' certificates.
package guard

import (
	"context"
	"os"
	"path"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/boot"
	"github.com/renderer/renderer/pkg/internal/config"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/kube"
	"github.com/renderer/renderer/pkg/internal/pki"
	"github.com/renderer/renderer/pkg/internal/progress"
)

// Run guards this master until ctx ends.
func Run(ctx context.Context, log progress.Log) error {
	node, err := host.ThisMaster()
	if err != nil {
		return err
	}
	plane, err := boot.NewPlane(node, path.Join(host.Keys, string(pki.Guard), "kubeconfig"), log)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(host.State, 0o700); err != nil {
		return err
	}
	log("guarding %s of the cluster %s", node.Name, node.Cluster)

	var jobs sync.WaitGroup
	every := func(period time.Duration, what string, job func(context.Context) error) {
		jobs.Go(func() { repeat(ctx, period, what, job, log) })
	}
	approver := newApprover(plane.API, log)
	every(time.Second, "watching certificate requests", approver.watch)
	every(500*time.Millisecond, "deciding on certificate requests", approver.decide)
	every(5*time.Second, "labelling this node", func(ctx context.Context) error { return label(ctx, plane) })
	if node.Hosting == config.SelfHosted {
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

// label gives this node the role label, which a kubelet may not give itself.
func label(ctx context.Context, plane *boot.Plane) error {
	self := kube.Nodes + "/" + plane.Node.Name
	node, err := kube.Get[corev1.Node](ctx, plane.API, self)
	if _, labelled := node.Labels[config.MasterRole]; err != nil || labelled {
		return err
	}
	type labels = map[string]string
	return kube.Merge(ctx, plane.API, self, map[string]map[string]labels{"metadata": {"labels": {config.MasterRole: ""}}})
}
