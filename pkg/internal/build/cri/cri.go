// Package cri finds the settings with which containerd does not load its CRI plugin, or starts no pod.
//
// A machine may have containerd 1.7 or 2, so an error is a setting that stops one of them and does nothing in the
// other, or that stops both. An unknown key is only a warning, since a later release may have it.
package cri

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// Problem is an error or a warning.
type Problem struct {
	// Keys lead from the plugin's table to the setting.
	Keys []string
	// Line is that of a file which is not TOML, and otherwise 0.
	Line    int
	Warning bool
	Message string
}

// Host is what the rules need to know of the machine.
type Host struct {
	// HasMoreConfig is true if containerd may read other files too, which may add a runtime or a snapshotter.
	HasMoreConfig bool
	// Flannel is true if the pod network is the built-in one.
	Flannel bool
	// HasFile reports whether the config gives the machine a file.
	HasFile func(name string) bool
}

// checker collects the problems of one table of the CRI plugin.
type checker struct {
	values   settings.Values
	host     Host
	problems []Problem
}

// CheckSettings validates keys of the plugin's table in version 2 of the format, to be laid over the built-in ones.
func CheckSettings(values settings.Values, host Host) []Problem {
	if len(values) == 0 {
		return nil
	}
	c := &checker{values: values, host: host}
	c.checkTable(nil, values, pluginTable())
	if slices.ContainsFunc(c.problems, func(p Problem) bool { return !p.Warning }) {
		return c.problems // the other rules would misread a value of the wrong type
	}
	c.checkRuntimes()
	c.checkSnapshotter("containerd", "snapshotter")
	c.checkStreaming()
	const confDir = "/etc/cni/net.d"
	if dir := c.text("cni", "conf_dir"); host.Flannel && dir != "" && path.Clean(dir) != confDir {
		c.warnf([]string{"cni", "conf_dir"},
			"flannel writes its config to %s, so the node would not become Ready", confDir)
	}
	return c.problems
}

// UsesSystemdCgroups reports whether the default runtime is still the built-in one, with its driver.
func UsesSystemdCgroups(values settings.Values) bool {
	c := checker{values: values}
	isRunc := slices.Contains([]string{"", runc}, c.text("containerd", "default_runtime_name"))
	return isRunc && string(c.value("containerd", "runtimes", runc, "options", "SystemdCgroup")) != "false"
}

func (c *checker) errorf(keys []string, format string, args ...any) {
	c.problems = append(c.problems, Problem{Keys: keys, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) warnf(keys []string, format string, args ...any) {
	c.problems = append(c.problems, Problem{Keys: keys, Warning: true, Message: fmt.Sprintf(format, args...)})
}

// value returns nil for a setting that is not there.
func (c *checker) value(keys ...string) json.RawMessage {
	table := c.values
	for _, key := range keys[:len(keys)-1] {
		table, _ = settings.Table(table[key])
	}
	return table[keys[len(keys)-1]]
}

func (c *checker) text(keys ...string) string {
	return settings.Values{"": c.value(keys...)}.Text("")
}

func (c *checker) isTrue(keys ...string) bool { return string(c.value(keys...)) == "true" }

// below returns the keys of a setting in the table that keys lead to.
func below(keys []string, more ...string) []string { return slices.Concat(keys, more) }

const (
	// runc is the runtime that containerd has by default.
	runc     = "runc"
	runcShim = "io.containerd.runc.v2"
	// oldShim is the only runtime to which a few keys of containerd 1 apply.
	oldShim = "io.containerd.runtime.v1.linux"
)

func (c *checker) checkRuntimes() {
	runtimes, _ := settings.Table(c.value("containerd", "runtimes"))
	for _, name := range slices.Sorted(maps.Keys(runtimes)) {
		c.checkRuntime(name)
	}
	defaultKeys := []string{"containerd", "default_runtime_name"}
	name := c.text(defaultKeys...)
	isDefined := name == runc || runtimes[name] != nil || c.host.HasMoreConfig && name != ""
	if c.value(defaultKeys...) != nil && !isDefined {
		c.errorf(defaultKeys, "there is no runtime %q, so the CRI plugin does not load; "+
			"add it beside this key, as runtimes: {%[1]s: {runtime_type: %s, options: {…}}}", name, runcShim)
	}
	if c.text("containerd", "runtimes", name, "runtime_type") == oldShim {
		return
	}
	if c.isTrue("systemd_cgroup") {
		c.errorf([]string{"systemd_cgroup"}, "containerd 1 does not load the CRI plugin with this, and 2 ignores it; "+
			"remove it, since runc has SystemdCgroup already")
	}
	if keys := []string{"containerd", "no_pivot"}; c.isTrue(keys...) {
		c.errorf(keys, "containerd 1 does not load the CRI plugin with this, and 2 ignores it; "+
			"set NoPivotRoot in the runtime's options")
	}
}

func (c *checker) checkRuntime(name string) {
	keys := []string{"containerd", "runtimes", name}
	typeKeys := below(keys, "runtime_type")
	shim := c.text(typeKeys...)
	if name == runc && c.value(typeKeys...) == nil {
		shim = runcShim
	}
	isShimName := strings.Contains(shim, ".") && !strings.Contains(shim, "/") || path.IsAbs(shim)
	switch {
	case shim == "" && !c.host.HasMoreConfig:
		c.errorf(keys, "this runtime has no runtime_type, so no pod can use it; add one, such as %s", runcShim)
	case shim != "" && !isShimName && c.text(below(keys, "runtime_path")...) == "":
		c.errorf(typeKeys, "got %q, expected a shim's name, such as %s, or its absolute path", shim, runcShim)
	case shim == runcShim:
		options, _ := settings.Table(c.value(below(keys, "options")...))
		c.checkTable(below(keys, "options"), options, runcOptions())
	}
	for _, key := range []string{"runtime_engine", "runtime_root"} {
		if c.text(below(keys, key)...) != "" && shim != oldShim {
			c.errorf(below(keys, key), "containerd 1 does not load the CRI plugin with this, and 2 ignores it; "+
				"set BinaryName or Root in the runtime's options")
		}
	}
	const noDevices = "privileged_without_host_devices"
	if all := below(keys, noDevices+"_all_devices_allowed"); c.isTrue(all...) && !c.isTrue(below(keys, noDevices)...) {
		c.errorf(all, "the CRI plugin does not load with this unless %s is true too", noDevices)
	}
	c.checkSnapshotter(below(keys, "snapshotter")...)
	c.checkFileExists(below(keys, "base_runtime_spec")...)
}

func (c *checker) checkSnapshotter(keys ...string) {
	// devmapper, blockfile and those in other processes need a table outside the plugin's.
	ready := []string{"overlayfs", "native", "btrfs", "zfs", "erofs", "aufs"}
	if name := c.text(keys...); name != "" && !slices.Contains(ready, name) && !c.host.HasMoreConfig {
		c.errorf(keys, "containerd would find no snapshotter %q; expected one of %s, "+
			"or one that a file in /etc/containerd/conf.d sets up", name, strings.Join(ready, ", "))
	}
}

func (c *checker) checkFileExists(keys ...string) {
	if name := c.text(keys...); name != "" && !c.host.HasFile(name) {
		c.warnf(keys, "%s is not among the machine's files, and the CRI plugin does not load without it", name)
	}
}

func (c *checker) checkStreaming() {
	pair := []string{"x509_key_pair_streaming"}
	cert := c.text(below(pair, "tls_cert_file")...)
	key := c.text(below(pair, "tls_key_file")...)
	switch {
	case cert == "" && key == "":
	case !c.isTrue("enable_tls_streaming"):
		c.errorf(pair, "the CRI plugin does not load with this unless enable_tls_streaming is true")
	case cert == "" || key == "":
		c.errorf(pair, "the CRI plugin does not load with half a pair; set both tls_cert_file and tls_key_file")
	default:
		c.checkFileExists(below(pair, "tls_cert_file")...)
		c.checkFileExists(below(pair, "tls_key_file")...)
	}
}
