package config

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Route sends the traffic for a range by another way than the default gateway.
type Route struct {
	To  Destination `json:"to" need:"" doc:"The destination, as a range in CIDR form or one address"`
	Via IP          `json:"via,omitzero" doc:"The router, which must be in the machine's subnet. Default: no router; the destination is on the machine's own link"`
}

// Destination is where a route leads.
type Destination struct{ netip.Prefix }

func (d *Destination) UnmarshalText(text []byte) error {
	prefix, err := netip.ParsePrefix(string(text))
	if ip, notOne := netip.ParseAddr(string(text)); notOne == nil && ip.Zone() == "" {
		prefix, err = ip.Prefix(ip.BitLen())
	}
	switch {
	case string(text) == "default" || err == nil && prefix.Bits() == 0:
		return fmt.Errorf("%s is the default route, which comes from gateway or from DHCP", text)
	case err != nil || prefix.Addr().Is4In6():
		return fmt.Errorf("%q is not a range in CIDR form, such as 198.51.100.0/24, or an address", text)
	case prefix != prefix.Masked():
		return fmt.Errorf("%s has host bits set; did you mean %s?", text, prefix.Masked())
	case prefix.Addr().IsLoopback():
		return fmt.Errorf("%s is on the machine itself", text)
	}
	d.Prefix = prefix
	return nil
}

// checkRoutes validates one layer's routes.
func (c *Config) checkRoutes(r diag.Report, routes []Route) {
	checkUnique(r, routes, func(route Route) string {
		text, _ := route.To.MarshalText() // empty for one that was rejected
		return string(text)
	})
	// Another provider than flannel may count on routes to the nodes' pod ranges.
	taken := c.Network.ServiceCIDR
	if c.Network.Provider == Flannel {
		taken = slices.Concat(c.Network.PodCIDR, taken)
	}
	for i, route := range routes {
		at := r.Index(i)
		if !route.To.IsValid() {
			at.At("to").Errorf("required: a range such as 198.51.100.0/24")
			continue
		}
		// A wider route, such as 10.0.0.0/8, does no harm: the cluster's own are more specific.
		for _, own := range taken {
			if own.Overlaps(route.To.Prefix) && own.Bits() <= route.To.Bits() {
				at.At("to").Errorf("%s lies in the pod or service range %s, which the cluster routes itself",
					route.To, own)
			}
		}
		if route.Via.IsValid() && route.Via.Is4() != route.To.Addr().Is4() {
			at.At("via").Errorf("%s is %s, and %s is not", route.Via, family(route.Via.Addr), route.To)
		}
		at.At("via").Add(c.Network.checkOutside(c.Source, route.Via.Addr))
	}
}

// checkRoutesFrom validates a machine's routes against the static addresses of its node.
func (m linkOwner) checkRoutesFrom(node Node) {
	subnets := node.Subnets()
	for i, route := range m.Routes {
		to := route.To.Prefix
		own := slices.IndexFunc(subnets, func(s netip.Prefix) bool { return s.Addr().Is4() == to.Addr().Is4() })
		switch {
		case !to.IsValid(): // already reported
		case own < 0:
			m.at("routes").Index(i).At("to").Errorf("%s has no %s address", m.name, family(to.Addr()))
		case to == subnets[own].Masked():
			m.at("routes").Index(i).At("to").Errorf("%s is the subnet of %s, which needs no route", to, m.name)
		case route.Via.IsValid() && route.Via.Is4() == to.Addr().Is4() && !node.canBeNextHop(route.Via.Addr):
			m.at("routes").Index(i).At("via").Errorf("%s is not another machine in the subnet of %s, %s",
				route.Via, m.name, subnets[own].Masked())
		}
	}
}
