package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// With its version and address given, kubeadm dials nothing.
const kubeadmConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.10}
nodeRegistration: {name: m0, criSocket: "unix:///run/containerd/containerd.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v%s
controlPlaneEndpoint: api.example.com:6443
encryptionAlgorithm: %s
`

const mergePatch = `patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: coredns, namespace: kube-system}
      spec: {minReadySeconds: 3}
`

// contender is the processes that do one piece of work in a fresh directory.
type contender struct {
	name  string
	run   func(dir string) []*exec.Cmd
	times []time.Duration
	peak  int64
}

// BenchmarkPeers puts first renders of a small cluster beside kubeadm and kustomize.
// RENDER_BENCH_CONFIG names another config, which must not set pki or overlays.
func BenchmarkPeers(b *testing.B) {
	text, err := os.ReadFile(cmp.Or(os.Getenv("RENDER_BENCH_CONFIG"), "../examples/metal/cluster.yaml"))
	tools.Check(b, err)
	inputs := b.TempDir()
	renderer := tools.Renderer(b)
	kubeadm := tools.Release134.Program(b, "kubeadm")
	rendered.Write(b, inputs+"/patch/kustomization.yaml", []byte("kind: Component\n"+mergePatch), 0o644)
	render := func(name, more string) *contender {
		return rendering(b, name, inputs, string(text)+more)
	}
	phases := func(name, algorithm string) *contender {
		return &contender{name: name, run: func(dir string) (commands []*exec.Cmd) {
			config := fmt.Appendf(nil, kubeadmConfig, tools.Release134.Kubernetes, algorithm)
			rendered.Write(b, dir+"/kubeadm.yaml", config, 0o644)
			for _, phase := range [][2]string{
				{"certs", "all"}, {"kubeconfig", "all"}, {"control-plane", "all"}, {"etcd", "local"},
			} {
				args := []string{"init", "phase", phase[0], phase[1], "--rootfs", dir, "--config", "/kubeadm.yaml"}
				commands = append(commands, exec.Command(kubeadm, args...))
			}
			return commands
		}}
	}
	// kustomize gets the objects ready made, and only patches them.
	rendered.Write(b, inputs+"/plain.yaml", text, 0o644)
	sandbox.Run(b, renderer, "--config", inputs+"/plain.yaml", "--out", inputs+"/out")
	listing := "resources:\n"
	for name := range rendered.Files(b, inputs+"/out/manifests") {
		listing += "  - " + name + "\n"
	}
	rendered.Write(b, inputs+"/out/manifests/kustomization.yaml", []byte(listing+mergePatch), 0o644)
	compare(b, [][2]*contender{
		{render("render-ecdsa", ""), phases("kubeadm-ecdsa", "ECDSA-P256")},
		{render("render-rsa", "pki: {keyAlgorithm: rsa-2048}\n"), phases("kubeadm-rsa", "RSA-2048")},
		{render("render-patch", "overlays: [patch]\n"), kustomizing(b, "kustomize", inputs+"/out", "manifests")},
	})
}

// BenchmarkLargeAddons renders examples/metal with twelve add-ons of 800 kB of CRDs each, and with one of 2,000
// objects. kustomize builds only those add-ons, one after another.
func BenchmarkLargeAddons(b *testing.B) {
	text, err := os.ReadFile("../examples/metal/cluster.yaml")
	tools.Check(b, err)
	inputs := b.TempDir()
	tools.Go(b, "..", nil, "run", "./internal/cmd/sample", inputs)
	pair := func(name, pattern string) [2]*contender {
		addons, err := fs.Glob(os.DirFS(inputs), pattern)
		if len(addons) == 0 {
			b.Fatalf("no add-on matches %s: %v", pattern, err)
		}
		config := fmt.Sprintf("%saddons: [%s]\n", text, strings.Join(addons, ", "))
		return [2]*contender{
			rendering(b, "render-"+name, inputs, config),
			kustomizing(b, "kustomize-"+name, inputs, addons...),
		}
	}
	compare(b, [][2]*contender{pair("crds", "operator-*"), pair("objects", "many-objects")})
}

// rendering writes a config among its inputs, and makes a first render of it.
func rendering(b *testing.B, name, inputs, text string) *contender {
	renderer := tools.Renderer(b)
	config := filepath.Join(inputs, name+".yaml")
	rendered.Write(b, config, []byte(text), 0o644)
	return &contender{name: name, run: func(dir string) []*exec.Cmd {
		return []*exec.Cmd{exec.Command(renderer, "--config", config, "--out", dir)}
	}}
}

// kustomizing builds some directories of the inputs in turn.
func kustomizing(b *testing.B, name, inputs string, dirs ...string) *contender {
	kustomize := tools.Conda(b, "kustomize-5.8.1", "kustomize=5.8.1") + "/kustomize"
	return &contender{name: name, run: func(string) (commands []*exec.Cmd) {
		for _, dir := range dirs {
			commands = append(commands, exec.Command(kustomize, "build", filepath.Join(inputs, dir)))
		}
		return commands
	}}
}

// compare has all contenders take turns, so that each meets the same machine, and reports medians.
func compare(b *testing.B, pairs [][2]*contender) {
	for b.Loop() {
		for _, pair := range pairs {
			pair[0].measure(b)
			pair[1].measure(b)
		}
	}
	for _, pair := range pairs {
		ratio := median(pair[0].times).Seconds() / median(pair[1].times).Seconds()
		fmt.Printf("%s  %s  ratio %.2f\n", pair[0], pair[1], ratio)
		b.ReportMetric(ratio, "of-"+pair[1].name)
	}
	b.ReportMetric(0, "ns/op")
}

func (c *contender) measure(b *testing.B) {
	commands := c.run(b.TempDir())
	syscall.Sync() // so that none pays for writing out what the one before left unsynced
	started := time.Now()
	for _, command := range commands {
		if output, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", command, err, output)
		}
		c.peak = max(c.peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	c.times = append(c.times, time.Since(started))
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func (c *contender) String() string {
	return fmt.Sprintf("%-17s %5d ms %3d MiB", c.name, median(c.times).Milliseconds(), c.peak>>10)
}
