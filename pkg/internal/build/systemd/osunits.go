package systemd

import (
	"path"
	"slices"
	"strings"
)

// These are services that keep their type on every supported OS that has them.
var (
	osDaemons = []string{
		"NetworkManager", "amazon-ssm-agent", "auditd", "chrony", "chronyd", "containerd", "crio", "cron", "dbus",
		"dbus-broker", "docker", "getty@", "irqbalance", "iscsid", "locksmithd", "multipathd", "ntpd", "podman",
		"rpcbind", "rpm-ostreed", "rsyslog", "serial-getty@", "snapd", "ssh", "sshd", "sshd@", "sssd",
		"systemd-journald", "systemd-logind", "systemd-networkd", "systemd-oomd", "systemd-resolved",
		"systemd-timesyncd", "systemd-udevd", "unattended-upgrades", "update-engine", "waagent", "walinuxagent",
		"zincati",
	}
	osOneshots = []string{
		"NetworkManager-wait-online", "afterburn", "apt-daily", "apt-daily-upgrade", "coreos-metadata", "fstrim",
		"logrotate", "systemd-modules-load", "systemd-networkd-wait-online", "systemd-sysctl",
		"systemd-tmpfiles-clean",
	}
)

// osFile returns as much of a service of the OS as decides whether a drop-in fits it, or nil.
func osFile(name string) *File {
	stem, isService := strings.CutSuffix(Template(name), ".service")
	switch {
	case isService && slices.Contains(osDaemons, stem):
		return &File{Text: "[Service]\nType=notify\nExecStart=" + stem, Builtin: true}
	case isService && slices.Contains(osOneshots, stem):
		return &File{Text: "[Service]\nType=oneshot\nExecStart=" + stem, Builtin: true}
	}
	return nil
}

// ComesWithOS reports whether a unit is known to be in an OS's image. Many others are there too.
func ComesWithOS(name string) bool { return osFile(name) != nil }

// Template returns the unit that one such as getty@tty1.service is an instance of. Any other is its own.
func Template(name string) string {
	if prefix, _, isInstance := strings.Cut(name, "@"); isInstance {
		return prefix + "@" + path.Ext(name)
	}
	return name
}
