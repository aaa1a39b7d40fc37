package config

import (
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// diagnose returns the errors and warnings of a config.
func diagnose(text string) diag.Diagnostics {
	c, err := Load("c.yaml", []byte(text), Files{})
	if err == nil {
		return c.Source.Diagnostics()
	}
	diagnostics, _ := diag.As(err)
	return diagnostics
}

// verdict is some YAML, and a part of the one message that it gets, or "" for none.
type verdict struct{ yaml, want string }

// checkVerdicts puts each piece of YAML into a config, at its %s.
func checkVerdicts(t *testing.T, config string, verdicts []verdict) {
	t.Helper()
	for _, v := range verdicts {
		got := diagnose(fmt.Sprintf(config, v.yaml))
		if len(got) != min(len(v.want), 1) || !strings.Contains(got.Error(), v.want) {
			t.Errorf("%s: want %q, got:\n%v", v.yaml, v.want, got)
		}
	}
}

func TestKubeletSettings(t *testing.T) {
	const static = "cpuManagerPolicy: static, reservedSystemCPUs: '0', "
	const memory = "memoryManagerPolicy: Static, kubeReserved: {memory: 1Gi}, reservedMemory: [{numaNode: 0, limits: "
	checkVerdicts(t, base+"  kubelet: {%s}\n", []verdict{
		{"port: 0, maxPods: 0, syncFrequency: 0s, healthzPort: 0", ""},
		{"enforceNodeAllocatable: [pods, system-reserved]", "[1]: enforcing system-reserved needs its cgroup"},
		{"enforceNodeAllocatable: [kube-reserved-compressible], kubeReservedCgroup: /a", ""},
		{"enforceNodeAllocatable: [pods, none]", "the only item"},
		{"enforceNodeAllocatable: [pods, pods]", "twice"},
		{"enforceNodeAllocatable: [pod]", "expected one of"},
		{"cgroupsPerQOS: false", "to [none]"},
		{"cgroupsPerQOS: false, enforceNodeAllocatable: []", ""},
		{"reservedSystemCPUs: 0-1, kubeReservedCgroup: /a", "cannot go with"},
		{"reservedSystemCPUs: 3-1", "list of CPUs"},
		{"systemCgroups: /a", "needs cgroupRoot"},
		{"allowedUnsafeSysctls: [net.*, kernel.shm*, kernel.msgmax, fs.mqueue.*, net/ipv4/ip_forward]", ""},
		{"allowedUnsafeSysctls: [net.core.somaxconn, vm.max_map_count]", "[1]: a pod has no vm.max_map_count"},
		{"allowedUnsafeSysctls: [kernel.*]", "a pod has no"},
		{"allowedUnsafeSysctls: ['*']", "a pod has no"},
		{"allowedUnsafeSysctls: [user.max_user_namespaces]", "a pod has no"},
		{"allowedUnsafeSysctls: [net.core.somaxconn=1]", "one sysctl's name"},
		{"evictionHard: {memory.available: 0}", "write 0%"},
		{"evictionSoft: {memory.available: 0%}", ""},
		{"evictionMinimumReclaim: {memory.available: 0}", ""},
		{"evictionMinimumReclaim: {memory.available: 0%}", "more than 0%"},
		{"qosReserved: {memory: 1Gi}", "whole percentage"},
		{"imageMaximumGCAge: 1m", "has to be above imageMinimumGCAge (2m0s)"},
		{"imageMaximumGCAge: 1m, imageMinimumGCAge: 30s", ""},
		{"cpuManagerPolicy: static, kubeReserved: {cpu: 0}", "set aside"},
		{"cpuManagerPolicyOptions: {full-pcpus-only: true}", "set to static"},
		{static + "cpuManagerPolicyOptions: {full-pcpus-only: true}", ""},
		{static + "cpuManagerPolicyOptions: {full-pcpus-only: 'yes'}", "true or false"},
		{static + "cpuManagerPolicyOptions: {full-cpus-only: true}", "unknown key"},
		{static + "cpuManagerPolicyOptions: {align-by-socket: true}", "CPUManagerPolicyAlphaOptions"},
		{"topologyManagerPolicyOptions: {a: b}", ""},
		{"topologyManagerPolicy: restricted, topologyManagerPolicyOptions: {max-allowable-numa-nodes: 4}", "8 or more"},
		{"memoryManagerPolicy: Static", "needs memory under reservedMemory"},
		{memory + "{memory: 1Gi}}]", "which is 1124Mi"},
		{memory + "{memory: 1124Mi}}]", ""},
		{memory + "{memory: 1Gi}}], evictionHard: {nodefs.available: 5%}", ""},
		{memory + "{memory: 2Gi}}], evictionHard: {memory.available: 5%}", ""},
		{memory + "{cpu: 1}}]", "expected memory"},
		{"cpuCFSQuotaPeriod: 10ms", "CustomCPUCFSQuotaPeriod"},
		{"cpuCFSQuotaPeriod: 10ms, extraArgs: [--feature-gates=CustomCPUCFSQuotaPeriod=true]", ""},
		{"crashLoopBackOff: {maxContainerRestartPeriod: 10s}", "KubeletCrashLoopBackOffMax"},
		{"shutdownGracePeriod: 9s, shutdownGracePeriodByPodPriority: [{priority: 1}]", "remove one"},
		{"featureGates: {RotateKubeletServerCertificate: false}", "serverTLSBootstrap needs"},
		{"containerLogMonitorInterval: 1s", "at least 3s"},
		{"podLogsDir: /a/", "did you mean /a?"},
		{"clusterDNS: [dns.test]", "expected an IP address"},
		{"containerRuntimeEndpoint: 'tcp://a:1'", "expected a socket"},
		{"cgroupDriver: cgroupfs", "through systemd"},
		{"port: 6443", "the API server has port 6443"},
		{"readOnlyPort: 10250", "the kubelet's port has"},
		{"healthzPort: 10256", "kube-proxy has"},
		{"port: 10248, healthzPort: 10250, readOnlyPort: 10255", ""},
		{"maxPods: 3", "error: controlPlane.kubelet.maxPods: got 3"},
		{"maxPods: 8", "warning"},
		{"resolvConf: /run/systemd/resolve/stub-resolv.conf", "warning"},
	})
}

func TestKubeletFlagsCountAsTheirSettings(t *testing.T) {
	checkVerdicts(t, base+"  kubelet: {%s}\n", []verdict{
		{"extraArgs: [--v=2, --eviction-hard=memory.available=1Gi]", "extraArgs[1]: --eviction-hard: got"},
		{"extraArgs: ['--eviction-hard=memory.available<1Gi, nodefs.available<5%']", ""},
		{"extraArgs: ['--eviction-hard=\"memory.available<1Gi\"']", "no shell reads"},
		{"extraArgs: [--kube-reserved=memory=1GB, --kube-reserved=cpu=1]", "[0]: --kube-reserved: memory: got"},
		{"extraArgs: [--eviction-soft=memory.available<1Gi], evictionSoftGracePeriod: {memory.available: 1m}", ""},
		{"extraArgs: [--eviction-soft=memory.available<1Gi]", "needs a period"},
		{"extraArgs: [--image-gc-high-threshold=70]", "extraArgs[0]: --image-gc-high-threshold: the low"},
		{"extraArgs: [--image-gc-low-threshold=60], imageGCHighThresholdPercent: 70", ""},
		{"extraArgs: [--cpu-manager-policy=none], cpuManagerPolicy: static", ""},
		{"extraArgs: [--kube-reserved=memory=1Gi], kubeReserved: {cpu: 1}, cpuManagerPolicy: static", "set aside"},
		{"extraArgs: [--memory-manager-policy=Static, '--reserved-memory=0:memory=60Mi;1:memory=40Mi']", ""},
		{"extraArgs: [--reserved-memory=memory=1Gi]", "0:memory=1Gi"},
		{"extraArgs: [--authorization-mode=RBAC]", "Webhook, AlwaysAllow"},
		{"extraArgs: [--port=0]", "expected 1 to 65535"},
		{"extraArgs: [--max-pods=0]", "at least 9"},
		{"extraArgs: [--max-pods=many]", "takes a whole number"},
		{"extraArgs: [--max-pods=300]", "only 253 pods"},
		{"extraArgs: [--config-dir=/etc/a], cpuManagerPolicy: static", ""},
	})
}

func TestEveryKubeletFlagHasItsField(t *testing.T) {
	for flag, key := range kubeletFlagKeys() {
		if !new(mergedKubelet).field(key).IsValid() {
			t.Errorf("%s: no field %s", flag, key)
		}
		for _, value := range []string{"", "=", "=1", "=a=b", "=-1s", `="`, "=99999999999"} {
			_ = diagnose(base + fmt.Sprintf("  kubelet: {extraArgs: [%q]}\n", "--"+flag+value)) // must not panic
		}
	}
}

// Whichever of some settings are given as flags, and in whichever layer the rest are, the verdict is the same.
func TestAKubeletsVerdictDoesNotDependOnTheForm(t *testing.T) {
	forms := [][][2]string{
		{{"cpuManagerPolicy: static", "cpu-manager-policy=static"}},
		{{"kubeReserved: {cpu: 1}", "kube-reserved=cpu=1"}, {"kubeReserved: {ram: 1}", "kube-reserved=ram=1"}},
		{{"reservedSystemCPUs: 0-1", "reserved-cpus=0-1"}},
		{{"kubeReservedCgroup: /a", "kube-reserved-cgroup=/a"}},
		{{"enforceNodeAllocatable: [pods, kube-reserved]", "enforce-node-allocatable=pods,kube-reserved"}},
		{{"imageGCHighThresholdPercent: 70", "image-gc-high-threshold=70"}},
		{{"imageGCLowThresholdPercent: 60", "image-gc-low-threshold=60"}},
		{{"evictionSoft: {pid.available: 5%}", "eviction-soft=pid.available<5%"}},
		{{"evictionSoftGracePeriod: {pid.available: 1m}", "eviction-soft-grace-period=pid.available=1m"}},
		{{"cgroupsPerQOS: false", "cgroups-per-qos=false"}},
		{{"readOnlyPort: 10255", "read-only-port=10255"}, {"readOnlyPort: 10248", "read-only-port=10248"}},
	}
	random := rand.New(rand.NewPCG(1, 7))
	for range 300 {
		var all, defaults, own, flags []string
		for _, choices := range forms {
			if random.IntN(3) > 0 {
				continue
			}
			form := choices[random.IntN(len(choices))]
			all = append(all, form[0])
			switch random.IntN(3) {
			case 0:
				defaults = append(defaults, form[0])
			case 1:
				own = append(own, form[0])
			default:
				flags = append(flags, `"--`+form[1]+`"`)
			}
		}
		own = append(own, "extraArgs: ["+strings.Join(flags, ", ")+"]")
		plain := base + "  kubelet: {" + strings.Join(all, ", ") + "}\n"
		mixed := base + "  kubelet: {" + strings.Join(own, ", ") + "}\n" +
			"machineDefaults: {kubelet: {" + strings.Join(defaults, ", ") + "}}\n"
		if want, got := diagnose(plain), diagnose(mixed); len(got) != len(want) {
			t.Fatalf("%s\n%v\n\n%s\n%v", plain, want, mixed, got)
		}
	}
}

func TestMachineRulesThatDependOnTheRest(t *testing.T) {
	const etcdNodes = "etcd: {nodes: [{name: e0, address: 192.0.2.20}]}\n"
	latest := edit("1.34", "1.37")
	checkVerdicts(t, "%s", []verdict{
		{latest + "  kubelet: {allowedUnsafeSysctls: [user.*, kernel.domainname], cpuCFSQuotaPeriod: 10ms}", ""},
		{latest + "network: {kubeProxySettings: {nodePortAddresses: [primary, localhost, 10.0.0.0/8]}}", ""},
		{latest + "  kernel: {arguments: [systemd.unified_cgroup_hierarchy=0]}", "failCgroupV1"},
		{base + "  kernel: {arguments: [systemd.unified_cgroup_hierarchy=0, ipv6.disable=1]}", ""},
		{base + "  kernel: {arguments: ['cgroup_disable=rdma,memory']}", "without the memory cgroup"},
		{base + "pools: [{name: p, kubelet: {port: 6443, maxPods: 3}}]", ""},
		{base + "pools: [{name: p, nodes: [{name: w, kubelet: {extraArgs: [--max-pods=1]}}]}]", "kube-proxy, flannel"},
		{base + "machineDefaults: {kubelet: {authorization: {mode: Webhook}}}", ""},
		{base + etcdNodes + "machineDefaults: {kubelet: {authorization: {mode: Webhook}}}", "dedicated etcd node"},
		{
			base + "  kubelet: {cgroupDriver: cgroupfs}\n" +
				"  containerd: {containerd: {runtimes: {runc: {options: {SystemdCgroup: false}}}}}",
			"",
		},
		{base + "etcd: {disk: /dev/null}", "not a disk"},
		{base + "  disks: [{device: /dev/nvme1, mount: /var/a}]", "not a disk"},
		{base + "etcd: {disk: /dev/nvme1n1}", ""},
		{base + "delivery: {url: 'https://localhost:22623'}", "warning: delivery.url: to a machine that boots"},
		{base + "delivery: {url: 'https://[::1]'}", "warning: delivery.url: to a machine that boots"},
	})
	protected := diagnose(base + "  kubelet: {extraArgs: [--protect-kernel-defaults]}\n" +
		"machineDefaults: {kernel: {sysctls: {kernel.panic: 0}}}")
	if !strings.Contains(protected.Error(), ":9:52: error: machineDefaults.kernel.sysctls.kernel.panic") {
		t.Errorf("got:\n%v", protected)
	}
}

func TestKubeProxySettings(t *testing.T) {
	checkVerdicts(t, base+"network: {kubeProxySettings: {%s}}\n", []verdict{
		{"nodePortAddresses: [primary], metricsBindAddress: 0.0.0.0, healthzBindAddress: '[::]:10256'", ""},
		{"nodePortAddresses: [10.0.0.0/8, 192.0.2.10]", "nodePortAddresses[1]: got"},
		{"nodePortAddresses: [primary, 10.0.0.0/8]", "the only item"},
		{"nodePortAddresses: [localhost]", "expected primary"},
		{"iptables: {minSyncPeriod: 1m}", "minSyncPeriod (1m0s) cannot be above syncPeriod (30s)"},
		{"iptables: {syncPeriod: 500ms}", "iptables.syncPeriod: minSyncPeriod (1s)"},
		{"iptables: {minSyncPeriod: 1m, syncPeriod: 1m}, nftables: {minSyncPeriod: 1h}", ""},
		{"iptables: {masqueradeBit: 32}", "0 to 31"},
		{"conntrack: {min: -1}", "0 or more"},
		{"conntrack: {udpTimeout: -1s}", "0 or more"},
		{"oomScoreAdj: -1001", "-1000 to 1000"},
		{"metricsBindAddress: ':10249'", "expected an IP address"},
		{"bindAddress: '0.0.0.0:1'", "with no port"},
		{"healthzBindAddress: '0.0.0.0:10257'", "readiness probe"},
		{"detectLocalMode: nodeCIDR", "letter case"},
		{"detectLocalMode: BridgeInterface", "detectLocal.bridgeInterface"},
		{"clientConnection: {kubeconfig: /var/lib/kube-proxy/kubeconfig.conf}", "pod has no"},
		{"showHiddenMetricsForVersion: '1.34'", `"1.33"`},
	})
	checkVerdicts(t, base+"network: {kubeProxy: nftables, kubeProxySettings: {%s}}\n", []verdict{
		{"iptables: {minSyncPeriod: 1m}", ""},
		{"nftables: {minSyncPeriod: 1m}", "cannot be above"},
	})
}

func TestContainerdSettings(t *testing.T) {
	const nvidia = "runtimes: {nvidia: {runtime_type: io.containerd.runc.v2, options: {BinaryName: /a}}}"
	checkVerdicts(t, base+"  containerd: {%s}\n", []verdict{
		{"stream_idle_timeout: 30m, stream_server_port: '10010', cdi_spec_dirs: [/a], enable_cdi: true", ""},
		{"stream_idle_timeout: '30'", "with its unit"},
		{"image_pull_progress_timeout: 300", "with its unit"},
		{"stream_server_port: 10010", "in quotes"},
		{"enable_selinux: 'true'", "without quotes"},
		{"enable_selinux: yes", "true or false"},
		{"max_concurrent_downloads: 1.5", "whole number"},
		{"cdi_spec_dirs: /a", "a list"},
		{"cni: /a", "keys and values"},
		{"cni: {conf_dir: /a}", "warning"},
		{"systemd_cgroup: true", "containerd 1 does not load"},
		{"systemd_cgroup: false", ""},
		{"snapshotter: native", "it is containerd.snapshotter"},
		{"plugins: {a: {}}", "not of the whole file"},
		{"enable_selinx: true", "warning: controlPlane.containerd.enable_selinx"},
		{"x509_key_pair_streaming: {tls_cert_file: /a}", "enable_tls_streaming"},
		{"containerd: {snapshotter: overlay}", "no snapshotter"},
		{"containerd: {default_runtime_name: nvidia}", `no runtime "nvidia"`},
		{"containerd: {default_runtime_name: ''}", `no runtime ""`},
		{"containerd: {default_runtime_name: nvidia, " + nvidia + "}", ""},
		{"containerd: {runtimes: {a: {options: {BinaryName: /a}}}}", "no runtime_type"},
		{"containerd: {runtimes: {a: {runtime_type: runsc}}}", "a shim's name"},
		{"containerd: {runtimes: {a: {runtime_type: io.containerd.kata.v2, options: {ConfigPath: /a}}}}", ""},
		{"containerd: {runtimes: {runc: {options: {SystemdCgroup: 'true'}}}}", "without quotes"},
		{"containerd: {runtimes: {runc: {SystemdCgroup: true}}}", "<name>.options.SystemdCgroup"},
		{"containerd: {runtimes: {runc: {base_runtime_spec: /a}}}", "warning"},
	})
	file := func(path, text string) string {
		return fmt.Sprintf("  files: [{path: %s, contents: %q}]\n", path, text)
	}
	const usesNvidia = "machineDefaults: {containerd: {containerd: {default_runtime_name: nvidia}}}\n"
	const config = "/etc/containerd/config.toml"
	checkVerdicts(t, base+"%s", []verdict{
		{"  containerd: {containerd: {" + nvidia + "}}\n" + usesNvidia, ""},
		{file("/etc/containerd/conf.d/nvidia.toml", "version = 3") + usesNvidia, ""},
		{file("/etc/containerd/certs.d/a.test/hosts.toml", "\nserver = hunter2"), "line 2 of hosts.toml"},
		{file(config, `disabled_plugins = ["cri"]`), "disabled_plugins"},
		{file(config, "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nstream_idle_timeout = 3"), "with its unit"},
	})
}

func TestABundleWithADamagedCertificateIsRefused(t *testing.T) {
	der := append([]byte{0x30, 0x81, 200}, make([]byte, 200)...)
	one := slices.Collect(strings.Lines(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))))
	bundle := slices.Concat([]string{"# two\n"}, one, one)
	load := func(lines []string) diag.Diagnostics {
		return diagnose(base + fmt.Sprintf("  files: [{path: /etc/a/ca.crt, contents: %q}]\n", strings.Join(lines, "")))
	}
	if got := load(bundle); len(got) > 0 {
		t.Error(got)
	}
	for i := 1; i < len(bundle); i++ {
		if got := load(slices.Delete(slices.Clone(bundle), i, i+1)); !strings.Contains(got.Error(), "damaged") {
			t.Errorf("without line %d: got %q", i+1, got)
		}
	}
}
