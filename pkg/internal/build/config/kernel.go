package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Kernel is what a machine's kernel loads, and how it is set.
type Kernel struct {
	Modules   []Module          `json:"modules,omitzero" doc:"Kernel modules to load at boot, in addition to the inherited ones"`
	Sysctls   map[string]string `json:"sysctls,omitzero" doc:"Sysctls, such as vm.max_map_count. Each overrides an inherited one of the same name"`
	Arguments []KernelArgument  `json:"arguments,omitzero" doc:"Additions to the kernel's command line, such as intel_iommu=on. Each overrides the inherited ones with the same name before the =. A new machine reboots once to get them"`
}

// Module is the name of a kernel module.
type Module string

var moduleName = regexp.MustCompile(`^\w[\w-]{0,54}$`)

func (m *Module) UnmarshalText(text []byte) error {
	if !moduleName.Match(text) {
		return fmt.Errorf("got %q, expected one module's name, such as iscsi_tcp; "+
			"a parameter goes in kernel.arguments, as module.name=value", text)
	}
	*m = Module(text)
	return nil
}

// identity is the same for the spellings that modprobe takes for one module.
func (m Module) identity() string { return strings.ReplaceAll(string(m), "-", "_") }

// KernelArgument is one word of the kernel's command line.
type KernelArgument string

// kernelArgument has no character that a shell, GRUB or systemd would take for its own. Each OS passes an argument
// through some of those, unquoted.
var kernelArgument = regexp.MustCompile(`^\w[\w.-]*(=[\w.,:=/+@!^~*()\[\]-]*)?$`)

func (a *KernelArgument) UnmarshalText(text []byte) error {
	switch {
	case strings.ContainsFunc(string(text), unicode.IsSpace):
		return fmt.Errorf("%q has a space; give each argument as an item of its own", text)
	case !kernelArgument.Match(text):
		return fmt.Errorf("got %q, expected a name or name=value, with no quotes and none of $ \\ ; & | < > # %%, "+
			"which a boot loader would not pass on", text)
	}
	*a = KernelArgument(text)
	return nil
}

// name is the same for the spellings that the kernel takes for one parameter.
func (a KernelArgument) name() string {
	name, _, _ := strings.Cut(string(a), "=")
	return strings.ReplaceAll(name, "-", "_")
}

// continues reports whether it looks like the rest of another's value, as in console=ttyS0,115200n8 or isolcpus=0,1.
// A bare 1 would boot the machine into rescue mode.
func (a KernelArgument) continues(before KernelArgument) bool {
	isBareNumber := strings.IndexFunc(string(a), unicode.IsDigit) == 0 && !strings.Contains(string(a), "=")
	return isBareNumber && strings.Contains(string(before), "=")
}

func (k Kernel) with(top Kernel) Kernel {
	return Kernel{
		Modules:   mergeList(k.Modules, top.Modules, Module.identity, replace),
		Sysctls:   mergeMap(k.Sysctls, top.Sysctls, replace),
		Arguments: mergeArguments(k.Arguments, top.Arguments),
	}
}

// mergeArguments is not mergeList, since one layer may give a name twice, as for two consoles.
func mergeArguments(base, top []KernelArgument) []KernelArgument {
	if len(top) == 0 {
		return replaceList(base, top)
	}
	kept := slices.DeleteFunc(slices.Clone(base), func(below KernelArgument) bool {
		return slices.ContainsFunc(top, func(a KernelArgument) bool { return a.name() == below.name() })
	})
	return append(kept, top...)
}

// maxArguments leaves the OS half of the 2048 bytes that the kernel reads. It drops the rest without a word.
const maxArguments = 1024

func (k Kernel) check(r diag.Report) {
	checkUnique(r.At("modules"), k.Modules, Module.identity)
	checkUnique(r.At("arguments"), k.Arguments, func(a KernelArgument) string { return string(a) })
	for i, argument := range k.Arguments {
		if reason := argument.whyFatal(); reason != "" {
			r.At("arguments").Index(i).Errorf("%s", reason)
		}
		if i > 0 && argument.continues(k.Arguments[i-1]) {
			r.At("arguments").Index(i).Warnf("%s is an argument of its own, since YAML splits a list at each comma; "+
				`if it belongs to the one before, put both in quotes, as in "%s,%[1]s"`, argument, k.Arguments[i-1])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(k.Sysctls)) {
		checkSysctl(r.At("sysctls", key), key, k.Sysctls[key])
	}
}

// CheckLength is for the arguments of all layers together.
func (k Kernel) CheckLength(r diag.Report) {
	if length := len(strings.Join(names(k.Arguments...), " ")); length > maxArguments {
		r.Errorf("the kernel arguments come to %d bytes, and there is room for %d", length, maxArguments)
	}
}

// whyFatal returns why no node works with the argument, or "".
func (a KernelArgument) whyFatal() string {
	_, value, _ := strings.Cut(string(a), "=")
	for item := range strings.SplitSeq(value, ",") {
		switch {
		case a.name() == "cgroup_disable" && (item == "memory" || item == "cpu"):
			return "the kubelet does not start without the " + item + " cgroup"
		case a.name() == "module_blacklist" && item == "overlay":
			return "containerd unpacks no image without the module overlay"
		case a.name() == "systemd.mask" && (item == "kubelet.service" || item == "containerd.service"):
			return "no pod runs without " + item
		}
	}
	return ""
}

// firstToRefuseCgroupV1 is the minor from which failCgroupV1 is true by default.
const firstToRefuseCgroupV1 = 35

// checkKernelArguments finds those that do not go with the cluster, or with the machine's kubelet.
func (c *Config) checkKernelArguments(layers layerStack, m Machine) {
	refusesV1 := m.Kubelet.Toggle("failCgroupV1", "fail-cgroupv1", c.Kubernetes.Minor >= firstToRefuseCgroupV1)
	usesResolved := m.Kubelet.Text("resolvConf", "resolv-conf", "") == ""
	for _, l := range layers {
		for i, argument := range l.Kernel.Arguments {
			at := l.source.At("kernel", "arguments").Index(i)
			asksForV1 := argument == "systemd.unified_cgroup_hierarchy=0" ||
				argument == "systemd.unified_cgroup_hierarchy=false"
			switch {
			case !slices.Contains(m.Kernel.Arguments, argument): // a later layer has replaced it
			case argument == "ipv6.disable=1" && c.Network.hasIPv6():
				at.Errorf("network.podCIDR has an IPv6 range, which the machine could not use; remove one of the two")
			case asksForV1 && refusesV1:
				at.Errorf("the kubelet does not start on cgroup v1; remove this, or set kubelet.failCgroupV1 to false")
			case argument == "systemd.mask=systemd-resolved.service" && usesResolved:
				at.Errorf("the kubelet starts no pod without the file that systemd-resolved writes; " +
					"remove this, or set kubelet.resolvConf")
			}
		}
	}
}

var sysctlName = regexp.MustCompile(`^[a-z][a-z0-9_]*([./][\w*:@+-]+)+$`)

// neededSysctls have to be 1. The first two are names of one setting.
var neededSysctls = []string{
	"net.ipv4.ip_forward", "net.ipv4.conf.all.forwarding", "net.bridge.bridge-nf-call-iptables",
}

// kubeletSysctls are set to these values by the kubelet, each time that it starts.
var kubeletSysctls = map[string]string{
	"vm.overcommit_memory":      "1",
	"vm.panic_on_oom":           "0",
	"kernel.panic":              "10",
	"kernel.panic_on_oops":      "1",
	"kernel.keys.root_maxkeys":  "1000000",
	"kernel.keys.root_maxbytes": "25000000",
}

// Sysctls returns the machine's own, and those that its kubelet insists on and is told not to set.
func (m Machine) Sysctls() map[string]string {
	all := map[string]string{}
	if m.Kubelet.Toggle("protectKernelDefaults", "protect-kernel-defaults", false) {
		maps.Copy(all, kubeletSysctls)
	}
	maps.Copy(all, m.Kernel.Sysctls)
	return all
}

func checkSysctl(r diag.Report, key, value string) {
	dotted := strings.ReplaceAll(key, "/", ".")
	kubelets, isKubelets := kubeletSysctls[dotted]
	switch word := strings.ToLower(strings.TrimSpace(value)); {
	case !sysctlName.MatchString(key):
		r.Errorf("%q is not the name of a sysctl, such as vm.max_map_count", key)
	case slices.Contains([]string{"", "~", "null"}, word):
		r.Errorf("the value is missing")
	case word == "true" || word == "false":
		r.Errorf("got %s, but the kernel takes 1 or 0", value)
	case strings.ContainsFunc(value, func(c rune) bool { return unicode.IsControl(c) && c != '\t' }):
		r.Errorf("the value has to be one line")
	case slices.Contains(neededSysctls, dotted) && word != "1":
		r.Errorf("pods and Services need this to be 1")
	case isKubelets && word != kubelets:
		r.Warnf("the kubelet sets this to %s when it starts, or with protectKernelDefaults does not start", kubelets)
	case dotted == "net.netfilter.nf_conntrack_max":
		r.Warnf("kube-proxy sets this when it starts, unless its conntrack.maxPerCore is 0")
	}
}
