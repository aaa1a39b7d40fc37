// Package guard is `render guard`, which runs on every control-plane node and etcd member for as long as the
// machine does. Each of its jobs is a loop that tries again after any error:
//
//   - recovery starts bootstrap pods when the control plane is gone, and stops them when it is back;
//   - the promoter saves the revisions that work, for recovery to start;
//   - the renewer keeps the node's own certificates valid;
//   - the restarter restarts the programs whose files an installation has changed, on one node at a time;
//   - the file keeper lists the node's files for `render apply`, and removes those that no pod names any more;
//   - one job gives etcd's directory to the user etcd, under `profile: cis`;
//   - the approver decides on kubelets' certificate requests;
//   - with the keys under metrics, it serves metrics, and keeps the certificate of metrics-server valid;
//   - with api.vip, one node holds the virtual IP, and a relay takes it to a bootstrap API server.
//
// The first two are for a self-hosted control plane only, and a dedicated etcd node has no approver either.
// The rules are in recoverypolicy.go, approvalpolicy.go and vippolicy.go, which do no I/O.
package guard

import (
	"context"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// guard is what all the jobs share. It does not change once made.
type guard struct {
	machine controlplane.Machine
	node    record.Identity
	log     *slog.Logger

	bootstrapStarts *startCounts
	records         *recordCache
}

func newGuard(machine controlplane.Machine, node record.Identity, log *slog.Logger) guard {
	return guard{machine: machine, node: node, log: log, bootstrapStarts: newStartCounts(), records: &recordCache{}}
}

// Run guards a node until ctx ends.
func Run(ctx context.Context, machine controlplane.Machine, log *slog.Logger) error {
	node, err := machine.Identity()
	if err != nil {
		return err
	}
	hasRole := node.Hosting != "" || node.Etcd
	if !hasRole || len(node.Addresses) == 0 {
		return diag.Errorf("this runs on a control-plane node or a member of etcd, and %s is neither", node.Name)
	}
	if _, err := machine.StateDir(); err != nil {
		return err
	}
	log.Info("guarding this node", "node", node.Name, "cluster", node.Cluster)
	g := newGuard(machine, node, log)
	vip := newVIPKeeper(g)
	defer vip.stop(ctx)
	for ctx.Err() == nil {
		if err := g.runJobs(ctx, vip); err != nil {
			return err
		}
	}
	return nil
}

// job is one of the guard's loops.
type job struct {
	name   string
	period time.Duration
	run    func(context.Context) error
}

// runJobs returns when ctx ends, or when the guard needs new connections because its certificate was renewed.
func (g guard) runJobs(ctx context.Context, vip vipKeeper) error {
	ctx, reconnect := context.WithCancel(ctx)
	defer reconnect()
	jobs, err := g.prepareJobs(ctx, &renewer{guard: g, reconnect: reconnect}, vip)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	for _, j := range append(jobs, g.metricsJobs()...) {
		running.Go(func() { g.repeat(ctx, j) })
	}
	running.Wait()
	return nil
}

func (g guard) prepareJobs(ctx context.Context, renewer *renewer, vip vipKeeper) ([]job, error) {
	renewal := job{"renew certificates", 3 * time.Second, renewer.renewOffline}
	if g.node.Hosting == "" {
		return []job{renewal, newRestarter(g, nil).job(), fileKeeper{guard: g}.job(), g.etcdOwnerJob()}, nil
	}
	// Before anything connects or starts: the machine may have been off until its certificates expired.
	if err := renewer.renewOffline(ctx); err != nil {
		g.log.Error("a job is failing", "job", renewal.name, "error", err)
	}
	credentials, err := g.machine.Credentials(pki.Guard)
	if err != nil {
		return nil, err
	}
	plane, err := controlplane.New(g.machine, g.node, credentials, g.log)
	if err != nil {
		return nil, err
	}
	renewal.run = func(ctx context.Context) error { return renewer.followCluster(ctx, plane.API) }
	approver := newApprover(g, plane.API)
	jobs := []job{
		g.yielding(renewal),
		{"watch certificate requests", time.Second, approver.watch},
		{"decide on certificate requests", 500 * time.Millisecond, approver.decide},
		newRestarter(g, plane).job(),
		g.yielding(fileKeeper{guard: g, api: plane.API}.job()),
		metricsServerIssuer{guard: g, api: plane.API}.job(),
		g.etcdOwnerJob(),
	}
	jobs = append(jobs, vip.jobs(plane)...)
	if g.node.Hosting != record.SelfHosted {
		return jobs, nil
	}
	hostname, err := g.machine.Hostname()
	if err != nil {
		return nil, err
	}
	return append(jobs,
		g.yielding(job{"recover the control plane", 500 * time.Millisecond, newRecovery(g, plane, hostname).reconcile}),
		g.yielding(job{"save known-good pods", 2 * time.Second, newPromoter(g, plane).reconcile}),
	), nil
}

// A job that asks the API rests for restFactor times as long as a pass took, and for longestRest at most.
const (
	restFactor  = 10
	longestRest = 5 * time.Second
)

// yielding has a job ask less often on a slow machine, where its questions take the CPU from the programs that it waits
// for. On any other machine, its period is longer than its rest.
func (g guard) yielding(j job) job {
	run := j.run
	j.run = func(ctx context.Context) error {
		began := g.now()
		err := run(ctx)
		if rest := min(restFactor*g.now().Sub(began), longestRest); rest > j.period {
			_ = g.machine.Clock.Sleep(ctx, rest-j.period) // repeat notices the end of ctx
		}
		return err
	}
	return j
}

// annotateNode also gives the Node these labels, with no value. It writes only if the Node lacks any of that.
func (g guard) annotateNode(ctx context.Context, api *kube.Client, key, value string, labels ...string) error {
	target := kube.Nodes + "/" + g.node.Name
	node, err := kube.Get[corev1.Node](ctx, api, target)
	if err != nil {
		return err
	}
	patch := metav1.ObjectMeta{Annotations: map[string]string{key: value}}
	upToDate := node.Annotations[key] == value
	for _, label := range labels {
		metav1.SetMetaDataLabel(&patch, label, "")
		upToDate = upToDate && metav1.HasLabel(node.ObjectMeta, label)
	}
	if upToDate {
		return nil
	}
	return kube.Merge(ctx, api, target, map[string]metav1.ObjectMeta{"metadata": patch})
}

// Errors are usual for a moment, as when the API restarts, so only those that last are logged.
const (
	logErrorAfter = 30 * time.Second
	logErrorEvery = 5 * time.Minute
)

// repeat runs a job until ctx ends.
func (g guard) repeat(ctx context.Context, j job) {
	var nextLog time.Time // zero while the job succeeds
	for {
		err := j.run(ctx)
		switch now := g.now(); {
		case ctx.Err() != nil: // then it failed only because the guard is stopping
			return
		case err == nil:
			nextLog = time.Time{}
		case nextLog.IsZero():
			nextLog = now.Add(logErrorAfter)
		case now.After(nextLog):
			g.log.Error("a job is failing", "job", j.name, "error", err)
			nextLog = now.Add(logErrorEvery)
		}
		if g.machine.Clock.Sleep(ctx, j.period) != nil {
			return
		}
	}
}

func (g guard) now() time.Time { return g.machine.Clock.Now() }
