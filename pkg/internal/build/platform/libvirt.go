package platform

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Libvirt is one host.
type Libvirt struct {
	Network   string `json:"network,omitzero" doc:"The name of a libvirt network with DHCP. Default: default"`
	Directory string `json:"directory,omitzero" doc:"The directory on the host for the disks and a copy of machines/. Default: /var/lib/libvirt/images/<name>"`
	Subnet    string `json:"subnet,omitzero" doc:"That network's IPv4 range, in which machines with no address get one reserved. Default: the /24 of the first control-plane node"`
}

// LibvirtMachine is a domain.
type LibvirtMachine struct {
	Image  string `json:"image,omitzero" doc:"The path on the host of the OS's qcow2 image, which the disk is laid over"`
	Memory Size   `json:"memory,omitzero" doc:"The memory. Default: 2Gi"`
	CPUs   *int   `json:"cpus,omitzero" doc:"The number of virtual CPUs. Default: 2"`
	Disk   Size   `json:"disk,omitzero" doc:"The size of the disk. Default: 20Gi"`
}

func (*Libvirt) Traits() Traits {
	return Traits{Name: "libvirt", Overlays: []string{"platform/metal"}, Makes: EveryMachine}
}

var libvirtNetwork = newForm(`[^/[:cntrl:]]+`, "default")

func (l *Libvirt) Check(r diag.Report, c Cluster) {
	libvirtNetwork.checkIfSet(r.At("network"), l.Network)
	if l.Directory != "" {
		checkHostPath(r.At("directory"), l.Directory)
	}
	subnet, err := netip.ParsePrefix(l.Subnet)
	if l.Subnet != "" && (err != nil || !subnet.Addr().Is4() || subnet != subnet.Masked() || subnet.Bits() < 8 || subnet.Bits() > 29) {
		r.At("subnet").Errorf("got %q, expected an IPv4 range from /8 to /29, such as 192.168.122.0/24", l.Subnet)
		return
	}
	if subnet = l.subnet(c.Nodes); !subnet.IsValid() {
		return
	}
	unaddressed := 0
	for _, n := range c.Nodes {
		if strings.IndexAny(n.Name, "0123456789") == 0 {
			n.Source.At("name").Errorf("libvirt reserves no address for %s, since the name starts with a digit", n.Name)
		}
		if ip, ok := ipv4(n); !ok {
			unaddressed++
		} else if !subnet.Contains(ip) || ip.Less(subnet.Addr().Next().Next()) || !subnet.Contains(ip.Next()) {
			n.Source.At("address").Errorf("%s is the host's own address, at either end of or outside the network's range %s; platform.libvirt.subnet sets that", ip, subnet)
		}
	}
	if room := 1<<(32-subnet.Bits()) - 3; unaddressed > 0 && len(c.Nodes) > room {
		r.At("subnet").Errorf("%s has room for %d machines, and the cluster has %d", subnet, room, len(c.Nodes))
	}
}

func ipv4(n Node) (netip.Addr, bool) {
	if i := slices.IndexFunc(n.Addresses, netip.Addr.Is4); i >= 0 {
		return n.Addresses[i], true
	}
	return netip.Addr{}, false
}

// subnet is not valid in a cluster with no IPv4.
func (l *Libvirt) subnet(nodes []Node) netip.Prefix {
	subnet, err := netip.ParsePrefix(l.Subnet)
	if err != nil && len(nodes) > 0 {
		ip, _ := ipv4(nodes[0])
		subnet = netip.PrefixFrom(ip, 24).Masked()
	}
	return subnet
}

func checkHostPath(r diag.Report, name string) {
	if !path.IsAbs(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		r.Errorf("got %q, expected an absolute path on the libvirt host, with no control character", name)
	}
}

// Resolve returns a machine's settings with the built-in ones.
func (*Libvirt) Resolve(m Machine) LibvirtMachine {
	s := m.Libvirt
	return LibvirtMachine{s.Image, cmp.Or(s.Memory, 2*gibibyte), cmp.Or(s.CPUs, new(2)), cmp.Or(s.Disk, 20*gibibyte)}
}

func (l *Libvirt) CheckMachine(m Machine) {
	s := l.Resolve(m)
	if s.Image == "" {
		m.at("image").Errorf("required: the path of a qcow2 image of %s on the libvirt host", m.OS)
	} else {
		checkHostPath(m.at("image"), s.Image)
	}
	if s.Memory < gibibyte {
		m.at("memory").Errorf("got %s, but a node needs at least 1Gi", s.Memory)
	}
	if *s.CPUs < 1 || *s.CPUs > 255 {
		m.at("cpus").Errorf("got %d, expected 1 to 255", *s.CPUs)
	}
	s.Disk.checkDisk(m.at("disk"), 10, 65536)
}

// Domain is what sets one virtual machine apart.
type Domain struct {
	Name, UUID, MAC, Network, Directory string
	// Address is its DHCP reservation, which a cluster with no IPv4 has none of.
	Address netip.Addr
}

// Domains returns one for each node. All of it follows from the names, so it survives a change
// of the config; only where two hashes meet does a later name step aside.
func (l *Libvirt) Domains(c Cluster) map[string]Domain {
	subnet, domains := l.subnet(c.Nodes), map[string]Domain{}
	taken, macs := map[netip.Addr]bool{}, map[string]bool{}
	for _, n := range c.Nodes {
		ip, _ := ipv4(n)
		taken[ip] = true
	}
	// Shorter names first, so that workers-10 does not take the place of workers-2.
	for _, n := range slices.SortedFunc(slices.Values(c.Nodes), func(a, b Node) int { return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name)) }) {
		sum := sha256.Sum256([]byte(c.Name + "/" + n.Name))
		d := Domain{
			Name: c.Name + "-" + n.Name, Network: cmp.Or(l.Network, "default"), Directory: path.Clean(cmp.Or(l.Directory, "/var/lib/libvirt/images/"+c.Name)),
			UUID: fmt.Sprintf("%x-%x-8%.3s-8%.3s-%x", sum[:4], sum[4:6], fmt.Sprintf("%x", sum[6:8]), fmt.Sprintf("%x", sum[8:10]), sum[10:16]),
		}
		for again := sum; d.MAC == "" || macs[d.MAC]; again = sha256.Sum256(again[:]) {
			d.MAC = net.HardwareAddr{0x52, 0x54, 0x00, again[16], again[17], again[18]}.String()
		}
		var has bool
		if d.Address, has = ipv4(n); !has && subnet.IsValid() {
			d.Address = freeAddress(subnet, binary.BigEndian.Uint32(sum[20:]), taken)
		}
		macs[d.MAC], taken[d.Address], domains[n.Name] = true, true, d
	}
	return domains
}

// freeAddress leaves out the network's own address, the host's, and the broadcast address.
func freeAddress(subnet netip.Prefix, start uint32, taken map[netip.Addr]bool) netip.Addr {
	size, base := uint32(1)<<(32-subnet.Bits())-3, binary.BigEndian.Uint32(subnet.Addr().AsSlice())+2
	for step := range size {
		if ip, _ := netip.AddrFromSlice(binary.BigEndian.AppendUint32(nil, base+(start%size+step)%size)); !taken[ip] {
			return ip
		}
	}
	return netip.Addr{} // Check has refused so many
}
