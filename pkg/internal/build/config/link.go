package config

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
)

// Link is how a machine is attached to its network.
type Link struct {
	Interface     Interface      `json:"interface,omitzero" doc:"The network interface, by name or MAC address. It is required with a static address, vlan, routes or searchDomains. With a bond, this is the bond's name. Default: with a bond, bond0"`
	Gateway       []IP           `json:"gateway,omitzero" doc:"For a static address: the default gateway, one for each IP family"`
	DNS           []IP           `json:"dns,omitzero" doc:"For a static address: the DNS servers"`
	SearchDomains []SearchDomain `json:"searchDomains,omitzero" doc:"Domains in which the machine and its pods look up short names"`
	NTP           []TimeServer   `json:"ntp,omitzero" doc:"Time servers, by name or address. Default: the OS's own, or those from DHCP"`
	Routes        []Route        `json:"routes,omitzero" doc:"Routes besides the default one"`
	Bond          *Bond          `json:"bond,omitzero" doc:"Join several network cards into one interface. Each key overrides the inherited one, and {} turns off an inherited bond"`
	VLAN          *int           `json:"vlan,omitzero" doc:"The id of the tagged VLAN that the machine is on, from 1 to 4094. 0 turns off an inherited VLAN"`
}

func (l Link) withLink(top Link) Link {
	return Link{
		Interface:     cmp.Or(top.Interface, l.Interface),
		Gateway:       replaceList(l.Gateway, top.Gateway),
		DNS:           replaceList(l.DNS, top.DNS),
		SearchDomains: replaceList(l.SearchDomains, top.SearchDomains),
		NTP:           replaceList(l.NTP, top.NTP),
		Routes:        replaceList(l.Routes, top.Routes),
		Bond:          l.Bond.with(top.Bond),
		VLAN:          cmp.Or(top.VLAN, l.VLAN),
	}
}

// linkItems counts those of all lists.
func (l Link) linkItems() int {
	count := len(l.Gateway) + len(l.DNS) + len(l.SearchDomains) + len(l.NTP) + len(l.Routes)
	if l.Bond != nil {
		count += len(l.Bond.Interfaces)
	}
	return count
}

// Bonded reports whether the machine has a bond.
func (l Link) Bonded() bool { return l.Bond != nil && len(l.Bond.Interfaces) > 0 }

// VLANID returns the machine's VLAN, or 0 if its traffic is not tagged.
func (l Link) VLANID() int {
	if l.VLAN == nil {
		return 0
	}
	return *l.VLAN
}

// Uplink returns the interface that leads to the switch: a network card, or the bond. It is zero if none is named.
func (l Link) Uplink() Interface {
	if l.Bonded() {
		return cmp.Or(l.Interface, Interface{Name: "bond0"})
	}
	return l.Interface
}

// Addressed returns the interface that has the machine's addresses: the VLAN's, or else the uplink.
func (l Link) Addressed() Interface {
	uplink := l.Uplink()
	if l.VLANID() == 0 {
		return uplink
	}
	id := strconv.Itoa(l.VLANID())
	name := uplink.Name + "." + id
	if uplink.Name == "" || len(name) > maxInterfaceName {
		name = "vlan" + id
	}
	return Interface{Name: name}
}

// ReplacesDHCPProfile reports whether a machine that uses DHCP has settings which the OS's own profile cannot carry.
func (l Link) ReplacesDHCPProfile() bool {
	return l.Uplink() != Interface{} && (l.Bonded() || len(l.keysNeedingInterface()) > 0)
}

// keysNeedingInterface returns those that are set, of the keys that apply to one interface even with DHCP.
func (l Link) keysNeedingInterface() []string {
	var keys []string
	if l.VLANID() != 0 {
		keys = append(keys, "vlan")
	}
	if len(l.Routes) > 0 {
		keys = append(keys, "routes")
	}
	if len(l.SearchDomains) > 0 {
		keys = append(keys, "searchDomains")
	}
	return keys
}

// Interface picks a network interface by its name or its MAC address.
type Interface struct{ Name, MAC string }

// maxInterfaceName is the kernel's limit.
const maxInterfaceName = 15

var interfaceName = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

func (i *Interface) UnmarshalText(text []byte) error {
	if mac, err := net.ParseMAC(string(text)); err == nil && len(mac) == 6 {
		i.MAC = mac.String()
		return nil
	}
	i.Name = string(text)
	switch {
	case !interfaceName.MatchString(i.Name):
		return fmt.Errorf("got %q, expected an interface's name, such as eno1, or its MAC address", text)
	case len(i.Name) > maxInterfaceName:
		return fmt.Errorf("got %q, expected an interface's name, which has at most %d characters, or its MAC address",
			text, maxInterfaceName)
	}
	return nil
}

func (i Interface) String() string { return i.Name + i.MAC }

func (i Interface) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// IP is the address of a gateway or a DNS server.
type IP struct{ netip.Addr }

func (i *IP) UnmarshalText(text []byte) error {
	ip, err := netip.ParseAddr(string(text))
	ip = ip.Unmap()
	isUnicast := ip.IsGlobalUnicast() || ip.IsLinkLocalUnicast()
	valid := err == nil && ip.Zone() == "" && isUnicast
	if !valid {
		return fmt.Errorf("%q is not the IP address of another machine", text)
	}
	i.Addr = ip
	return nil
}

// Subnets returns those of a node's addresses that have a prefix length, and so are set statically.
func (n Node) Subnets() []netip.Prefix {
	var subnets []netip.Prefix
	for _, a := range n.Address {
		if a.Bits > 0 {
			subnets = append(subnets, netip.PrefixFrom(a.Addr, a.Bits))
		}
	}
	return subnets
}

// canBeNextHop reports whether a router can be a neighbour of a node with static addresses. A /32 or a /128 has no
// subnet to tell by, so any other address of its family can.
func (n Node) canBeNextHop(router netip.Addr) bool {
	onLink := func(subnet netip.Prefix) bool {
		return subnet.Contains(router) || subnet.IsSingleIP() && subnet.Addr().Is4() == router.Is4()
	}
	if n.has(router) || slices.ContainsFunc(n.Subnets(), func(s netip.Prefix) bool { return isBroadcast(router, s) }) {
		return false
	}
	return router.IsLinkLocalUnicast() || slices.ContainsFunc(n.Subnets(), onLink)
}

// isBroadcast is true of the last address of an IPv4 subnet that has more than two.
func isBroadcast(ip netip.Addr, subnet netip.Prefix) bool {
	isLast := subnet.Contains(ip) && !subnet.Contains(ip.Next())
	return isLast && ip.Is4() && subnet.Bits() < 31
}
