package lab

// Style is Debian 13, made to work as another operating system does where the node configs count on it.
type Style struct {
	// OS is the config's name for that system, and User is the account that gets its SSH keys.
	OS, User string

	cloudInit bool
	packages  []string
	files     map[string]string
	setup     string // a script that runs in the root, once the files are there
}

// everyVM is what any virtual machine has before it is configured.
var everyVM = map[string]string{
	"etc/hosts": everyOS["etc/hosts"],
	"etc/fstab": "LABEL=root / ext4 defaults 0 1\n" +
		// On a busy host, udev can take longer to find the disk than systemd would wait.
		"LABEL=" + imagesLabel + " /var/lib/containerd ext4 x-systemd.device-timeout=0 0 2\n",
	"etc/sudoers.d/lab": "Defaults !fqdn\n%sudo ALL=(ALL) NOPASSWD: ALL\n",
	"etc/ssh/sshd_config.d/lab.conf": "HostKey /etc/ssh/ssh_host_ed25519_key\n" +
		"AuthorizedKeysFile .ssh/authorized_keys .ssh/authorized_keys.d/ignition\n",
	"usr/lib/systemd/system-preset/50-lab.preset": "enable ssh.service\nenable systemd-resolved.service\n" +
		"enable lab-scheduler.service\n",
	"usr/lib/systemd/system-preset/99-default.preset": "disable *\n",
	// A switch between tasks costs an emulator far more than any real processor, and Go programs wake very often.
	"etc/systemd/system.conf.d/lab.conf": "[Manager]\nTimerSlackNSec=4ms\n",
	"usr/lib/systemd/system/lab-scheduler.service": `[Unit]
RequiresMountsFor=/sys/kernel/debug
[Service]
Type=oneshot
WorkingDirectory=/sys/kernel/debug/sched
ExecStart=sh -ec 'echo NO_WAKEUP_PREEMPTION >features; echo 20000000 >base_slice_ns'
[Install]
WantedBy=multi-user.target
`,
}

// everyVMSetup leaves the root as one that has never booted, and takes out the chores that would only slow it down.
const everyVMSetup = `
rm -rf /etc/machine-id /var/lib/dbus/machine-id /etc/hostname /usr/sbin/policy-rc.d /var/lib/apt/lists/* /usr/share/doc
rm -f /usr/lib/systemd/system-preset/90-systemd.preset /etc/systemd/system/multi-user.target.wants/containerd.service
mkdir -p /var/lib/containerd
ln -sf ../run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
systemctl mask systemd-firstboot.service getty.target ldconfig.service e2scrub_reap.service
systemctl mask apt-daily.timer apt-daily-upgrade.timer
`

// The styles.
var (
	// Flatcar has systemd-networkd, which asks for DHCP wherever nothing else matches, and a read-only /usr.
	Flatcar = Style{
		OS:       "flatcar",
		User:     "core",
		packages: []string{"systemd-timesyncd"},
		files: map[string]string{
			"usr/lib/systemd/network/zz-default.network": "[Match]\nType=ether\nKind=!*\n[Network]\nDHCP=yes\n",
			"usr/lib/systemd/system-preset/50-os.preset": "enable systemd-networkd*\nenable systemd-timesyncd.service\n",
			"usr/lib/systemd/system/systemd-networkd-wait-online.service.d/os.conf": `[Service]
ExecStart=
ExecStart=/usr/lib/systemd/systemd-networkd-wait-online --any
`,
			"usr/lib/systemd/system/systemd-remount-fs.service.d/os.conf": `[Service]
ExecStartPost=mount --bind --read-only /usr /usr
`,
			flatcarContainerdDropin: flatcarLike[flatcarContainerdDropin],
			flatcarContainerdConfig: flatcarLike[flatcarContainerdConfig],
		},
	}

	// FedoraCoreOS has NetworkManager, chrony and podman, and keeps all that can be written in /etc and /var.
	FedoraCoreOS = Style{
		OS:       "fedora-coreos",
		User:     "core",
		packages: []string{"network-manager", "chrony", "podman", "crun"},
		files: map[string]string{
			"usr/lib/systemd/system-preset/50-os.preset": "enable NetworkManager*\nenable chronyd.service\n",
			// Debian has other names for the unit and for its variable.
			"usr/lib/systemd/system/chronyd.service": `[Service]
Type=forking
EnvironmentFile=-/etc/sysconfig/chronyd
ExecStart=/usr/sbin/chronyd $OPTIONS
[Install]
WantedBy=multi-user.target
`,
			"usr/lib/systemd/system/systemd-remount-fs.service.d/os.conf": `[Service]
ExecStartPost=mount --bind --read-only /usr /usr
`,
		},
		// Debian's podman brings a CNI network, and Fedora's does not.
		setup: `
rm -f /usr/lib/systemd/system/chrony.service /etc/systemd/system/chronyd.service /etc/systemd/system/*/chrony.service
rm /etc/init.d/chrony /etc/cni/net.d/87-podman-bridge.conflist
for moved in /usr/local:/var/usrlocal /opt:/var/opt /home:/var/home /mnt:/var/mnt /srv:/var/srv; do
	from=${moved%:*}
	to=${moved#*:}
	rm -rf $to
	mv $from $to
	ln --symbolic --relative $to $from
done
`,
	}

	// Ubuntu has cloud-init and netplan. It knows only the NoCloud source, so it looks for no metadata service.
	Ubuntu = Style{
		OS:        "ubuntu",
		User:      "ubuntu",
		cloudInit: true,
		packages:  []string{"cloud-init", "netplan.io", "systemd-timesyncd"},
		files: map[string]string{
			"usr/lib/systemd/system-preset/50-os.preset": "enable systemd-networkd*\nenable systemd-timesyncd.service\n" +
				"enable cloud-*.service\n",
			"etc/cloud/cloud.cfg.d/99-lab.cfg": `datasource_list: [NoCloud, None]
ssh_deletekeys: false
ssh_genkeytypes: []
locale: false
system_info:
  default_user: {name: ubuntu, groups: [sudo], shell: /bin/bash, lock_passwd: true}
  network: {renderers: [netplan]}
`,
		},
	}
)

const (
	flatcarContainerdDropin = "usr/lib/systemd/system/containerd.service.d/00-os.conf"
	flatcarContainerdConfig = "usr/share/containerd/config.toml"
	imagesLabel             = "images"
)
