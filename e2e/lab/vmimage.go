package lab

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// vmImage is a cached directory with all that a virtual machine of one style boots from.
type vmImage string

func (i vmImage) disk() string    { return filepath.Join(string(i), "disk.raw") }
func (i vmImage) hostKey() string { return filepath.Join(string(i), "host-key.pub") }

// vmRoot returns Debian 13 with its cloud kernel, and what every style has.
func vmRoot(t testing.TB) string {
	return tools.Cached(t, "vm-root-1", func(root string) {
		sandbox.Run(t, "debootstrap", "--variant=minbase", "trixie", root)
		rendered.Write(t, filepath.Join(root, "usr/sbin/policy-rc.d"), []byte("#!/bin/sh\nexit 101\n"), 0o755)
		installInto(t, root,
			"systemd", "systemd-sysv", "udev", "dbus", "kmod", "linux-image-cloud-amd64", "dracut", "dracut-network",
			"e2fsprogs", "xfsprogs", "gdisk", "fdisk", "iproute2", "iputils-ping", "iptables", "nftables", "conntrack",
			"curl", "ca-certificates", "openssh-server", "sudo", "procps", "containerd", "runc")
	})
}

// emulatorRoot returns Debian 13 with its QEMU, so that a machine is emulated alike on any host.
func emulatorRoot(t testing.TB) string {
	base := vmRoot(t)
	return tools.Cached(t, cacheName("vm-emulator", base, nil), func(root string) {
		sandbox.Run(t, "cp", "--archive", base+"/.", root)
		installInto(t, root, "qemu-system-x86")
	})
}

// emulator runs that QEMU with its own libraries and firmware, and yet with the lab's files.
func emulator(t testing.TB, args ...string) *exec.Cmd {
	root := emulatorRoot(t)
	libraries := filepath.Join(root, "usr/lib/x86_64-linux-gnu")
	command := exec.Command(filepath.Join(libraries, "ld-linux-x86-64.so.2"), "--library-path", libraries,
		filepath.Join(root, "usr/bin/qemu-system-x86_64"),
		"-L", filepath.Join(root, "usr/share/qemu"),
		"-L", filepath.Join(root, "usr/share/seabios"))
	command.Args = append(command.Args, args...)
	command.Env = []string{"QEMU_MODULE_DIR=" + filepath.Join(libraries, "qemu")}
	return command
}

// installInto installs Debian packages in a root. INITRD keeps each from building an initramfs that nothing boots.
func installInto(t testing.TB, root string, packages ...string) {
	install := []string{
		"DEBIAN_FRONTEND=noninteractive", "INITRD=No", "chroot", root,
		"apt-get", "install", "--yes", "--no-install-recommends", "--option", "Dpkg::Options::=--force-unsafe-io",
	}
	sandbox.Run(t, "env", append(install, packages...)...)
	sandbox.Run(t, "chroot", root, "apt-get", "clean")
}

// copyOfRoot returns a copy that lasts as long as the test.
func copyOfRoot(t testing.TB, root string) string {
	copied := filepath.Join(t.TempDir(), "root")
	sandbox.Run(t, "cp", "--archive", root, copied)
	return copied
}

// styleRoot returns vmRoot with the packages of a style.
func styleRoot(t testing.TB, style Style) string {
	base := vmRoot(t)
	return tools.Cached(t, cacheName("vm-root-"+style.OS, base, style.packages), func(root string) {
		sandbox.Run(t, "cp", "--archive", base+"/.", root)
		// systemd-resolved takes over /etc/resolv.conf, so nothing can be installed after this.
		installInto(t, root, append(slices.Clone(style.packages), "systemd-resolved")...)
	})
}

// image returns the disk of a machine that has never booted.
func (s Style) image(t testing.TB) vmImage {
	packaged := styleRoot(t, s)
	name := cacheName("vm-image-"+s.OS, packaged, []string{fmt.Sprint(everyVM, s.files), everyVMSetup, s.setup})
	return vmImage(tools.Cached(t, name, func(dir string) {
		image := vmImage(dir)
		root := copyOfRoot(t, packaged)
		for _, files := range []map[string]string{everyVM, s.files} {
			for name, text := range files {
				rendered.Write(t, filepath.Join(root, name), []byte(text), 0o644)
			}
		}
		sandbox.Run(t, "chroot", root, "sh", "-ec", everyVMSetup+s.setup)
		tools.Copy(t, filepath.Join(root, "etc/ssh/ssh_host_ed25519_key.pub"), image.hostKey())
		makeFileSystem(t, image.disk(), "root", root)
	}))
}

// makeFileSystem writes a sparse disk that holds a directory's files.
func makeFileSystem(t testing.TB, disk, label, dir string) {
	sandbox.Run(t, "mkfs.ext4", "-q", "-L", label, "-E", "lazy_itable_init=0", "-d", dir, disk, "16G")
}

// cacheName changes with what a directory of the cache is made from.
func cacheName(prefix, base string, inputs []string) string {
	sum := sha256.Sum256([]byte(filepath.Base(base) + strings.Join(inputs, "\x00")))
	return fmt.Sprintf("%s-%x", prefix, sum[:4])
}

// dracutModule is a distribution's part of Ignition: it asks for upstream's module, adds the user core, and takes the
// network down at the end.
const dracutModule = `#!/bin/bash
depends() { echo ignition; }
install() {
	inst_simple "$moddir/core.ign" /usr/lib/ignition/base.d/00-core.ign
	inst_hook cleanup 99 "$moddir/network-down.sh"
}
installkernel() { instmods qemu_fw_cfg virtio_blk virtio_pci xfs ext4; }
`

// networkDown does what Flatcar and Fedora CoreOS both do. NetworkManager would leave a card alone that has an address.
const networkDown = `for card in ` + FirstCard + ` ` + SecondCard + `; do
	ip link set $card down
	ip address flush dev $card
done
`

const coreUser = `{"ignition": {"version": "3.0.0"}, "passwd": {"users": [{"name": "core", "groups": ["sudo"]}]}}`

// bootFiles returns the kernel, and an initramfs that runs all of Ignition's stages by Ignition's own units.
func bootFiles(t testing.TB) (kernel, initramfs string) {
	base := vmRoot(t)
	dir := tools.Cached(t, cacheName("vm-boot", base, []string{dracutModule, coreUser, networkDown}), func(dir string) {
		root := copyOfRoot(t, base)
		modules := filepath.Join(root, "usr/lib/dracut/modules.d")
		upstream := tools.Module(t, "github.com/coreos/ignition/v2@v2.24.0")
		sandbox.Run(t, "cp", "--recursive", filepath.Join(upstream, "dracut/30ignition"), modules)
		tools.Copy(t, ignitionApplier(t), filepath.Join(modules, "30ignition/ignition"))
		sandbox.Run(t, "chmod", "--recursive", "a+x", filepath.Join(modules, "30ignition")) // a Go module keeps no modes
		rendered.Write(t, filepath.Join(modules, "40lab/module-setup.sh"), []byte(dracutModule), 0o755)
		rendered.Write(t, filepath.Join(modules, "40lab/core.ign"), []byte(coreUser), 0o644)
		rendered.Write(t, filepath.Join(modules, "40lab/network-down.sh"), []byte(networkDown), 0o755)

		versions, err := os.ReadDir(filepath.Join(root, "usr/lib/modules"))
		tools.Check(t, err)
		version := versions[0].Name()
		// Unpacking is slow in an emulator, so it is not compressed.
		sandbox.Run(t, "unshare", "--mount", "--pid", "--fork", "--mount-proc="+filepath.Join(root, "proc"),
			"chroot", root, "dracut", "--no-hostonly", "--no-compress", "--add", "lab", "/initramfs", version)
		tools.Copy(t, filepath.Join(root, "initramfs"), filepath.Join(dir, "initramfs"))
		tools.Copy(t, filepath.Join(root, "boot/vmlinuz-"+version), filepath.Join(dir, "kernel"))
	})
	return filepath.Join(dir, "kernel"), filepath.Join(dir, "initramfs")
}
