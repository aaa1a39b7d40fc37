package e2e

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

var validatingPrograms = append([]string{"etcd", "kubelet", "kube-proxy"}, plane...)

// binariesOf returns a directory for --binaries.
func binariesOf(t testing.TB, release tools.Release) string {
	return tools.Cached(t, "binaries-"+release.Kubernetes+"-"+release.Etcd, func(dir string) {
		for _, name := range validatingPrograms {
			tools.Check(t, os.Link(release.Program(t, name), filepath.Join(dir, name)))
		}
	})
}

// ordinaryUser runs validate with no privilege, in a directory that it can read but not write.
type ordinaryUser struct {
	*testing.T
	dir string
}

// newOrdinaryUser returns nil outside the sandbox.
func newOrdinaryUser(t *testing.T) *ordinaryUser {
	binaries := binariesOf(t, tools.Release134)
	tools.Renderer(t)
	if !sandbox.Enter(t) {
		return nil
	}
	u := &ordinaryUser{t, filepath.Join(os.TempDir(), "user")}
	tools.Check(t, os.MkdirAll(u.dir+"/bin", 0o755))
	sandbox.Run(t, "mount", "--bind", binaries, u.dir+"/bin")
	tools.Copy(t, tools.Renderer(t), u.dir+"/render")
	return u
}

const validHead = `apiVersion: renderer/v1
kind: ClusterConfig
name: lab
kubernetes: "1.34"
controlPlane:
  nodes: [{name: m0, address: 192.0.2.10}]
`

func (u *ordinaryUser) command(config string, files map[string]string) *exec.Cmd {
	rendered.Write(u, u.dir+"/cluster.yaml", []byte(validHead+config), 0o644)
	for name, text := range files {
		rendered.Write(u, filepath.Join(u.dir, name), []byte(text), 0o644)
	}
	const nobody = 65534
	command := exec.Command("./render", "validate", "--config", "cluster.yaml", "--binaries", "bin")
	command.Dir = u.dir
	command.Env = []string{}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return command
}

func (u *ordinaryUser) validate(status int, config string, files map[string]string, wanted ...string) string {
	u.Helper()
	command := u.command(config, files)
	output, _ := command.CombinedOutput()
	u.Logf("%s", output)
	if command.ProcessState.ExitCode() != status {
		u.Errorf("got %v, want exit status %d", command.ProcessState, status)
	}
	for _, text := range wanted {
		if !strings.Contains(string(output), text) {
			u.Errorf("the output lacks %q", text)
		}
	}
	u.wantNoProcess()
	return string(output)
}

// processes returns the command lines of the user's. The test has a PID namespace of its own.
func (u *ordinaryUser) processes() string {
	var lines string
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, name := range statuses {
		if status, _ := os.ReadFile(name); strings.Contains(string(status), "Uid:\t65534") {
			line, _ := os.ReadFile(filepath.Dir(name) + "/cmdline") // empty for a zombie
			lines += string(line)
		}
	}
	return lines
}

func (u *ordinaryUser) wantNoProcess() {
	u.Helper()
	if left := u.processes(); left != "" {
		u.Errorf("processes are left: %q", left)
	}
}

const mistakenAddon = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web, namespace: default}
spec:
  podSelector: {}
  ingress:
    - from:
        - ipBlock:
            cidr: 10.0.0.0/8
            except: [192.168.0.0/16]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: widgets, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 0, message: is odd}]}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
size: 3
---
apiVersion: v1
kind: Secret
metadata: {name: pull, namespace: default}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: swordfish}
---
apiVersion: v1
kind: Service
metadata: {name: sound, namespace: default}
spec: {clusterIP: 10.200.0.10, ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: more}
spec: {cidrs: [10.200.0.0/24]}
`

func TestCoreValidateWithBinaries(t *testing.T) {
	u := newOrdinaryUser(t)
	if u == nil {
		return
	}
	output := u.validate(2, `  controllerManager:
    extraArgs:
      - --v=2
      - --controllers=*,tokencleaner,no-such
      - --concurrent-gc-syncs=10
addons: [addon.yaml]
pools:
  - name: workers
    kubelet:
      maxPods: 100
      tracing: {samplingRatePerMillion: 2000000}
`, map[string]string{"addon.yaml": mistakenAddon},
		"checked: kube-apiserver 1.34", "checked: kube-scheduler", "checked: kube-proxy",
		"cluster.yaml:10:9: error", "cluster.yaml:17:", "addon.yaml:10: error", "addon.yaml:32: error", "is odd",
		"Secret default/pull")
	if strings.Count(output, "error: ")-strings.Count(output, ", error: ") != 5 || strings.Contains(output, "swordfish") {
		t.Error("want five errors, and no value of the Secret")
	}
}

const webhookKubeconfig = `{apiVersion: v1, kind: Config, current-context: a,
  contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {}}],
  clusters: [{name: a, cluster: {server: "https://127.0.0.1:9443"}}]}`

const webhookAddon = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: all}
webhooks:
  - name: all.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:9443"}
    rules: [{apiGroups: [example.com], apiVersions: ["*"], operations: ["*"], resources: ["*"]}]
`

// The config names a server on the host, and ports of the control plane are taken there.
func TestValidateLeavesTheHostAlone(t *testing.T) {
	u := newOrdinaryUser(t)
	if u == nil {
		return
	}
	for _, port := range []int{9443, 6443, 2379} {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		tools.Check(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			if _, err := listener.Accept(); err == nil {
				t.Errorf("the host's port %d was dialled", port)
			}
		}()
	}
	const config = `  apiServer:
    oidc: {issuerURL: "https://127.0.0.1:9443", clientID: a}
    audit: {enabled: true}
    encryption: {kms: [{name: vault, socket: /run/kms/vault.sock}]}
    extraArgs:
      - --authorization-mode=Node,Webhook,RBAC
      - --authorization-webhook-config-file=/etc/kubernetes/pki/kube-apiserver/webhook.yaml
      - --audit-webhook-config-file=/etc/kubernetes/pki/kube-apiserver/webhook.yaml
  files: [{path: /etc/kubernetes/pki/kube-apiserver/webhook.yaml, contents: {file: webhook.yaml}}]
addons: [addon.yaml]
etcd: {extraArgs: [--heartbeat-interval=4000, --election-timeout=40000]}
`
	files := map[string]string{"webhook.yaml": webhookKubeconfig, "addon.yaml": webhookAddon}
	u.validate(0, config, files, "checked: kube-scheduler 1.34", "not checked: the KMS plugin", "is valid")

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		command := u.command("", nil)
		tools.Check(t, command.Start())
		eventually(t, time.Minute, "the API server runs", func() error {
			if !strings.Contains(u.processes(), "--etcd-servers") {
				return os.ErrNotExist
			}
			return nil
		})
		tools.Check(t, command.Process.Signal(signal))
		if command.Wait() == nil {
			t.Errorf("it has succeeded despite %v", signal)
		}
		if signal == syscall.SIGKILL { // the sandbox ends by itself
			time.Sleep(2 * time.Second)
		}
		u.wantNoProcess()
	}
}

func TestValidateFindsTheLine(t *testing.T) {
	u := newOrdinaryUser(t)
	if u == nil {
		return
	}
	u.validate(2, `  scheduler: {extraArgs: [--config=/etc/kubernetes/pki/kube-scheduler/config.yaml]}
  files:
    - path: /etc/kubernetes/pki/kube-scheduler/config.yaml
      contents: {secretFile: scheduler.yaml}
overlays: [overlay]
`, map[string]string{
		"scheduler.yaml": `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: /etc/kubernetes/pki/kube-scheduler/kubeconfig}
profiles: [{plugins: {score: {enabled: [{name: Swordfish}]}}}]`,
		"overlay/kustomization.yaml": `kind: Component
patches:
  - target: {kind: DaemonSet, name: kube-controller-manager}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/command/-
        value: --concurrent-statefulset-syncs=0
`,
	}, "cluster.yaml:10:", `"<secret>" does not exist`, "overlay/kustomization.yaml:7: error")
	u.validate(2, `  apiServer:
    extraArgs:
      - --event-ttl=2h
      - --watch-cache=true
      - --max-requests-inflight=-1
      - --request-timeout=90s
`, nil, "cluster.yaml:11:", "not checked: kube-scheduler: it needs kube-apiserver")
}

// RENDER_LAB_CONFIGS is a pattern that names more configs.
func TestEveryConfigPassesBothTiers(t *testing.T) {
	binaries := map[string]string{}
	for _, release := range tools.Supported {
		binaries[minor(release.Kubernetes)] = binariesOf(t, release)
	}
	docs := t.TempDir()
	tools.Go(t, "..", nil, "test", "./golden", "-count=1", "-run=TestEveryYAMLInTheDocsLoads", "-configs-to="+docs)
	var configs []string
	patterns := []string{"../examples/*/cluster.yaml", docs + "/*/cluster/cluster.yaml", os.Getenv("RENDER_LAB_CONFIGS")}
	for _, pattern := range patterns {
		names, err := filepath.Glob(pattern)
		tools.Check(t, err)
		configs = append(configs, names...)
	}
	if !slices.ContainsFunc(configs, func(name string) bool { return strings.HasPrefix(name, docs) }) {
		t.Fatal("the docs have no config")
	}
	for _, config := range configs {
		merged := sandbox.Run(t, tools.Renderer(t), "config", "--config", config)
		version := regexp.MustCompile(`(?m)^kubernetes: "?(1\.\d+)`).FindStringSubmatch(merged)[1]
		if binaries[version] == "" {
			t.Fatalf("%s: the test has no release of Kubernetes %s", config, version)
		}
		command := exec.Command(tools.Renderer(t), "validate", "--config", config, "--binaries", binaries[version])
		output, err := command.CombinedOutput()
		isWhole := regexp.MustCompile(`(?s)\nchecked: kube-scheduler.*\nchecked: kubelet.*\nchecked: \d+ objects`)
		if err != nil || !isWhole.Match(output) {
			t.Errorf("%s: %v\n%s", config, err, output)
		}
		for _, line := range regexp.MustCompile(`(?m)^not checked.*`).FindAll(output, -1) {
			t.Logf("%s: %s", config, line)
		}
	}
	t.Logf("FIGURE %d configs", len(configs))
}

// RENDER_BENCH_CONFIG names another config for 1.34.
func BenchmarkValidateWithBinaries(b *testing.B) {
	config := cmp.Or(os.Getenv("RENDER_BENCH_CONFIG"), "../examples/metal/cluster.yaml")
	renderer := tools.Renderer(b)
	binaries := binariesOf(b, tools.Release134)
	for b.Loop() {
		sandbox.Run(b, renderer, "validate", "--config", config, "--binaries", binaries)
	}
}
