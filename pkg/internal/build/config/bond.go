package config

import (
	"cmp"
	"net"
	"reflect"
	"regexp"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Bond joins interfaces into one.
type Bond struct {
	Interfaces []Interface `json:"interfaces,omitzero" doc:"The network cards to join, each by name or MAC address. If the first is given by its MAC address, the bond uses that address"`
	Mode       BondMode    `json:"mode,omitzero" doc:"How the cards share the traffic. Default: active-backup"`
	LACPRate   LACPRate    `json:"lacpRate,omitzero" doc:"With the mode 802.3ad, how often the switch sends LACP packets. slow is every 30 seconds, and fast is every second. Default: slow"`
	HashPolicy HashPolicy  `json:"hashPolicy,omitzero" doc:"With the mode 802.3ad or balance-xor, the headers that decide which card sends a packet. Default: layer3+4"`
}

// BondMode is a mode of the kernel's bonding driver, by its name there.
type BondMode string

const (
	activeBackup BondMode = "active-backup"
	lacp         BondMode = "802.3ad"
	balanceXOR   BondMode = "balance-xor"
)

func (BondMode) Choices() []string {
	return names(activeBackup, lacp, balanceXOR, "balance-rr", "balance-tlb", "balance-alb", "broadcast")
}

// LACPRate is the bonding driver's lacp_rate.
type LACPRate string

func (LACPRate) Choices() []string { return []string{"slow", "fast"} }

// HashPolicy is the bonding driver's xmit_hash_policy.
type HashPolicy string

func (HashPolicy) Choices() []string { return []string{"layer2", "layer2+3", "layer3+4"} }

func (m BondMode) hashes() bool { return m == lacp || m == balanceXOR }

func (b *Bond) with(top *Bond) *Bond {
	switch {
	case top == nil:
		return b
	case b == nil || reflect.ValueOf(*top).IsZero():
		return top
	}
	return &Bond{
		Interfaces: replaceList(b.Interfaces, top.Interfaces),
		Mode:       cmp.Or(top.Mode, b.Mode),
		LACPRate:   cmp.Or(top.LACPRate, b.LACPRate),
		HashPolicy: cmp.Or(top.HashPolicy, b.HashPolicy),
	}
}

// Resolved returns the bond with its defaults, and without the settings that its mode does not read.
func (b Bond) Resolved() Bond {
	resolved := Bond{Interfaces: b.Interfaces, Mode: cmp.Or(b.Mode, activeBackup)}
	if resolved.Mode == lacp {
		resolved.LACPRate = cmp.Or(b.LACPRate, "slow")
	}
	if resolved.Mode.hashes() {
		// By the kernel's default, all that a node sends to one router or one other node would take one member.
		resolved.HashPolicy = cmp.Or(b.HashPolicy, "layer3+4")
	}
	return resolved
}

// lacksMembers is true of a bond that has settings, and of which no layer says whether it has members.
func (b *Bond) lacksMembers() bool {
	return b != nil && b.Interfaces == nil && !reflect.ValueOf(*b).IsZero()
}

// check validates one layer's bond.
func (b Bond) check(r diag.Report) {
	checkUnique(r.At("interfaces"), b.Interfaces, Interface.String)
	for i, member := range b.Interfaces {
		if slices.Contains(takenNames, member.Name) {
			r.At("interfaces").Index(i).Errorf("%s is not a network card", member)
		}
		mac, err := net.ParseMAC(member.MAC)
		if err == nil && (mac[0]&1 == 1 || slices.Max(mac) == 0) {
			r.At("interfaces").Index(i).Errorf("%s is a multicast or empty address, which no network card has", mac)
		}
	}
}

// cardName matches the names that the kernel and udev give to network cards.
var cardName = regexp.MustCompile(`^(eth[0-9]|en[dopsvxP][0-9a-f]|em[0-9])`)

// takenNames are those of the interfaces that a node has or makes by itself, and those that the kernel keeps for
// its settings.
var takenNames = []string{"lo", "cni0", "docker0", "flannel.1", "flannel-v6.1", "all", "default", "bonding_masters"}

// checkBond validates a machine's bond once its layers are merged.
func (m linkOwner) checkBond() {
	if m.Bond.lacksMembers() && !m.spare {
		m.at("bond").At("interfaces").Errorf("required for %s: the members, each by name or MAC address", m.name)
	}
	if !m.Bonded() {
		m.checkNameOutlivesBond()
		return
	}
	uplink := m.Uplink()
	namesCard := uplink.MAC != "" || cardName.MatchString(uplink.Name) || slices.Contains(m.Bond.Interfaces, uplink)
	if namesCard {
		m.at("bond").Errorf("interface is the bond's name, and %s is a network card; "+
			"write interface: bond0 beside bond", uplink)
	}
	if slices.Contains(takenNames, uplink.Name) {
		m.at("interface").Errorf("a node needs the name %s for itself; call the bond bond0", uplink)
	}
	if m.VLANID() != 0 && slices.Contains(m.Bond.Interfaces, m.Addressed()) {
		m.at("bond", "interfaces").Errorf("%s is the VLAN on this bond, so it cannot be a member", m.Addressed())
	}
	// A layer that changes the mode may inherit settings for the other one, and has no way to unset them.
	resolved := m.Bond.Resolved()
	if resolved.LACPRate == "" && m.Bond.LACPRate != "" && m.layerOf("bond", "lacpRate") >= m.layerOf("bond", "mode") {
		m.at("bond", "lacpRate").Errorf("this is for the mode 802.3ad, and the mode is %s", resolved.Mode)
	}
	if resolved.HashPolicy == "" && m.Bond.HashPolicy != "" &&
		m.layerOf("bond", "hashPolicy") >= m.layerOf("bond", "mode") {
		m.at("bond", "hashPolicy").Errorf("this is for the modes 802.3ad and balance-xor, and the mode is %s",
			resolved.Mode)
	}
}

// checkNameOutlivesBond finds a machine that turns off an inherited bond, and still has its name as the interface.
func (m linkOwner) checkNameOutlivesBond() {
	isRejected := func(key string) bool { return m.at("bond").At(key).Rejected() }
	if slices.ContainsFunc([]string{"interfaces", "mode", "lacpRate", "hashPolicy"}, isRejected) {
		return // the bond only looks empty
	}
	var below Link
	for _, l := range m.layers {
		if below.Bonded() && below.Uplink() == m.Interface {
			m.at("bond").Errorf("this turns off the bond %s, which is still the interface; "+
				"write interface: and a network card beside bond", m.Interface)
			return
		}
		below = below.withLink(l.Link)
	}
}
