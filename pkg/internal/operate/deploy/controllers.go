package deploy

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const (
	// usualRenewal is how long a wait for the controllers goes unreported. Their lease is renewed every two seconds.
	usualRenewal = 5 * time.Second
	// controllerGrace is how long a controller-manager may take to start again and to lead, after the API has paused.
	controllerGrace = 2 * time.Minute
)

var errNoLeader = errors.New("none renews its lease")

// awaitControllers waits until a controller-manager leads. Without one, an evicted pod is not replaced, and Services go
// on sending to it. Its health does not tell: after a restart it is healthy while it waits out its own old lease.
func (r *run) awaitControllers(ctx context.Context, log progress.Log, limit time.Duration) error {
	const what = "a controller-manager to lead"
	var seen []time.Time // only compared with each other, since the machines' clocks may be off
	leads := func(ctx context.Context) error {
		renewed, err := r.controllersRenewed(ctx)
		if err != nil {
			return err
		}
		seen = append(seen, renewed)
		if renewed.Equal(seen[0]) {
			return errNoLeader
		}
		return nil
	}
	quiet := func(string, ...any) {}
	if r.pollFor(ctx, usualRenewal, quiet, what, leads) == nil {
		return nil
	}
	return r.pollFor(ctx, limit, log, what, leads)
}

// controllersRenewed returns the zero time if no controller-manager has ever led.
func (r *run) controllersRenewed(ctx context.Context) (time.Time, error) {
	var lease coordinationv1.Lease
	err := r.useAPI(ctx, func(api *kube.Client) (err error) {
		lease, err = kube.Get[coordinationv1.Lease](ctx, api, kube.SystemLeases+"/"+staticpod.ControllerManager)
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return time.Time{}, err
	}
	return renewalOf(lease), nil
}

func renewalOf(lease coordinationv1.Lease) time.Time {
	if lease.Spec.RenewTime == nil {
		return time.Time{}
	}
	return lease.Spec.RenewTime.Time
}
