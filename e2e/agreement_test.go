package e2e

import (
	"crypto/tls"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

var mutationSeed = flag.Uint64("seed", 1, "for TestOfflineAgreesWithThePrograms")

// ownRules are the reasons for which the renderer may refuse what a program starts with.
var ownRules = regexp.MustCompile(strings.Join([]string{
	`cannot be set here(, except to its built-in value .*)?: `,
	`nothing would schedule the cluster's own pods`,
}, "|"))

// The real programs get each change by this test's own means, and not through the renderer, which may refuse it.
func TestOfflineAgreesWithThePrograms(t *testing.T) {
	binaries := binariesOf(t, tools.Release134)
	c := newCluster(t, shape{cpNodes: 1, workers: 1})
	if c == nil {
		return
	}
	all := mutations(t, *mutationSeed)
	starts := map[string]bool{}
	t.Run("programs", func(t *testing.T) { askPrograms(t, c, all, starts) })

	var refused, caught, byOwnRule, caughtLater int
	for i, m := range all {
		config := filepath.Join(t.TempDir(), "cluster.yaml")
		rendered.Write(t, config, []byte(m.config()), 0o644)
		output, isValid := validates(t, "--config", config)
		isSound := starts[m.String()]
		if !isSound {
			refused++
		}
		switch {
		case !isValid && !isSound:
			caught++
		case !isValid && ownRules.MatchString(output):
			byOwnRule++
		case !isValid:
			t.Errorf("%s starts with %s, and yet:\n%s", m.Program, m, output)
		case !isSound || i%20 == 0: // the second tier takes too long for all that are sound
			output, isValid = validates(t, "--config", config, "--binaries", binaries)
			mayBeMissed := isValid && m.Program == "kubelet" // which it takes only as far as its runtime
			if !isValid && !isSound {
				caughtLater++
			} else if isValid != isSound && !mayBeMissed {
				t.Errorf("%s starts with %s: %t, and yet:\n%s", m.Program, m, isSound, output)
			}
			t.Logf("%s\n%s", m, regexp.MustCompile(`(?m)^(not )?checked.*\n`).ReplaceAllString(output, ""))
		}
	}
	t.Logf("FIGURE of %d configs, the programs refuse %d. Offline catches %d of those, and --binaries %d more. "+
		"Our own rules refuse %d others", len(all), refused, caught, caughtLater, byOwnRule)
	if len(all) < 300 || refused < len(all)/4 || refused > len(all)*3/4 {
		t.Error("the configs are too few, or too one-sided")
	}
}

func validates(t *testing.T, args ...string) (output string, isValid bool) {
	command := exec.Command(tools.Renderer(t), append([]string{"validate"}, args...)...)
	text, err := command.CombinedOutput()
	if err != nil && command.ProcessState.ExitCode() != 2 {
		t.Errorf("%s: %v\n%s", command, err, text)
	}
	return string(text), err == nil
}

// askPrograms notes for each mutation whether its program starts. The control plane runs as plain processes, and
// the kubelet on a node.
func askPrograms(t *testing.T, c *cluster, all []mutation, starts map[string]bool) {
	each := func(program string, try func(*testing.T, mutation) bool) {
		t.Run(program, func(t *testing.T) {
			if !try(t, mutation{Program: program}) {
				t.Fatal("it does not start unchanged")
			}
		})
		for _, m := range all {
			if m.Program == program {
				t.Run(program, func(t *testing.T) { starts[m.String()] = try(t, m) })
				c.Logf("starts: %-5t %s", starts[m.String()], m)
			}
		}
	}
	each("kube-proxy", func(t *testing.T, m mutation) bool { return proxyAccepts(t, c.Output, m) })

	w := c.workers[0]
	w.PowerOn()
	eventually(t, patience, "the kubelet is installed", func() error {
		_, err := w.Run("curl", "--silent", "--fail", kubeletHealth)
		return err
	})
	each("kubelet", newKubeletTrial(w))
	w.PowerCut()

	sandbox.Run(t, "ip", "address", "add", lab.Address(10)+"/32", "dev", "lo")
	p := planeTrial{assets: c.Output, root: c.Output.Unpack(t, "m0")}
	tools.Check(t, os.CopyFS(p.root+"/etc/kubernetes/bootstrap-secrets", os.DirFS(c.Output.Path("tls"))))
	for _, program := range []string{"etcd", "kube-apiserver"} {
		each(program, p.starts)
		p.starts(t, mutation{Program: program}) // for those that follow
	}
	each("kube-controller-manager", p.starts)
	each("kube-scheduler", p.starts)
}

func withSettings(t *testing.T, text string, settings map[string]json.RawMessage) []byte {
	var merged map[string]json.RawMessage
	tools.Check(t, yaml.Unmarshal([]byte(text), &merged))
	maps.Copy(merged, settings)
	return toJSON(merged)
}

// proxyAccepts stops short of the kernel's connection tracking, some of whose settings are the host's.
func proxyAccepts(t *testing.T, assets rendered.Output, m mutation) bool {
	var files corev1.ConfigMap
	tools.Check(t, yaml.Unmarshal(assets.Read(t, "manifests/kube-system_configmap_kube-proxy.yaml"), &files))
	config := filepath.Join(t.TempDir(), "config.yaml")
	rendered.Write(t, config, withSettings(t, files.Data["config.yaml"], m.Settings), 0o644)
	program := tools.Release134.Program(t, "kube-proxy")
	return exec.Command(program, "--config", config, "--write-config-to", os.DevNull).Run() == nil
}

const kubeletHealth = "http://127.0.0.1:10248/healthz"

func newKubeletTrial(w *lab.Node) func(*testing.T, mutation) bool {
	const configPath, unitPath = "/etc/kubernetes/kubelet.yaml", "/etc/systemd/system/kubelet.service"
	config := w.Must("cat", configPath)
	unit := w.Must("cat", unitPath)
	return func(t *testing.T, m mutation) bool {
		w.Must("systemctl", "stop", "kubelet")
		flags := strings.ReplaceAll(strings.Join(m.Flags, " "), "%", "%%")
		changed := strings.Replace(unit, "\nRestart=always", " "+flags+"\nRestart=no", 1)
		for name, text := range map[string]string{
			unitPath:   changed,
			configPath: string(withSettings(t, config, m.Settings)),
		} {
			w.Must("sh", "-ec", `printf '%s\n' "$1" >"$0"`, name, text)
		}
		w.Must("sh", "-ec", "rm -f /var/lib/kubelet/*_state; systemctl daemon-reload; systemctl start kubelet")
		hasExited := func() bool {
			_, err := w.Run("systemctl", "is-active", "kubelet")
			return err != nil
		}
		// Its managers start after it is healthy. The memory manager, which writes this file, is among the last.
		return becomesHealthy(hasExited, func() bool {
			_, err := w.Run("sh", "-ec", "test -e /var/lib/kubelet/memory_manager_state; curl -sf "+kubeletHealth)
			return err == nil
		})
	}
}

func becomesHealthy(hasExited, isHealthy func() bool) bool {
	for began := time.Now(); time.Since(began) < 25*time.Second && !hasExited(); time.Sleep(100 * time.Millisecond) {
		if isHealthy() {
			time.Sleep(500 * time.Millisecond)
			return !hasExited()
		}
	}
	return false
}

// planeTrial runs the pods of a node whose files are at root.
type planeTrial struct {
	assets rendered.Output
	root   string
}

// healthChecks has what to ask each program, and what its answer has to hold.
var healthChecks = map[string][2]string{
	"etcd":                    {"http://127.0.0.1:2381/readyz", "ok"},
	"kube-apiserver":          {"https://192.0.2.10:6443/readyz", "ok"},
	"kube-controller-manager": {"https://127.0.0.1:10257/healthz?verbose", "-controller ok"},
	"kube-scheduler":          {"https://127.0.0.1:10259/readyz", "ok"},
}

// starts leaves the program running until the test ends.
func (p planeTrial) starts(t *testing.T, m mutation) bool {
	manifest := p.assets.Path("bootstrap-manifests/bootstrap-" + m.Program + ".yaml")
	switch m.Program {
	case "etcd":
		manifest = p.root + "/etc/kubernetes/manifests/etcd.yaml"
		tools.Check(t, os.RemoveAll(p.root+"/var/lib/etcd/member"))
	case "kube-controller-manager", "kube-scheduler":
		leases := client(t, p.assets.Path("auth/kubeconfig")).CoordinationV1().Leases(metav1.NamespaceSystem)
		_ = leases.Delete(t.Context(), m.Program, metav1.DeleteOptions{}) // the last run may not have got that far
	}
	text, err := os.ReadFile(manifest)
	tools.Check(t, err)
	var pod corev1.Pod
	tools.Check(t, yaml.Unmarshal(text, &pod))
	main := &pod.Spec.Containers[0]
	main.Command = append(slices.DeleteFunc(main.Command, m.replaces), m.Flags...)
	manifest = filepath.Join(t.TempDir(), "pod.json")
	rendered.Write(t, manifest, toJSON(pod), 0o644)
	file := fmt.Sprintf("%s/etc/kubernetes/bootstrap-secrets/%s/%s", p.root, m.Program, filepath.Base(m.filePath()))
	rendered.Write(t, file, []byte(m.File), 0o644)

	running := startPod(t, tools.Release134, manifest, p.root)
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	prober := &http.Client{Timeout: 5 * time.Second, Transport: transport}
	return becomesHealthy(running.hasExited, func() bool {
		response, err := prober.Get(healthChecks[m.Program][0])
		if err != nil {
			return false
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode == http.StatusOK && strings.Contains(string(body), healthChecks[m.Program][1])
	})
}

// replaces reports whether a flag of a bootstrap pod has to go: for one of the mutation's, or to be as its own pod.
func (m mutation) replaces(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	sets := func(name string) bool {
		return slices.ContainsFunc(m.Flags, func(flag string) bool { return strings.HasPrefix(flag, name+"=") })
	}
	isOnlyForBootstrap := arg == "--secure-port=0" || name == "--leader-elect-retry-period"
	return sets(name) || isOnlyForBootstrap || name == "--authorization-mode" && sets("--authorization-config")
}
