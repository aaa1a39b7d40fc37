package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

// cisCheck looks at a running node, and returns what it finds wrong.
type cisCheck func(auditedNode) error

// auditedNode is a node of a cluster.
type auditedNode struct {
	*lab.Node
	cluster *cluster
}

const (
	bootstrapPods = "/etc/render/bootstrap-pods/bootstrap-"
	etcdManifest  = "/etc/kubernetes/manifests/etcd.yaml"
	keysDir       = "/etc/kubernetes/pki/"
	kubeletUnit   = "/etc/systemd/system/kubelet.service"
	kubeletConfig = "/etc/kubernetes/kubelet.yaml"

	runningAPIServer runningProgram = "kube-apiserver"
	runningManager   runningProgram = "kube-controller-manager"
	runningScheduler runningProgram = "kube-scheduler"
	runningEtcd      runningProgram = "etcd"
)

// cisChecks are by their numbers on the page. Those of section 4 are for every Node, and the rest for control-plane
// nodes. Flags are read from the processes, and the kubelet is asked for its settings.
var cisChecks = map[string]cisCheck{
	"1.1.1":  hasMode(bootstrapPods+"kube-apiserver.yaml", "600"),
	"1.1.2":  isRoots(bootstrapPods + "kube-apiserver.yaml"),
	"1.1.3":  hasMode(bootstrapPods+"kube-controller-manager.yaml", "600"),
	"1.1.4":  isRoots(bootstrapPods + "kube-controller-manager.yaml"),
	"1.1.5":  hasMode(bootstrapPods+"kube-scheduler.yaml", "600"),
	"1.1.6":  isRoots(bootstrapPods + "kube-scheduler.yaml"),
	"1.1.7":  hasMode(etcdManifest, "600"),
	"1.1.8":  isRoots(etcdManifest),
	"1.1.11": hasMode("/var/lib/etcd", "700"),
	"1.1.12": outputIs("etcd:etcd", "stat", "--format=%U:%G", "/var/lib/etcd"),
	"1.1.15": hasMode(keysDir+"kube-scheduler/kubeconfig", "600"),
	"1.1.16": isRoots(keysDir + "kube-scheduler/kubeconfig"),
	"1.1.17": hasMode(keysDir+"kube-controller-manager/kubeconfig", "600"),
	"1.1.18": isRoots(keysDir + "kube-controller-manager/kubeconfig"),
	"1.1.19": outputIs("", "find", keysDir, "!", "-user", "root", "-o", "!", "-group", "root"),

	"1.2.2":  runningAPIServer.lacks("token-auth-file"),
	"1.2.4":  runningAPIServer.namesFiles("kubelet-client-certificate", "kubelet-client-key"),
	"1.2.5":  runningAPIServer.namesFiles("kubelet-certificate-authority"),
	"1.2.6":  runningAPIServer.omits("authorization-mode", "AlwaysAllow"),
	"1.2.7":  runningAPIServer.lists("authorization-mode", "Node"),
	"1.2.8":  runningAPIServer.lists("authorization-mode", "RBAC"),
	"1.2.10": runningAPIServer.omits("enable-admission-plugins", "AlwaysAdmit"),
	"1.2.12": runningAPIServer.omits("disable-admission-plugins", "ServiceAccount"),
	"1.2.13": runningAPIServer.omits("disable-admission-plugins", "NamespaceLifecycle"),
	"1.2.14": runningAPIServer.lists("enable-admission-plugins", "NodeRestriction"),
	"1.2.15": runningAPIServer.lists("profiling", "false"),
	"1.2.16": runningAPIServer.namesFiles("audit-log-path"),
	"1.2.17": runningAPIServer.hasAtLeast("audit-log-maxage", 30),
	"1.2.18": runningAPIServer.hasAtLeast("audit-log-maxbackup", 10),
	"1.2.19": runningAPIServer.hasAtLeast("audit-log-maxsize", 100),
	"1.2.21": runningAPIServer.omits("service-account-lookup", "false"),
	"1.2.22": runningAPIServer.namesFiles("service-account-key-file"),
	"1.2.23": runningAPIServer.namesFiles("etcd-certfile", "etcd-keyfile"),
	"1.2.24": runningAPIServer.namesFiles("tls-cert-file", "tls-private-key-file"),
	"1.2.25": runningAPIServer.namesFiles("client-ca-file"),
	"1.2.26": runningAPIServer.namesFiles("etcd-cafile"),
	"1.2.30": runningAPIServer.lists("service-account-extend-token-expiration", "false"),

	"1.3.2": runningManager.lists("profiling", "false"),
	"1.3.3": runningManager.lists("use-service-account-credentials", "true"),
	"1.3.4": runningManager.namesFiles("service-account-private-key-file"),
	"1.3.5": runningManager.namesFiles("root-ca-file"),
	"1.3.6": runningManager.omits("feature-gates", "RotateKubeletServerCertificate=false"),
	"1.3.7": allOf(runningManager.lists("bind-address", "127.0.0.1"), listensOnLoopback(10257)),
	"1.4.1": runningScheduler.lists("profiling", "false"),
	"1.4.2": allOf(runningScheduler.lists("bind-address", "127.0.0.1"), listensOnLoopback(10259)),

	"2.1": runningEtcd.namesFiles("cert-file", "key-file"),
	"2.2": runningEtcd.lists("client-cert-auth", "true"),
	"2.3": runningEtcd.lacks("auto-tls"),
	"2.4": runningEtcd.namesFiles("peer-cert-file", "peer-key-file"),
	"2.5": runningEtcd.lists("peer-client-cert-auth", "true"),
	"2.6": runningEtcd.lacks("peer-auto-tls"),

	"4.1.1":  hasMode(kubeletUnit, "600"),
	"4.1.2":  isRoots(kubeletUnit),
	"4.1.5":  ofKubeletsKubeconfig(func(file string) cisCheck { return hasMode(file, "600") }),
	"4.1.6":  ofKubeletsKubeconfig(isRoots),
	"4.1.9":  hasMode(kubeletConfig, "600"),
	"4.1.10": isRoots(kubeletConfig),
	"4.2.1":  kubeletHas("authentication.anonymous.enabled", "false"),
	"4.2.2":  kubeletHas("authorization.mode", `"Webhook"`),
	"4.2.3":  kubeletHas("authentication.x509.clientCAFile", `"`+keysDir+`kubelet/ca.crt"`),
	"4.2.6":  kubeletHas("makeIPTablesUtilChains", "true"),
	"4.2.10": kubeletHas("rotateCertificates", "true"),
	"4.3.1":  listensOnLoopback(10249),
}

// metChecks returns the numbers of the lines that the page calls met. It fails if one of them has no check.
func metChecks(t *testing.T) []string {
	page, err := os.ReadFile("../docs/reference/cis.md")
	tools.Check(t, err)
	var met []string
	for _, row := range regexp.MustCompile(`(?m)^\| *(\d[\d.]*) *\|[^|]*\|([^|]*)\|`).FindAllSubmatch(page, -1) {
		number := string(row[1])
		switch result := strings.TrimSpace(string(row[2])); result {
		case "Met":
			met = append(met, number)
		case "Left to the operator", "Not applicable":
		default:
			t.Fatalf("the page gives %s the result %q", number, result)
		}
	}
	slices.Sort(met)
	if checked := slices.Sorted(maps.Keys(cisChecks)); !slices.Equal(met, checked) {
		t.Fatalf("the page calls these met:\n%v\nand these have a check:\n%v", met, checked)
	}
	return met
}

func TestEveryLineThatIsMetHasACheck(t *testing.T) { metChecks(t) }

// failedChecks returns by number what is wrong on any node.
func (c *cluster) failedChecks() map[string]error {
	failed := map[string]error{}
	for _, number := range metChecks(c.t) {
		nodes := c.cpNodes
		if strings.HasPrefix(number, "4.") {
			nodes = c.nodes()
		}
		for _, n := range nodes {
			if err := cisChecks[number](auditedNode{n, c}); err != nil {
				failed[number] = fmt.Errorf("%s on %s: %w", number, n.Name, err)
			}
		}
	}
	return failed
}

func (c *cluster) awaitCIS() {
	c.t.Helper()
	eventually(c.t, patience, "every line that the page calls met holds", func() error {
		return errors.Join(slices.Collect(maps.Values(c.failedChecks()))...)
	})
}

func allOf(checks ...cisCheck) cisCheck {
	return func(n auditedNode) error {
		var failures error
		for _, check := range checks {
			failures = errors.Join(failures, check(n))
		}
		return failures
	}
}

func outputIs(want string, command ...string) cisCheck {
	return func(n auditedNode) error {
		output, err := n.Run(command...)
		if got := strings.TrimSpace(output); err == nil && got != want {
			return fmt.Errorf("%v prints %q, want %q", command, got, want)
		}
		return err
	}
}

func hasMode(file, mode string) cisCheck { return outputIs(mode, "stat", "--format=%a", file) }

func isRoots(file string) cisCheck { return outputIs("root:root", "stat", "--format=%U:%G", file) }

func listensOnLoopback(port int) cisCheck {
	const script = `ss --no-header --listening --tcp --numeric "sport = :$0" | tr -s ' ' | cut -d ' ' -f 4`
	return outputIs(fmt.Sprint("127.0.0.1:", port), "sh", "-c", script, strconv.Itoa(port))
}

func ofKubeletsKubeconfig(check func(file string) cisCheck) cisCheck {
	return runningProgram("kubelet").check(func(n auditedNode, flags map[string]string) error {
		return check(flags["kubeconfig"])(n)
	})
}

// kubeletHas compares a setting, as JSON, in what the running kubelet says that it uses.
func kubeletHas(setting, want string) cisCheck {
	return func(n auditedNode) error {
		request := n.cluster.api().RESTClient().Get().AbsPath("/api/v1/nodes", n.Name, "proxy/configz")
		value, err := request.DoRaw(n.cluster.ctx())
		if err != nil {
			return err
		}
		for key := range strings.SplitSeq("kubeletconfig."+setting, ".") {
			var fields map[string]json.RawMessage
			if err := json.Unmarshal(value, &fields); err != nil {
				return err
			}
			value = fields[key]
		}
		if string(value) != want {
			return fmt.Errorf("%s is %q, want %s", setting, value, want)
		}
		return nil
	}
}

// runningProgram is the name of a program that has one process on a node.
type runningProgram string

func (p runningProgram) check(test func(n auditedNode, flags map[string]string) error) cisCheck {
	return func(n auditedNode) error {
		// cat fails for a process that has just ended.
		const script = `cat /proc/[0-9]*/stat 2>/dev/null | grep -F " ($0) " | cut -d ' ' -f 1`
		output, err := n.Run("sh", "-c", script, fmt.Sprintf("%.15s", p))
		pids := strings.Fields(output)
		if err != nil || len(pids) != 1 {
			return errors.Join(fmt.Errorf("%s has the processes %v", p, pids), err)
		}
		commandLine, err := n.Run("cat", "/proc/"+pids[0]+"/cmdline")
		if err != nil {
			return err
		}
		flags := map[string]string{}
		for arg := range strings.SplitSeq(commandLine, "\x00") {
			name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
			flags[name] = value
		}
		return test(n, flags)
	}
}

// hasFlag wants the value of a flag to pass a test. It is empty if the flag is not set.
func (p runningProgram) hasFlag(name string, isGood func(value string) bool) cisCheck {
	return p.check(func(_ auditedNode, flags map[string]string) error {
		if !isGood(flags[name]) {
			return fmt.Errorf("%s has --%s=%s", p, name, flags[name])
		}
		return nil
	})
}

func (p runningProgram) lists(name, item string) cisCheck {
	return p.hasFlag(name, func(value string) bool { return slices.Contains(strings.Split(value, ","), item) })
}

func (p runningProgram) omits(name, item string) cisCheck {
	return p.hasFlag(name, func(value string) bool { return !slices.Contains(strings.Split(value, ","), item) })
}

func (p runningProgram) hasAtLeast(name string, least int) cisCheck {
	return p.hasFlag(name, func(value string) bool {
		number, err := strconv.Atoi(value)
		return err == nil && number >= least
	})
}

func (p runningProgram) lacks(name string) cisCheck {
	return p.check(func(_ auditedNode, flags map[string]string) error {
		if _, isSet := flags[name]; isSet {
			return fmt.Errorf("%s has --%s", p, name)
		}
		return nil
	})
}

// namesFiles wants each flag to name a file of the node's that is not empty.
func (p runningProgram) namesFiles(names ...string) cisCheck {
	return p.check(func(n auditedNode, flags map[string]string) error {
		for _, name := range names {
			if _, err := n.Run("test", "-s", flags[name]); err != nil {
				return fmt.Errorf("%s has --%s=%s: %w", p, name, flags[name], err)
			}
		}
		return nil
	})
}
