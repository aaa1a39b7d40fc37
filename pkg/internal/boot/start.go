package boot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/asset"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/durable"
	"github.com/renderer/renderer/pkg/internal/host"
)

// starter is one run of `render start`. It keeps nothing on disk: each step looks at
// what is so, which is what makes it safe to kill.
type starter struct {
	*Plane
	tree *Tree
	// rejoining is true if the cluster was bootstrapped before, so that nothing is applied.
	rejoining bool
	unlock    func()
}

// Start bootstraps the cluster from its first master. An error never takes the bootstrap plane down.
func Start(ctx context.Context, tree *Tree, log Log) error {
	node, err := host.ThisMaster()
	if err != nil {
		return err
	}
	if err := tree.checkHost(node); err != nil {
		return err
	}
	plane, err := NewPlane(node, path.Join(tree.dir, asset.Auth, "kubeconfig"), log)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(host.State, 0o700); err != nil {
		return err
	}
	lock, err := durable.Lock(ctx, host.State, func() { log("waiting for the lock on %s", host.State) })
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
		{"wait for this node, and apply the pools", s.applyPools},
		{"apply the add-ons", s.applyAddons},
		{"record that the bootstrap has finished", s.finish},
	}
	began := time.Now()
	for i, step := range steps {
		log("step %d of %d, at %.1f s: %s", i+1, len(steps), time.Since(began).Seconds(), step.title)
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	log("the cluster %s is up, after %.1f s", tree.record.Name, time.Since(began).Seconds())
	return nil
}

const (
	pollEvery   = 200 * time.Millisecond
	remindEvery = 30 * time.Second
)

// until calls done until it returns nil or bad input, and says meanwhile what stands in the way.
func (s *starter) until(ctx context.Context, what string, done func(context.Context) error) error {
	var last error
	var said string
	began, saidAt := time.Now(), time.Time{}
	for {
		err := done(ctx)
		if _, final := diag.As(err); final || err == nil {
			return err
		}
		if last == nil || ctx.Err() == nil { // once time is up, every error is about that
			last = err
		}
		summary := last.Error()
		if p, ok := errors.AsType[problem](last); ok {
			summary = p.summary
		}
		if summary != said || time.Since(saidAt) > remindEvery {
			s.log("waiting for %s: %v", what, last)
			said, saidAt = summary, time.Now()
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for %s: %w", context.Cause(ctx), what, last)
		case <-time.After(min(max(pollEvery, time.Since(began)/60), 5*time.Second)):
		}
	}
}
