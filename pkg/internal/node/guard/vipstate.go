package guard

import "net/netip"

// virtualIP is one of the cluster's virtual IPs, and whether this node has it at this moment.
type virtualIP struct {
	address netip.Addr
	held    bool
}

// virtualIPs returns none for a cluster without api.vip.
func (g guard) virtualIPs() []virtualIP {
	var all []virtualIP
	for _, address := range g.savedVIPSettings().addresses {
		all = append(all, virtualIP{address, g.machine.Network.Has(address)})
	}
	return all
}
