package config

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// Disk is a data disk, and where it is mounted.
type Disk struct {
	yamldoc.Located
	Mount      string        `json:"mount" need:"" doc:"The directory to mount it on, such as /var/lib/longhorn"`
	Device     string        `json:"device,omitzero" doc:"A whole disk or a partition. Prefer a name under /dev/disk, which stays the same across reboots"`
	Filesystem Filesystem    `json:"filesystem,omitzero" doc:"The file system. A blank device is formatted with it, and a device that is not blank must already have it. Default: ext4"`
	Options    []MountOption `json:"options,omitzero" doc:"Mount options, such as noatime"`
	Wipe       *bool         `json:"wipe,omitzero" doc:"Erase the device the first time that the machine sets it up, whatever it holds. Default: false"`
}

// Filesystem is a kind that every OS can make.
type Filesystem string

// The file systems.
const (
	Ext4 Filesystem = "ext4"
	XFS  Filesystem = "xfs"
)

func (Filesystem) Choices() []string { return names(Ext4, XFS) }

// MountOption is one option of mount's, or several with commas between.
type MountOption string

var mountOption = regexp.MustCompile(`^\w[\w.,:=/@+-]*$`)

func (o *MountOption) UnmarshalText(text []byte) error {
	if !mountOption.Match(text) {
		return fmt.Errorf("got %q, expected a mount option, such as noatime or commit=30", text)
	}
	*o = MountOption(text)
	return nil
}

// Wipes reports whether the config lets the disk's data go.
func (d Disk) Wipes() bool { return d.Wipe != nil && *d.Wipe }

func (d Disk) with(top Disk) Disk {
	// Permission to wipe one device does not pass to another.
	if top.Device == "" || top.Device == d.Device {
		top.Wipe = cmp.Or(top.Wipe, d.Wipe)
	}
	top.Device = cmp.Or(top.Device, d.Device)
	top.Filesystem = cmp.Or(top.Filesystem, d.Filesystem)
	top.Options = replaceList(d.Options, top.Options)
	return top
}

var (
	// mountPath needs no quotes in a unit.
	mountPath = regexp.MustCompile(`^[\w./:@+-]+$`)
	// osDirs are in use before a data disk is mounted, with all that is below them.
	osDirs = slices.Concat(paths.VolatileDirs, []string{
		"/bin", "/boot", "/etc", "/lib", "/lib64", "/oem", "/sbin", "/sysroot", "/usr", "/var/usrlocal",
		"/opt/bin", paths.State,
	})
)

// maxMountUnit leaves room for the longer name of the unit that prepares the disk.
const maxMountUnit = 200

func (d Disk) check(r diag.Report) {
	checkDevice(r.At("device"), d.Device)
	at := r.At("mount")
	clean := path.Join("/", d.Mount)
	needed := slices.IndexFunc(osDirs, func(dir string) bool {
		return paths.IsAtOrBelow(clean, dir) || paths.IsAtOrBelow(dir, clean)
	})
	switch {
	case d.Mount == "":
		at.Add(errRequired)
	case !mountPath.MatchString(d.Mount):
		at.Errorf("got %q, expected a directory with only letters, digits and . _ - : @ + in its name", d.Mount)
	case d.Mount != clean:
		at.Errorf("%s is not a plain absolute path; did you mean %s?", d.Mount, clean)
	case needed >= 0:
		at.Errorf("a data disk cannot go here, since the machine needs %s before it mounts one; "+
			"take a directory of its own, such as /var/lib/data", osDirs[needed])
	case paths.IsAtOrBelow(d.Mount, paths.EtcdMember):
		at.Errorf("etcd has to make %s itself; mount the disk on %s", paths.EtcdMember, paths.EtcdData)
	case len(machine.Disk{Mount: d.Mount}.MountUnit()) > maxMountUnit:
		at.Errorf("this is too long for the name of a systemd unit")
	}
}

// notBlockDevice matches the usual names under /dev that are character devices, streams or directories.
var notBlockDevice = regexp.MustCompile(`^/dev/(null|zero|full|u?random|console|kmsg|k?mem|std(in|out|err)|tty\w*|` +
	`nvme\d+|(fd|pts|shm)/.*|shm|mapper(/control)?|disk(/by-\w+)?)$`)

func (c *Config) checkBlockDevices() {
	check := func(r diag.Report, device string) {
		if notBlockDevice.MatchString(device) {
			r.Errorf("%s is not a disk, so nothing could be mounted from it; expected a block device, "+
				"such as /dev/nvme1n1 or a name under /dev/disk/by-path", device)
		}
	}
	check(c.Source.At("etcd", "disk"), c.Etcd.Disk)
	for _, node := range c.nodes() {
		check(node.Source.At("etcdDisk"), node.EtcdDisk)
	}
	for _, l := range c.layers() {
		for _, d := range l.Disks {
			check(d.Source.At("device"), d.Device)
		}
	}
}

// EtcdDevice returns that of the data disk which is mounted on etcd's directory, or "".
func (m Machine) EtcdDevice() string {
	for _, d := range m.Disks {
		if d.Mount == paths.EtcdData {
			return d.Device
		}
	}
	return ""
}
