package cri

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// kind is the type of a value, as a message names it.
type kind string

const (
	anything kind = ""
	boolean  kind = "true or false, without quotes"
	number   kind = "a whole number, without quotes"
	text     kind = "text; put a number in quotes"
	texts    kind = "a list of texts"
	duration kind = "a duration with its unit, such as 30s or 4h"
	port     kind = `a port in quotes, such as "10010"`
	ioType   kind = "fifo or streaming"
)

// table describes one table of containerd's config.
type table struct {
	values map[kind][]string
	tables map[string]table
	// each describes the tables whose names are the user's.
	each *table
	// open is true if it takes any key.
	open bool
}

// pluginTable has the keys of containerd 1.7, and those that 2 takes from a file of version 2.
func pluginTable() table {
	runtime := table{
		values: map[kind][]string{
			boolean: {
				"cgroup_writable", "disable_pause_image_pull", "privileged_without_host_devices",
				"privileged_without_host_devices_all_devices_allowed",
			},
			number: {"cni_max_conf_num"},
			text: {
				"base_runtime_spec", "cni_conf_dir", "runtime_engine", "runtime_path", "runtime_root", "runtime_type",
				"sandbox_mode", "sandboxer", "snapshotter",
			},
			texts:  {"container_annotations", "pod_annotations"},
			ioType: {"io_type"},
		},
		tables: map[string]table{"options": {open: true}},
	}
	return table{
		values: map[kind][]string{
			boolean: {
				"device_ownership_from_security_context", "disable_apparmor", "disable_cgroup",
				"disable_hugetlb_controller", "disable_proc_mount", "disable_tcp_service", "enable_cdi", "enable_criu",
				"enable_selinux", "enable_tls_streaming", "enable_unprivileged_icmp", "enable_unprivileged_ports",
				"ignore_image_defined_volumes", "image_pull_with_sync_fs", "netns_mounts_under_state_dir",
				"restrict_oom_score_adj", "systemd_cgroup", "tolerate_missing_hugetlb_controller",
			},
			number: {
				"max_concurrent_downloads", "max_container_log_line_size", "selinux_category_range",
				"stats_collect_period",
			},
			text:  {"sandbox_image", "stream_server_address", "unset_seccomp_profile"},
			texts: {"cdi_spec_dirs", "ignore_deprecation_warnings"},
			duration: {
				"drain_exec_sync_io_timeout", "image_pull_progress_timeout", "stats_retention_period",
				"stream_idle_timeout",
			},
			port: {"stream_server_port"},
		},
		tables: map[string]table{
			"cni": {values: map[kind][]string{
				boolean: {"setup_serially", "use_internal_loopback"},
				number:  {"max_conf_num"},
				text:    {"bin_dir", "conf_dir", "conf_template", "ip_pref"},
				texts:   {"bin_dirs"},
			}},
			"containerd": {
				values: map[kind][]string{
					boolean: {
						"disable_snapshot_annotations", "discard_unpacked_layers", "ignore_blockio_not_enabled_errors",
						"ignore_rdt_not_enabled_errors", "no_pivot",
					},
					text: {"default_runtime_name", "snapshotter"},
				},
				tables: map[string]table{
					"default_runtime":            runtime,
					"runtimes":                   {each: &runtime},
					"untrusted_workload_runtime": runtime,
				},
			},
			"image_decryption": {values: map[kind][]string{text: {"key_model"}}},
			"registry": {
				values: map[kind][]string{text: {"config_path"}, anything: {"auths", "configs", "mirrors"}},
				tables: map[string]table{"headers": {open: true}},
			},
			"x509_key_pair_streaming": {values: map[kind][]string{text: {"tls_cert_file", "tls_key_file"}}},
		},
	}
}

func runcOptions() table {
	return table{values: map[kind][]string{
		boolean: {"NoNewKeyring", "NoPivotRoot", "SystemdCgroup"},
		number:  {"IoGid", "IoUid", "TaskApiVersion"},
		text:    {"BinaryName", "CriuImagePath", "CriuPath", "CriuWorkPath", "Root", "ShimCgroup", "TaskApiAddress"},
	}}
}

func (t table) kindOf(key string) (kind, bool) {
	for k, keys := range t.values {
		if slices.Contains(keys, key) {
			return k, true
		}
	}
	return anything, false
}

func (t table) keys() []string {
	keys := slices.Collect(maps.Keys(t.tables))
	for _, more := range t.values {
		keys = append(keys, more...)
	}
	slices.Sort(keys)
	return keys
}

func (c *checker) checkTable(keys []string, values settings.Values, t table) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		at := below(keys, key)
		inner, isTable := t.tables[key]
		if t.each != nil {
			inner, isTable = *t.each, true
		}
		k, isValue := t.kindOf(key)
		given, gaveTable := settings.Table(values[key])
		switch {
		case t.open || values[key] == nil: // the second was rejected while decoding
		case isTable && gaveTable:
			c.checkTable(at, given, inner)
		case isTable:
			c.errorf(at, "got %s, expected keys and values; the CRI plugin does not load", shown(values[key]))
		case !isValue:
			c.reportUnknownKey(at, t)
		case !k.fits(values[key]):
			c.errorf(at, "got %s, expected %s", shown(values[key]), k)
		}
	}
}

// shown keeps a table or a list, which may hold a login, out of a message.
func shown(value json.RawMessage) string {
	switch value[0] {
	case '{':
		return "keys and values"
	case '[':
		return "a list"
	}
	return string(value)
}

func (k kind) fits(value json.RawMessage) bool {
	var s string
	isText := json.Unmarshal(value, &s) == nil
	switch k {
	case boolean:
		return json.Unmarshal(value, new(bool)) == nil
	case number:
		return json.Unmarshal(value, new(int64)) == nil
	case text:
		return isText
	case texts:
		return json.Unmarshal(value, new([]string)) == nil
	case duration:
		_, err := time.ParseDuration(s)
		return isText && (s == "" || err == nil)
	case port:
		_, err := strconv.ParseUint(s, 10, 16)
		return isText && (s == "" || err == nil)
	case ioType:
		return isText && slices.Contains([]string{"", "fifo", "streaming"}, s)
	}
	return true
}

// outerKeys are those of the file's top level, which a user may take this table for.
var outerKeys = []string{
	"debug", "disabled_plugins", "grpc", "imports", "metrics", "oom_score", "plugins", "proxy_plugins", "root", "state",
	"timeouts", "version",
}

func (c *checker) reportUnknownKey(at []string, t table) {
	key := at[len(at)-1]
	home := pluginTable().find(key)
	if key == "SystemdCgroup" || key == "BinaryName" {
		home = []string{"containerd", "runtimes", "<name>", "options", key}
	}
	isOption := len(at) > 1 && at[len(at)-2] == "options"
	switch {
	case len(at) == 1 && key == "version": // ignored, and true all the same
		c.warnf(at, "these are the keys of the CRI plugin's table, and the renderer writes the version; remove it")
	case len(at) == 1 && slices.Contains(outerKeys, key):
		c.errorf(at, "containerd ignores this here: these are the keys of the CRI plugin's table, "+
			"not of the whole file; for containerd 2, put any other in a file in /etc/containerd/conf.d")
	case home != nil && !isOption:
		c.errorf(at, "containerd ignores %s here; in the plugin's table it is %s", key, strings.Join(home, "."))
	case slices.ContainsFunc(t.keys(), func(known string) bool { return strings.EqualFold(known, key) }):
		c.warnf(at, "not every containerd reads a key in another letter case%s", diag.Suggest(key, t.keys()))
	default:
		c.warnf(at, "containerd ignores a key that it does not know%s", diag.Suggest(key, t.keys()))
	}
}

// find returns the keys that lead to the shallowest setting of a name, or nil.
func (t table) find(key string) []string {
	if slices.Contains(t.keys(), key) {
		return []string{key}
	}
	if t.each != nil && t.each.find(key) != nil {
		return append([]string{"<name>"}, t.each.find(key)...)
	}
	for _, name := range slices.Sorted(maps.Keys(t.tables)) {
		isDeprecated := name == "default_runtime" || name == "untrusted_workload_runtime"
		if rest := t.tables[name].find(key); rest != nil && !isDeprecated {
			return append([]string{name}, rest...)
		}
	}
	return nil
}
