package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const (
	// pollEvery keeps a wait from flooding a machine's sshd with logins.
	pollEvery = time.Second
	// apiGrace is how long an API may take to come back from a restart of etcd.
	apiGrace = time.Minute
	// applyTimeout is that of `render apply`, since a pool may take long to roll.
	applyTimeout = 30 * time.Minute
)

// hopeless is an error that waiting will not fix.
type hopeless struct{ error }

func (r *run) within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("gave up after %s", limit))
}

// poll calls done until it returns nil, bad input or a hopeless error, or until the run's timeout.
func (r *run) poll(ctx context.Context, log progress.Log, what string, done func(context.Context) error) error {
	return r.pollFor(ctx, r.Timeout, log, what, done)
}

func (r *run) pollFor(
	ctx context.Context, limit time.Duration, log progress.Log, what string, done func(context.Context) error,
) error {
	ctx, cancel := r.within(ctx, limit)
	defer cancel()
	deadline := r.Clock.Now().Add(limit)
	var final error
	err := log.Until(ctx, r.Clock, what, func(ctx context.Context) error {
		err := done(ctx)
		if end, isFinal := errors.AsType[hopeless](err); isFinal {
			final = end.error
			return nil
		}
		if err != nil && r.Clock.Now().After(deadline) && ctx.Err() == nil {
			final = fmt.Errorf("gave up after %s while waiting for %s: %w", limit, what, err)
			return nil
		}
		if err != nil {
			_ = r.Clock.Sleep(ctx, pollEvery) // Until notices the end of ctx
		}
		return err
	})
	if err != nil {
		return err
	}
	return final
}

func (r *run) client() *kube.Client {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.api
}

// reconnect finds an API server that answers. The last one may be on the very machine that is being worked on.
func (r *run) reconnect(ctx context.Context) error {
	api, err := r.Surveyor.Connect(ctx)
	if api == nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.api = api
	return nil
}

// useAPI calls use once. After a failure of the server, the next call gets a new connection.
func (r *run) useAPI(ctx context.Context, use func(*kube.Client) error) error {
	if r.client() == nil {
		if err := r.reconnect(ctx); err != nil {
			return err
		}
	}
	api := r.client()
	err := use(api)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		api.Redial()
		_ = r.reconnect(ctx) // err says enough
	}
	return err
}

// untilAPI calls use until that works.
func (r *run) untilAPI(
	ctx context.Context, log progress.Log, what string, use func(context.Context, *kube.Client) error,
) error {
	return r.poll(ctx, log, what, func(ctx context.Context) error {
		return r.useAPI(ctx, func(api *kube.Client) error { return use(ctx, api) })
	})
}

func (r *run) awaitAPI(ctx context.Context, limit time.Duration) error {
	return r.pollFor(ctx, limit, r.Log, "the API", r.reconnect)
}
