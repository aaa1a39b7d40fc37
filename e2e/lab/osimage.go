package lab

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// nodeRoot returns the root file system of a node: Debian with systemd, containerd and Docker.
func nodeRoot(t testing.TB) string { return bootstrapRoot(t, "node-root-1") }

// CloudInitRoot returns the same with cloud-init, as a substitute for Ubuntu.
func CloudInitRoot(t testing.TB) string {
	tools.Debian(t, "debootstrap")
	return bootstrapRoot(t, "node-root-cloud-init-1", "cloud-init")
}

func bootstrapRoot(t testing.TB, name string, more ...string) string {
	return tools.Cached(t, name, func(root string) {
		sandbox.Run(t, "debootstrap", "--variant=minbase", "bookworm", root)
		rendered.Write(t, filepath.Join(root, "usr/sbin/policy-rc.d"), []byte("#!/bin/sh\nexit 101\n"), 0o755)
		install := []string{
			"DEBIAN_FRONTEND=noninteractive", "chroot", root, "apt-get", "install", "--yes", "--no-install-recommends",
			"systemd", "dbus", "containerd", "runc", "docker.io", "containernetworking-plugins",
			"iptables", "nftables", "conntrack", "iproute2", "curl", "ca-certificates",
		}
		sandbox.Run(t, "env", append(install, more...)...)
		sandbox.Run(t, "chroot", root, "sh", "-c", "apt-get clean && "+
			"rm -rf /etc/machine-id /etc/hostname /etc/resolv.conf /etc/sysctl.conf /etc/sysctl.d/* "+
			"/usr/lib/sysctl.d/* /var/lib/apt/lists /var/lib/dbus/machine-id /var/cache/* /usr/share/doc")
	})
}

// masked are the units that would use the host's kernel, devices or console, or set up the network,
// which the lab does itself.
var masked = []string{
	"systemd-binfmt.service", "systemd-modules-load.service", "systemd-firstboot.service", "systemd-pstore.service",
	"proc-sys-fs-binfmt_misc.automount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount",
	"sys-kernel-config.mount", "sys-fs-fuse-connections.mount", "dev-hugepages.mount",
	"systemd-journald-audit.socket", "systemd-random-seed.service",
	"getty.target", "console-getty.service", "systemd-logind.service", "systemd-remount-fs.service",
	"e2scrub_reap.service", "e2scrub_all.timer", "apt-daily.timer", "apt-daily-upgrade.timer",
	"systemd-networkd.service", "systemd-networkd.socket", "systemd-networkd-wait-online.service",
}

// everyOS is what any machine of the lab has before it is configured.
var everyOS = map[string]string{
	"etc/hosts":              "127.0.0.1 localhost\n::1 localhost\n" + gateway4 + " " + mirrorHost + "\n",
	"etc/resolv.conf":        "nameserver " + gateway4 + "\n",
	"usr/lib/modules/README": "The kernel is the host's, and a node loads nothing into it.\n",
	// Flatcar has the same, so that a first boot enables only what Ignition asks for.
	"usr/lib/systemd/system-preset/99-default.preset": "disable *\n",
	// There is no registry, so the images that Docker runs are loaded from archives.
	"etc/systemd/system/docker.service.d/lab.conf": `[Service]
ExecStartPost=sh -c 'for image in /var/lib/lab/images/*.tar; do ` +
		`[ ! -e "$$image" ] || { docker load --input "$$image" && rm "$$image"; }; done'
`,
}

// flatcarLike makes Debian behave as Flatcar does where the node configs count on it.
var flatcarLike = map[string]string{
	"usr/lib/systemd/system/containerd.service.d/00-os.conf": `[Service]
Environment=CONTAINERD_CONFIG=/usr/share/containerd/config.toml
ExecStart=
ExecStart=/usr/bin/containerd --config ${CONTAINERD_CONFIG}
`,
	"usr/share/containerd/config.toml": "version = 2\n",
	"usr/lib/tmpfiles.d/resolver.conf": resolvedLike,
}

const resolvedLike = "d /run/systemd/resolve\nC /run/systemd/resolve/resolv.conf - - - - /etc/resolv.conf\n"

// ubuntuLike has cloud-init read only its NoCloud files, so that it looks for no metadata service.
// It also keeps it from resizing the host's disk.
var ubuntuLike = map[string]string{
	"etc/cloud/cloud.cfg.d/99-lab.cfg": `datasource_list: [NoCloud]
network: {config: disabled}
growpart: {mode: 'off'}
resize_rootfs: false
locale: false
`,
	"usr/lib/tmpfiles.d/resolver.conf": resolvedLike,
}

// writeOSLayer writes what lies over the node root in a machine's OS image.
func writeOSLayer(t testing.TB, dir string, own map[string]string) {
	for _, files := range []map[string]string{everyOS, own} {
		for name, text := range files {
			rendered.Write(t, filepath.Join(dir, name), []byte(text), 0o644)
		}
	}
	for _, unit := range masked {
		tools.Check(t, os.Symlink("/dev/null", filepath.Join(dir, "etc/systemd/system", unit)))
	}
}

// ignitionApplier returns Ignition's own binary, under the name that makes it apply a config to a directory.
func ignitionApplier(t testing.TB) string {
	const module = "github.com/coreos/ignition/v2"
	return tools.GoProgram(t, "ignition-apply", module, "2.24.0", "/internal",
		tools.Build{Cgo: true, LinkFlags: "-X " + module + "/internal/distro.selinuxRelabel=false"})
}
