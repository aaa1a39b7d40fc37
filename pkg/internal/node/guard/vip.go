package guard

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

const (
	// vipPeriod is short because a standby counts the lease from when it sees a renewal.
	vipPeriod = 250 * time.Millisecond
	// unfitLimit lets one failed probe pass, as in the instant at which a bootstrap API server stops.
	unfitLimit = 2

	// An announcement can get lost. So each pass sends one at first, and then one pass now and then.
	announceAtFirst = time.Second
	announceEvery   = 10 * time.Second
)

// vipKeeper is all that a guard does for api.vip. It outlasts the guard's connections, so that the renewal of a
// certificate does not move the addresses.
type vipKeeper struct {
	holder *vipHolder
	relay  *vipRelay
}

func newVIPKeeper(g guard) vipKeeper { return vipKeeper{newVIPHolder(g), newVIPRelay(g)} }

func (k vipKeeper) jobs(plane *controlplane.Plane) []job {
	return []job{k.holder.job(plane.API), k.relay.job(plane)}
}

// stop is for when the jobs have ended. Another node can then take over at once.
func (k vipKeeper) stop(ctx context.Context) {
	k.holder.resign(ctx, "the guard is stopping")
	k.relay.close()
}

// vipHolder takes this node's part in passing the virtual IPs around, as its policy decides. It asks only the
// node's own API server, so a node whose API does not answer cannot hold them. It is for one goroutine.
type vipHolder struct {
	guard
	// api is nil until the guard has connected.
	api      *kube.Client
	settings vipSettings
	policy   vipPolicy
	// unfit counts the probes that have failed in a row.
	unfit int
	// held has the addresses that this guard has added, and not removed since.
	held map[netip.Addr]*tenure
}

// tenure is one address's stay on this node.
type tenure struct{ since, announcedAt time.Time }

func newVIPHolder(g guard) *vipHolder {
	return &vipHolder{guard: g, policy: vipPolicy{node: g.node.Name}, held: map[netip.Addr]*tenure{}}
}

func (h *vipHolder) job(api *kube.Client) job {
	h.api = api
	return job{"hold the virtual IP", vipPeriod, h.reconcile}
}

func (h *vipHolder) reconcile(ctx context.Context) error {
	if err := h.follow(ctx, h.savedVIPSettings()); err != nil || len(h.settings.addresses) == 0 {
		return err
	}
	var renewed bool
	var err error
	if h.policy.renewalDue(h.now()) {
		renewed, err = h.contend(ctx)
	}
	if len(h.held) > 0 && !h.policy.holds(h.now()) {
		return errors.Join(err, h.drop("its lease could not be renewed"))
	}
	err = errors.Join(err, h.assign(ctx, renewed))
	h.announce()
	return err
}

// follow lets go of what the cluster no longer asks for.
func (h *vipHolder) follow(ctx context.Context, wanted vipSettings) error {
	const reason = "the cluster's config no longer asks for it"
	if len(wanted.addresses) == 0 {
		h.resign(ctx, reason)
	}
	for address := range h.held {
		if !slices.Contains(wanted.addresses, address) {
			if err := h.remove(address, reason); err != nil {
				return err
			}
		}
	}
	h.settings = wanted
	return nil
}

// timeout leaves the time for a second try before the addresses expire.
func (h *vipHolder) timeout() time.Duration { return h.settings.lease / 3 }

// contend takes or renews the lease if it may, and reports whether it did.
func (h *vipHolder) contend(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, h.timeout())
	defer cancel()
	lease, err := readVIPLease(ctx, h.api)
	if err != nil {
		return false, err
	}
	state := lease.state()
	if !h.policy.mayClaim(h.now(), state) {
		if len(h.held) == 0 && !h.policy.holds(h.now()) {
			return false, nil
		}
		return false, h.drop("the lease is no longer this node's")
	}
	unfit := h.checkFit(ctx)
	if err := ctx.Err(); err != nil { // a slow answer is not a no
		return false, errors.Join(unfit, err)
	}
	if unfit != nil {
		return false, errors.Join(unfit, h.giveWay(ctx, lease, unfit))
	}
	h.unfit = 0
	if state.holder == h.node.Name && state.duration > h.settings.lease {
		// They have the longer lease's lifetime, and would keep it if the guard died right after the write.
		if err := h.drop("its lease gets shorter"); err != nil {
			return false, err
		}
	}
	sentAt := h.now()
	if err := lease.claim(ctx, h.node.Name, h.settings, sentAt); err != nil {
		return false, err
	}
	h.policy.noteClaim(sentAt, h.settings.lease)
	return true, nil
}

// checkFit returns nil if clients would be served on this node. Only the first address counts, or the loss of
// one IP family on all nodes would take the API from the other too.
func (h *vipHolder) checkFit(ctx context.Context) error {
	if _, err := h.ownAddress(h.settings.addresses[0]); err != nil {
		return err
	}
	if err := h.api.Probe(ctx, "/readyz"); err != nil {
		return fmt.Errorf("the node's API server is not ready: %w", err)
	}
	return nil
}

// ownAddress returns the node's in the same family. Its interface, be it a bond or a VLAN, gets the virtual one.
func (h *vipHolder) ownAddress(virtual netip.Addr) (netip.Addr, error) {
	for _, own := range h.node.Addresses {
		if own.Is4() == virtual.Is4() && h.machine.Network.Has(own) {
			return own, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("the node has no address of its own in the family of %s", virtual)
}

// giveWay releases the lease of a node that stays unfit. An API server that is about to stop says so while it
// still takes requests, so a rollout moves the addresses before any client is refused.
func (h *vipHolder) giveWay(ctx context.Context, lease storedLease, cause error) error {
	h.unfit++
	if h.unfit < unfitLimit || lease.state().holder != h.node.Name {
		return nil
	}
	if err := h.drop(cause.Error()); err != nil {
		return err
	}
	return lease.release(ctx)
}

// resign releases the lease only to spare the others the wait, so it logs a failure and goes on.
func (h *vipHolder) resign(ctx context.Context, reason string) {
	if !h.policy.holds(h.now()) {
		return
	}
	if err := h.drop(reason); err != nil {
		h.log.Warn("the virtual IP is left to expire", "error", err)
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.timeout())
	defer cancel()
	lease, err := readVIPLease(ctx, h.api)
	if err == nil && lease.state().holder == h.node.Name {
		err = lease.release(ctx)
	}
	if err != nil {
		h.log.Warn("the lease on the virtual IP is left to expire", "error", err)
	}
}

// drop also removes what a guard that was killed has left.
func (h *vipHolder) drop(reason string) error {
	h.policy.noteLoss()
	var failures error
	for _, address := range h.settings.addresses {
		failures = errors.Join(failures, h.remove(address, reason))
	}
	return failures
}

func (h *vipHolder) remove(address netip.Addr, reason string) error {
	if err := h.machine.Network.Remove(address); err != nil {
		return err
	}
	if h.held[address] != nil {
		h.log.Info("let go of the virtual IP", "address", address, "reason", reason)
		delete(h.held, address)
	}
	return nil
}

// assign gives each address its new lifetime after a renewal. In between it puts back one that is missing: networkd
// and NetworkManager remove what they do not know whenever they set an interface up again.
func (h *vipHolder) assign(ctx context.Context, renewed bool) error {
	network := h.machine.Network
	var failures error
	for _, address := range h.settings.addresses {
		began := h.now()
		lifetime := h.policy.lifetime(began)
		if lifetime == 0 || !renewed && network.Has(address) {
			continue
		}
		own, err := h.ownAddress(address)
		if err != nil {
			failures = errors.Join(failures, err, h.remove(address, err.Error()))
			continue
		}
		if err := network.Add(address, own, lifetime); err != nil {
			h.log.Error("cannot take the virtual IP", "error", err)
			h.resign(ctx, "it cannot be added")
			return errors.Join(err, h.machine.Clock.Sleep(ctx, h.timeout())) // another node's turn
		}
		// The guard was stopped or starved in between, so the lifetime has begun later than it reckoned.
		if h.now().Sub(began) > h.policy.margin()/4 {
			return h.drop("the guard was held up")
		}
		if h.held[address] == nil {
			h.log.Info("took the virtual IP", "address", address)
			h.held[address] = &tenure{since: began}
		}
	}
	return failures
}

// announce logs a failure and goes on, since neighbours also find an address by asking.
func (h *vipHolder) announce() {
	now := h.now()
	for address, t := range h.held {
		due := now.Sub(t.since) < announceAtFirst || now.Sub(t.announcedAt) >= announceEvery
		if !due || h.policy.lifetime(now) == 0 {
			continue
		}
		t.announcedAt = now
		if err := h.machine.Network.Announce(address); err != nil {
			h.log.Warn("could not announce the virtual IP", "error", err)
		}
	}
}
