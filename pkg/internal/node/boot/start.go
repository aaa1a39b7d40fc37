package boot

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

// starter is one run of `render start`. It keeps nothing on disk: each step looks at
// what is so, which is what makes it safe to kill.
type starter struct {
	*Plane
	tree *apply.Tree
	// rejoining is true if the cluster was bootstrapped before, so that nothing is applied.
	rejoining bool
	// resuming is true if that bootstrap, of this same output, had to leave the pools out.
	resuming, poolsPending bool
	unlock                 func()
}

// Start bootstraps the cluster from its first control-plane node. An error never takes the bootstrap plane down.
func Start(ctx context.Context, tree *apply.Tree, log progress.Log) error {
	node, err := host.Local("/").ControlPlaneIdentity()
	if err != nil {
		return err
	}
	if err := checkHost(tree, node); err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	credentials, err := tree.Credentials(max(time.Until(deadline), 0))
	if err != nil {
		return err
	}
	plane, err := NewPlane(node, credentials, log)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(paths.State, 0o700); err != nil {
		return err
	}
	lock, err := durable.Lock(ctx, paths.State, func() { log("waiting for the lock on %s", paths.State) })
	if err != nil {
		return err
	}
	s := &starter{Plane: plane, tree: tree, unlock: sync.OnceFunc(lock.Close)}
	defer s.unlock()

	steps := []struct {
		title string
		run   func(context.Context) error
	}{
		{"seed the bootstrap control plane", s.seed},
		{"wait for the API", s.awaitAPI},
		{"apply the control plane and the network", s.applyManifests},
		{"wait for the control plane's own pods", s.awaitOwnPods},
		{"hand over", s.handOver},
		{"wait for this node", s.awaitOwnNode},
		{"apply the add-ons and the pools", s.applyRest},
		{"record that the bootstrap has finished", s.finish},
	}
	began := time.Now()
	for i, step := range steps {
		log("step %d of %d, at %.1f s: %s", i+1, len(steps), time.Since(began).Seconds(), step.title)
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	log("the cluster %s is up, after %.1f s", tree.Record.Name, time.Since(began).Seconds())
	return nil
}
