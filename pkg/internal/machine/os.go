package machine

import "github.com/renderer/renderer/pkg/internal/config"

// OS is what differs between operating systems.
type OS struct {
	// Bin is a writable folder from which systemd may run programs.
	Bin string
	// ReadOnly are folders that nothing can be written under.
	ReadOnly []string
	// ResolvConf lists the real DNS servers, not a stub on loopback that pods cannot reach.
	ResolvConf string
	// VolumePlugins is a writable folder for flexvolume drivers.
	VolumePlugins string
	// User is the account that gets the SSH keys.
	User string
	// Runner runs a container, and RunnerUnit is the unit that it needs.
	Runner, RunnerUnit string
	// Files are those that only this OS needs, each with its template.
	Files map[string]string
}

var systems = map[config.OS]OS{
	config.Flatcar: {
		Bin:           "/opt/bin",
		ReadOnly:      []string{"/usr", "/bin", "/sbin", "/lib", "/lib64"},
		ResolvConf:    "/run/systemd/resolve/resolv.conf",
		VolumePlugins: "/var/lib/kubelet/volumeplugins",
		User:          "core",
		Runner:        "docker",
		RunnerUnit:    "docker.service",
		Files:         map[string]string{"/etc/flatcar/update.conf": "flatcar/update.conf"},
	},
}

// System returns the row of an OS.
func System(name config.OS) OS { return systems[name] }
