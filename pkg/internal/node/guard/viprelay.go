package guard

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
)

// vipRelay takes connections from the virtual IPs to the bootstrap API server, which listens only on the node's own
// address. At all other times the kernel hands them straight to the server on the wildcard.
//
// It runs whether or not the node holds the addresses, so that it is there before they are. It is for one goroutine.
type vipRelay struct {
	guard
	open map[netip.Addr]io.Closer
}

func newVIPRelay(g guard) *vipRelay { return &vipRelay{guard: g, open: map[netip.Addr]io.Closer{}} }

// job does not take the control plane's lock, which `render start` holds while it needs the relay.
func (r *vipRelay) job(plane *controlplane.Plane) job {
	return job{"relay the virtual IP", vipPeriod, func(context.Context) error {
		addresses := r.savedVIPSettings().addresses
		if len(addresses) == 0 || !plane.BootstrapStarted(staticpod.APIServer) {
			return r.relay(nil)
		}
		return r.relay(addresses)
	}}
}

// relay leaves these addresses with one, and no other.
func (r *vipRelay) relay(addresses []netip.Addr) error {
	var failures error
	for address, relay := range r.open {
		if !slices.Contains(addresses, address) {
			failures = errors.Join(failures, relay.Close())
			delete(r.open, address)
		}
	}
	server := netip.AddrPortFrom(r.node.Addresses[0], record.APIServerPort)
	for _, address := range addresses {
		if r.open[address] != nil {
			continue
		}
		relay, err := r.machine.Network.Relay(netip.AddrPortFrom(address, record.APIServerPort), server)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		r.log.Info("relaying the virtual IP to the bootstrap API server", "address", address)
		r.open[address] = relay
	}
	return failures
}

func (r *vipRelay) close() { _ = r.relay(nil) } // the process is about to end
