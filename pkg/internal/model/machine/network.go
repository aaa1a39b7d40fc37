package machine

import (
	"path"
	"strconv"
	"strings"
)

// UsesNetworkManager is true of an OS that has it in place of systemd-networkd.
func (o OS) UsesNetworkManager() bool { return path.Ext(o.StaticAddress) == ".nmconnection" }

// NetworkUnit returns the unit that reads the machine's network settings.
func (o OS) NetworkUnit() string {
	if o.UsesNetworkManager() {
		return "NetworkManager.service"
	}
	return "systemd-networkd.service"
}

// UsesNetplan is true of an OS on which cloud-init has netplan write profiles for systemd-networkd.
func (o OS) UsesNetplan() bool { return o.CloudInit }

// ParentPart names the profile of the interface below a VLAN.
const ParentPart = "parent"

// MemberPart names the profile of a bond's member, by its index.
func MemberPart(index int) string { return "member-" + strconv.Itoa(index+1) }

// NetworkFile returns the path of a part's profile, or for "" that of the interface that has the addresses.
func (o OS) NetworkFile(part string) string {
	if part == "" {
		return o.StaticAddress
	}
	ext := path.Ext(o.StaticAddress)
	return strings.TrimSuffix(o.StaticAddress, ext) + "-" + part + ext
}

// The files from which systemd-networkd creates a bond and a VLAN.
const (
	BondNetdev = "/etc/systemd/network/05-render-bond.netdev"
	VLANNetdev = "/etc/systemd/network/05-render-vlan.netdev"
)

// WaitOnlineUnit holds up a boot until systemd-networkd has the network up.
const WaitOnlineUnit = "systemd-networkd-wait-online.service"

// ConfiguresNetwork reports whether a path is one from which an OS sets up the machine's own interfaces.
func ConfiguresNetwork(name string) bool {
	switch path.Dir(name) {
	case "/etc/NetworkManager/system-connections", "/etc/netplan":
		return true
	}
	return strings.HasPrefix(name, "/etc/systemd/network/") && name != flannelLink
}
