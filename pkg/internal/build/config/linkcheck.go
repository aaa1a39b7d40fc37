package config

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

const (
	maxVLAN = 4094
	// maxLinkItems bounds each list, since every machine gets a copy and is checked against it.
	maxLinkItems = 256
)

// linkOwner is a named node or a pool's config, with its network settings merged.
type linkOwner struct {
	Link
	// name is what messages call it.
	name   string
	layers []layer
	// spare is true of the config of a pool that has named nodes, and no machines from Cluster API. Perhaps none ever
	// boots it, so settings that only the nodes complete are left out of it, and are no error.
	spare bool
}

func newLinkOwner(name string, layers ...layer) linkOwner {
	m := linkOwner{name: name, layers: layers}
	for _, l := range layers {
		m.Link = m.withLink(l.Link)
	}
	return m
}

// layerOf returns the index of the last layer that writes a key, or -1.
func (m linkOwner) layerOf(keys ...string) int {
	for i, l := range slices.Backward(m.layers) {
		if l.source.At(keys...).Written() {
			return i
		}
	}
	return -1
}

// at returns where a key gets its value.
func (m linkOwner) at(keys ...string) diag.Report {
	return m.layers[max(m.layerOf(keys...), 0)].source.At(keys...)
}

// checkLinks validates the network settings of each layer, and then of each machine.
func (c *Config) checkLinks() {
	withinLimits := true
	for _, l := range c.layers() {
		withinLimits = c.checkLinkLayer(l.source, l.Link) && withinLimits
	}
	if !withinLimits {
		return
	}
	defaults := c.defaultsLayer()
	cardOwners := map[string]string{}
	for _, g := range c.groups() {
		if g.pool != nil {
			m := newLinkOwner("the pool "+g.pool.Name, defaults, g.layer)
			m.spare = len(g.nodes) > 0 && !c.manages(*g.pool)
			c.checkMergedLink(m)
			c.checkDHCP(m)
		}
		for _, node := range g.nodes {
			m := newLinkOwner(node.Name, defaults, g.layer, layer{node.Machine, node.Source})
			c.checkMergedLink(m)
			c.checkNodeLink(m, node)
			m.checkCardsAreOwn(cardOwners)
		}
	}
}

// checkLinkLayer validates what one layer writes, and reports whether its lists are within their limit.
func (c *Config) checkLinkLayer(r diag.Report, l Link) bool {
	lengths := map[string]int{"routes": len(l.Routes), "ntp": len(l.NTP), "searchDomains": len(l.SearchDomains)}
	if l.Bond != nil {
		lengths["bond"] = len(l.Bond.Interfaces)
		l.Bond.check(r.At("bond"))
	}
	if id := l.VLANID(); id < 0 || id > maxVLAN {
		r.At("vlan").Errorf("got %d, expected an id from 1 to %d, or 0 for none", id, maxVLAN)
	}
	c.checkRoutes(r.At("routes"), l.Routes)
	c.checkSearchDomains(r.At("searchDomains"), l.SearchDomains)
	c.checkTimeServers(r.At("ntp"), l.NTP)
	withinLimits := true
	for key, length := range lengths {
		if length > maxLinkItems {
			r.At(key).Errorf("got %d items, and the limit is %d", length, maxLinkItems)
			withinLimits = false
		}
	}
	return withinLimits
}

// checkMergedLink validates what does not depend on a machine's addresses.
func (c *Config) checkMergedLink(m linkOwner) {
	m.checkBond()
	if card, tagged := strings.CutSuffix(m.Uplink().Name, "."+strconv.Itoa(m.VLANID())); tagged && m.VLANID() != 0 {
		m.at("interface").Errorf("interface is the one below the VLAN, and %s is the VLAN itself; write interface: %s",
			m.Uplink(), card)
	}
	traits := c.Platform.Traits()
	isCloud := c.Platform.Cloud() != nil
	if m.Bonded() && (isCloud || traits.Makes == platform.EveryMachine) {
		m.at("bond").Errorf("a machine on %s has one network card, so there is nothing to bond", traits.Name)
	}
	if m.VLANID() != 0 && isCloud {
		m.at("vlan").Errorf("the network of %s carries no tagged traffic", traits.Name)
	}
}

// checkDHCP validates the settings of a machine that has no static address.
func (c *Config) checkDHCP(m linkOwner) {
	keys := m.keysNeedingInterface()
	traits := c.Platform.Traits()
	switch {
	case len(keys) == 0 || m.spare:
	case m.Uplink() == Interface{}:
		m.at(keys[0]).Errorf("%s uses DHCP and names no interface for its %s; set interface too",
			m.name, strings.Join(keys, " and "))
	case m.Uplink().MAC != "" && traits.Makes == platform.EveryMachine:
		m.at("interface").Errorf("on %s, the MAC address of a machine that uses DHCP is generated; "+
			"give %s the interface's name", traits.Name, m.name)
	}
}

// checkCardsAreOwn finds a member of a bond that another machine has too. owners has those seen so far, by MAC address.
func (m linkOwner) checkCardsAreOwn(owners map[string]string) {
	if !m.Bonded() {
		return
	}
	for i, member := range m.Bond.Interfaces {
		other, taken := owners[member.MAC]
		switch {
		case member.MAC == "":
		case taken && other != m.name:
			m.at("bond", "interfaces").Index(i).Errorf("%s would be a network card of both %s and %s; "+
				"give each node its own bond.interfaces, or use names", member, other, m.name)
		default:
			owners[member.MAC] = m.name
		}
	}
}

// checkNodeLink checks a node's addresses against its settings.
func (c *Config) checkNodeLink(m linkOwner, node Node) {
	switch {
	case slices.Contains(node.Address, Address{}) || slices.Contains(m.Gateway, IP{}): // already reported
	case len(node.Subnets()) > 0:
		c.checkStaticAddresses(m, node)
		m.checkRoutesFrom(node)
	case len(node.Address) == 0:
		c.checkDHCP(m)
	case len(m.Gateway)+len(m.DNS) > 0:
		node.Source.At("address").Errorf("gateway and dns are for a static address, which needs its prefix length, "+
			"such as %s/24; for DHCP, write gateway: [] and dns: [] here", node.Address[0].Addr)
	case m.Bonded() && m.Bond.Interfaces[0].MAC == "":
		m.at("bond", "interfaces").Warnf("the bond of %s gets a MAC address of its own, for which DHCP may have no "+
			"reservation; give the first member by its MAC address, and the bond takes that", m.name)
	default:
		c.checkDHCP(m)
	}
}

func (c *Config) checkStaticAddresses(m linkOwner, node Node) {
	r := node.Source
	subnets := node.Subnets()
	switch {
	case len(subnets) != len(node.Address):
		r.At("address").Errorf("give each address a prefix length, or none")
	case m.Uplink() == Interface{}:
		r.At("interface").Errorf("required with a static address: the interface's name, or its MAC address")
	}
	for _, subnet := range subnets {
		c.checkSubnet(r.At("address"), subnet)
		if !slices.ContainsFunc(m.Gateway, func(g IP) bool { return g.Is4() == subnet.Addr().Is4() }) {
			r.At("gateway").Errorf("required for %s: Services and the pod network need a default route", subnet)
		}
	}
	for i, gateway := range m.Gateway {
		// Only a warning, since 0.1.0 took such a list.
		if first := slices.IndexFunc(m.Gateway, func(g IP) bool { return g.Is4() == gateway.Is4() }); first < i {
			m.at("gateway").Index(i).Warnf("%s is not used: a machine has one %s gateway, and that is %s",
				gateway, family(gateway.Addr), m.Gateway[first])
		}
		if !node.canBeNextHop(gateway.Addr) {
			r.At("gateway").Errorf("the gateway %s is not another machine in the subnet of %s; "+
				"only a /32 or a /128 may have one outside", gateway, node.Name)
		} else if slices.ContainsFunc(subnets, netip.Prefix.IsSingleIP) {
			r.At("gateway").Add(c.Network.checkOutside(c.Source, gateway.Addr))
		}
	}
	if len(m.DNS) == 0 {
		r.At("dns").Errorf("required with a static address: CoreDNS does not start on a node that has no DNS server")
	}
}

func (c *Config) checkSubnet(r diag.Report, subnet netip.Prefix) {
	for _, taken := range slices.Concat(c.Network.PodCIDR, c.Network.ServiceCIDR) {
		// checkAddresses reports a range that holds the address itself.
		if taken.Overlaps(subnet) && !taken.Contains(subnet.Addr()) {
			r.Errorf("the subnet %s overlaps the pod or service range %s", subnet.Masked(), taken)
		}
	}
}
