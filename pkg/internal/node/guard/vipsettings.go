package guard

import (
	"net/netip"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// vipSettings are what the cluster asks of this node. They have no address if it is to hold none.
type vipSettings struct {
	addresses []netip.Addr
	// list is the text for record.VIPAnnotation.
	list  string
	lease time.Duration
}

// savedVIPSettings takes them from the record that the renewer has saved, and not from the node's config. So they
// change on all nodes at once, together with the certificates and with the right to the lease.
func (g guard) savedVIPSettings() vipSettings {
	rec := g.savedRecord()
	if rec == nil {
		return vipSettings{}
	}
	settings := vipSettings{lease: max(time.Duration(rec.VIPLease), record.UsualVIPLease)}
	// The lease goes by name, so a machine that another has replaced under the same name must not take part.
	isThis := func(n record.Node) bool {
		return n.Name == g.node.Name && slices.Contains(n.Addresses, g.node.Addresses[0])
	}
	if slices.ContainsFunc(rec.ControlPlaneNodes, isThis) {
		settings.addresses = rec.VIPs
		settings.list = rec.VIPList()
	}
	return settings
}
