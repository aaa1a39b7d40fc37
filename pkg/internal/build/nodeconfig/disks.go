package nodeconfig

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	systemdunit "github.com/coreos/go-systemd/v22/unit"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

type diskValues struct {
	machine.Disk
	Script, DeviceUnit, HeldUnits string
	// NeededDirs are those that the script works in, and Users the units that wait for the disk.
	NeededDirs, Users []string
	Options           []string
}

// addDisks has units set up the data disks, which an install can do as well as a first boot. Ignition and cloud-init
// both format a device that has a partition table, and cloud-init also one with a file system of another type.
func (b *builder) addDisks() {
	if len(b.node.Settings.Disks) == 0 {
		return
	}
	script := path.Join(b.host.OS.Bin, "render-disk")
	b.add(machine.File{Path: script, Mode: 0o755, Data: []byte(b.text("node/render-disk", noValues{}))})
	mountsOf := map[string][]string{}
	for _, d := range b.node.Settings.Disks {
		disk := machine.Disk{
			Device:     d.Device,
			Mount:      realPath(b.node, d.Mount),
			Filesystem: string(cmp.Or(d.Filesystem, config.Ext4)),
			Wipe:       d.Wipes(),
		}
		values := diskValues{
			Disk:       disk,
			Script:     script,
			DeviceUnit: systemdunit.UnitNamePathEscape(d.Device) + ".device",
			HeldUnits:  paths.HeldUnits,
			NeededDirs: []string{paths.State, realPath(b.node, b.host.OS.Bin), path.Dir(disk.Mount)},
			Users:      b.usersOf(disk.Mount),
			Options:    asStrings(d.Options),
		}
		b.model.Unit(disk.PrepareUnit()).Contents = b.text("node/render-disk.service", values)
		mount := b.model.Unit(disk.MountUnit())
		mount.Contents = b.text("node/disk.mount", values)
		mount.Enabled = new(true)
		for _, user := range values.Users {
			mountsOf[user] = append(mountsOf[user], disk.MountUnit())
		}
	}
	for _, user := range slices.Sorted(maps.Keys(mountsOf)) {
		values := struct{ Mounts []string }{slices.Sorted(slices.Values(mountsOf[user]))}
		b.addDropin(user, machine.DisksDropin, b.text("node/data-disks.conf", values))
	}
}

// usersOf returns the units that may not run without a disk. The kubelet always is one: any pod may have a path on
// the disk, and etcd is a pod.
func (b *builder) usersOf(mount string) []string {
	users := []string{"kubelet.service"}
	if paths.IsAtOrBelow(mount, "/var/lib/containerd") {
		users = append(users, "containerd.service")
	}
	if paths.IsAtOrBelow(mount, "/var/lib/docker") {
		users = append(users, "docker.service")
	}
	if plugins := realPath(b.node, "/opt/cni/bin"); paths.IsAtOrBelow(plugins, mount) {
		users = append(users, "kubelet-download.service")
	}
	if b.node.Etcd && b.Cluster.Config.Etcd.Backup != nil && paths.IsAtOrBelow(mount, paths.EtcdBackups) {
		users = append(users, "render-backup.service")
	}
	return users
}

// ostreeLinks are the directories that are links on Fedora CoreOS.
var ostreeLinks = map[string]string{
	"/home":      "/var/home",
	"/mnt":       "/var/mnt",
	"/opt":       "/var/opt",
	"/root":      "/var/roothome",
	"/srv":       "/var/srv",
	"/usr/local": "/var/usrlocal",
}

// realPath follows the OS's own links, since systemd refuses to mount on a path that has one.
func realPath(m cluster.Machine, name string) string {
	if m.Settings.OS != machine.FedoraCoreOS {
		return name
	}
	for link, target := range ostreeLinks {
		if paths.IsAtOrBelow(name, link) {
			return target + strings.TrimPrefix(name, link)
		}
	}
	return name
}

// probedName is a device that is numbered in the order in which the kernel happens to find it.
var probedName = regexp.MustCompile(`^/dev/(sd[a-z]|nvme\d)`)

// filesystemName is a device's name that udev takes from the file system on it.
var filesystemName = regexp.MustCompile(`^/dev/disk/by-(label|uuid)/`)

// partitionName has the name of the whole disk in one of its groups: as udev, SCSI and virtio, or NVMe and MMC form it.
var partitionName = regexp.MustCompile(
	`^(?:(/dev/disk/.+)-part|(/dev/(?:sd|vd|xvd)[a-z]+)|(/dev/(?:nvme\d+n|mmcblk|md)\d+)p)\d+$`)

// shareDisk reports whether one device is a partition of the other, as far as their names tell.
func shareDisk(a, b string) bool {
	isPartOf := func(part, whole string) bool {
		groups := partitionName.FindStringSubmatch(part)
		return groups != nil && strings.Join(groups[1:], "") == whole
	}
	return isPartOf(a, b) || isPartOf(b, a)
}

// checkDisks validates a machine's disks once its layers are merged.
func checkDisks(m cluster.Machine) {
	disks := m.Settings.Disks
	writable := m.OS().Writable
	for i, d := range disks {
		mount := realPath(m, d.Mount)
		sameDevice := slices.IndexFunc(disks[:i], func(other config.Disk) bool { return other.Device == d.Device })
		sameDisk := slices.IndexFunc(disks[:i], func(other config.Disk) bool {
			return shareDisk(other.Device, d.Device)
		})
		sameMount := slices.IndexFunc(disks[:i], func(other config.Disk) bool {
			return realPath(m, other.Mount) == mount
		})
		isWritable := func(dir string) bool { return paths.IsAtOrBelow(mount, dir) }
		hasEtcdDisk := m.Etcd && m.Disk != ""
		device := d.Source.At("device")
		switch {
		case d.Device == "":
			device.Errorf("required, here or in a layer below")
		case sameDevice >= 0:
			device.Errorf("%s is already mounted on %s", d.Device, disks[sameDevice].Mount)
		case sameDisk >= 0:
			device.Errorf("%s and %s are a disk and a part of it; list the whole disk, or only partitions",
				disks[sameDisk].Device, d.Device)
		case d.Wipes() && filesystemName.MatchString(d.Device):
			device.Errorf("the wipe would erase this name too, and the disk would never mount; " +
				"take its name under /dev/disk/by-path or by-id")
		case sameMount >= 0:
			d.Source.At("mount").Errorf("on %s this is the same directory as %s", m.Settings.OS, disks[sameMount].Mount)
		case hasEtcdDisk && (d.Device == m.Disk || shareDisk(d.Device, m.Disk)):
			device.Errorf("%s is etcd's disk", d.Device)
		case hasEtcdDisk && d.Mount == paths.EtcdData:
			d.Source.At("mount").Errorf("etcd.disk or etcdDisk already puts %s here; keep one of the two", m.Disk)
		case len(writable) > 0 && !slices.ContainsFunc(writable, isWritable):
			d.Source.At("mount").Errorf("%s cannot make this directory; take one under /var", m.Settings.OS)
		case probedName.MatchString(d.Device) && (d.Wipes() || len(disks) > 1):
			device.Warnf("%s may be another disk at each boot; take its name under /dev/disk/by-path or by-id",
				d.Device)
		}
	}
}
