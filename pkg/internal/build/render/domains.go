package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/platform"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// domain is what libvirt/domain.xml sees. Its paths are on the libvirt host.
type domain struct {
	platform.Domain
	platform.LibvirtMachine
	ARM                                         bool
	ConfigKey, Config, RootDisk, EtcdDisk, Seed string
}

func newDomain(m cluster.Machine, d platform.Domain, libvirt *platform.Libvirt) domain {
	system, stem := machine.System(m.Settings.OS), path.Join(d.Directory, m.Name)
	v := domain{
		Domain: d, LibvirtMachine: libvirt.Resolve(m.Settings.PlatformView()), ARM: m.Settings.Arch == config.ARM64,
		ConfigKey: system.FirmwareKey, Config: path.Join(d.Directory, asset.Machines, system.FileName(m.Name)), RootDisk: stem + ".qcow2",
	}
	if len(m.Subnets) > 0 { // its static address may go by the MAC
		v.MAC = cmp.Or(m.Settings.Interface.MAC, v.MAC)
	}
	if m.Etcd && m.Disk != "" {
		v.EtcdDisk = stem + "_etcd.qcow2"
	}
	if system.CloudInit {
		v.Seed = stem + ".iso"
	}
	return v
}

// addDomains adds a domain for every named machine, and the lists from which its disks and its DHCP reservation are made.
func (t *tree) addDomains() error {
	libvirt := t.cluster.Config.Platform.Libvirt
	if libvirt == nil {
		return nil
	}
	var disks, hosts []byte
	domains := libvirt.Domains(t.cluster.Config.PlatformView())
	for _, m := range t.cluster.Machines {
		if !m.Named {
			continue
		}
		d := newDomain(m, domains[m.Name], libvirt)
		text, err := tmpl.Execute("libvirt/domain.xml", d)
		if err != nil {
			return err
		}
		t.files[path.Join(asset.Pools, m.Name+".xml")] = asset.File{Data: text}
		disks = fmt.Appendf(disks, "%s\t%dG\t%s\n", d.RootDisk, d.Disk.GiB(), d.Image)
		if d.EtcdDisk != "" {
			disks = fmt.Appendf(disks, "%s\t%dG\n", d.EtcdDisk, d.Disk.GiB())
		}
		if d.Seed != "" {
			t.files[path.Join(asset.Pools, m.Name+".meta-data")] = asset.File{Data: fmt.Appendf(nil, "instance-id: %q\nlocal-hostname: %q\n", d.UUID, m.Name)}
		}
		if d.Address.IsValid() {
			hosts = fmt.Appendf(hosts, "<host mac=%q name=%q ip=%q/>\n", d.MAC, m.Name, d.Address)
		}
	}
	t.files[path.Join(asset.Pools, "disks.txt")], t.files[path.Join(asset.Pools, "dhcp-hosts.txt")] = asset.File{Data: disks}, asset.File{Data: hosts}
	return nil
}

// checkDomains finds what a node config counts on, and its domain would not have.
func (p *Plan) checkDomains() error {
	for _, m := range p.cluster.Machines {
		if p.cluster.Config.Platform.Libvirt == nil {
			break
		}
		if m.Etcd && !slices.Contains([]string{"", "/dev/vdb", "/dev/disk/by-id/virtio-etcd"}, m.Disk) {
			m.Source.Errorf("the domain of %s has etcd's disk at /dev/disk/by-id/virtio-etcd, not at %s", m.Name, m.Disk)
		}
		if n := len(m.Addresses); n > 0 && len(m.Subnets) == 0 && (m.Addresses[0].Is6() || m.Addresses[n-1].Is6()) {
			m.Source.At("address").Warnf("libvirt reserves only IPv4 addresses by MAC; give these a prefix length, to have them set on the machine")
		}
	}
	return nil
}
