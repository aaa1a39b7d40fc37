package e2e

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

const soloNumber = 10

// soloConfig has none of the keys that the nodes in namespaces need.
const soloConfig = `apiVersion: renderer/v1
kind: ClusterConfig
name: lab
kubernetes: %s
api: {endpoint: %s}
addons: [hello.yaml]
sshKeys: [%q]
downloads:
  mirror: "` + lab.Downloads + `"
  renderer: {amd64: {url: %q, sha256: "%x"}}
controlPlane:
  os: fedora-coreos
  interface: ` + lab.FirstCard + `
  gateway: ` + lab.Endpoint + `
  dns: [` + lab.Endpoint + `]
  nodes: [{name: m0, address: %[2]s/24}]
`

// slowMachineKeys go on from soloConfig, with the remedies of docs/reference/bootstrap.md. Without those, the
// controller-manager may lose its lease at each start, and the bootstrap never end.
const slowMachineKeys = `  controllerManager:
    extraArgs: &leases [--leader-elect-lease-duration=60s, --leader-elect-renew-deadline=40s]
  scheduler: {extraArgs: *leases}
overlays: [cpu]
`

func slowMachineOverlay(t *testing.T) string {
	blocks := docsBlocks(t, "reference/bootstrap.md", "yaml")
	return blocks[slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, "bootstrap-cpu") })]
}

// solo is a cluster of one control-plane node, in a virtual machine.
type solo struct {
	*fleet
	vm *lab.VM
}

// newSolo returns nil outside the sandbox. The machine is still off.
func newSolo(t *testing.T, moreKeys string) *solo {
	release := tools.Release134
	l := lab.NewWithVMs(t, release, lab.FedoraCoreOS)
	if l == nil {
		return nil
	}
	s := &solo{fleet: &fleet{cluster: &cluster{Lab: l, t: t, shape: shape{release: release}}, operator: l.NewOperator()}}
	archive := extractImage(t)
	data, err := os.ReadFile(archive)
	tools.Check(t, err)
	url := l.ServeFiles(filepath.Dir(archive)) + filepath.Base(archive)
	address := lab.Address(soloNumber)
	config := fmt.Sprintf(soloConfig, release.Kubernetes, address, s.operator.PublicKey, url, sha256.Sum256(data))
	l.RenderForVMs(map[string]string{
		"cluster.yaml":           config + slowMachineKeys + moreKeys,
		"hello.yaml":             fmt.Sprintf(workload, "m0"),
		"cpu/kustomization.yaml": slowMachineOverlay(t),
	})
	l.ServeDHCP()
	s.config = restConfig(t, l.Output.Path("auth/kubeconfig"))
	s.vm = l.NewVM(lab.VMSpec{
		Name:      "m0",
		Style:     lab.FedoraCoreOS,
		Number:    soloNumber,
		Address:   address,
		Operator:  s.operator,
		Config:    l.Output.Path("machines/m0.ign"),
		CPUs:      2,
		HasImages: true,
	})
	return s
}

// On a machine that is slow but sound, no limit of ours may take the slowness for a failure.
// A boot takes so long that the same cluster goes on to try network.policy.
func TestVMControlPlane(t *testing.T) {
	tools.NetworkPolicies(t)
	s := newSolo(t, policyOn) // so that the machine's disk has the agent's image
	if s == nil {
		return
	}
	s.change(policyOn, policyOff)
	began := time.Now()
	s.vm.PowerOn()
	s.awaitUp(began)
	s.Logf("FIGURE from power-on to a pod that answers: %.0f s", time.Since(began).Seconds())
	s.want(s.vm.Must("stat -fc %T /sys/fs/cgroup"), "cgroup2fs")
	s.want(s.vm.Must("podman images"), "renderer")

	s.awaitLog("known good", len(plane))
	s.wantNoLimitPassed()
	if _, since, _ := strings.Cut(s.vm.Console(), "step 5 of 8"); strings.Contains(since, "program=kube-apiserver reason") {
		t.Error("the guard has started the bootstrap API server after the hand-over")
	}
	// A leader that cannot renew its lease in time ends itself, which is by a limit of Kubernetes' own.
	const restarted = `jsonpath={.items[*].status.containerStatuses[?(@.restartCount>0)].name}`
	s.Logf("FIGURE restarted: %q", s.mustKubectl("get", "pods", "--all-namespaces", "-o", restarted))

	s.checkNetworkPolicy()
}

func (s *solo) wantNoLimitPassed() {
	s.t.Helper()
	for _, text := range []string{"a bootstrap pod does not work", "has not been ready", "render-bootstrap.service: Failed"} {
		if strings.Contains(s.vm.Console(), text) {
			s.t.Errorf("the journal has %q", text)
		}
	}
	s.wantNone(s.mustKubectl("get", "events", "--all-namespaces"), "will be restarted")
}

func TestVMPowerCuts(t *testing.T) {
	s := newSolo(t, "")
	if s == nil {
		return
	}
	s.vm.PowerOn()
	s.awaitLog("step 4 of 8", 1)
	s.cutPower("during the bootstrap")

	s.cutPowerDuringInstall()

	s.mustKubectl("create", "configmap", "last-write", "--from-literal", "text=acknowledged")
	s.vm.Must("echo unsynced >/var/lib/unsynced")
	s.cutPower("at rest")
	if text := s.vm.Must("cat /var/lib/unsynced || true"); text != "" {
		t.Errorf("a write that was not synced has survived, so this was no power cut: %q", text)
	}
	s.want(s.mustKubectl("get", "configmap/last-write", "-o", "jsonpath={.data.text}"), "acknowledged")
	s.awaitStatus(vmPatience)
	s.wantNoLimitPassed()
}

// cutPower waits until the cluster is back.
func (s *solo) cutPower(when string) {
	s.vm.PowerCut()
	s.Logf("cut the power %s", when)
	began := time.Now()
	s.vm.PowerOn()
	s.awaitUp(began)
	s.Logf("FIGURE back after a power cut %s: %.0f s", when, time.Since(began).Seconds())
}

// cutPowerDuringInstall stops a deploy whose install has written some of its files. They are many, to give time for it.
func (s *solo) cutPowerDuringInstall() {
	const count = 600
	keys := "  kubelet: {maxPods: 77}\n  files:\n"
	for i := range count {
		keys += fmt.Sprintf("    - {path: /etc/many/%03d, contents: \"whole\\n\"}\n", i)
	}
	s.change("  nodes:", keys+"  nodes:")
	d := s.startDeploy("--timeout", vmPatience.String())
	d.awaitLine("m0: installing")
	if _, err := s.vm.Run("timeout 600 sh -c 'until test -e /etc/many/020; do sleep 0.05; done'"); err != nil {
		d.finish(0)
		s.t.Fatal(err)
	}
	s.vm.PowerCut()
	d.kill()
	s.cutPower("during an install")

	wholeFiles := func() int { return strings.Count(s.vm.Must("cat /etc/many/[0-9]*"), "whole") }
	written := len(strings.Fields(s.vm.Must("ls /etc/many")))
	s.Logf("FIGURE the power cut left %d of %d files", written, count)
	if written == count || wholeFiles() != written {
		s.t.Errorf("%d files are there and %d are whole; want only whole ones, and not all", written, wholeFiles())
	}
	s.status(1)
	s.deploy(0, "--timeout", vmPatience.String())
	if got := wholeFiles(); got != count {
		s.t.Errorf("%d of %d files are whole after the second deploy", got, count)
	}
	eventually(s.t, vmPatience, "the kubelet has its new setting", func() error {
		return s.expect("77", "get", "nodes", "-o", "jsonpath={..capacity.pods}")
	})
	s.awaitStatus(vmPatience)
	s.want(s.deploy(0), "Nothing to do.")
}

// awaitLog reads the console, since any question would slow the machine down.
func (s *solo) awaitLog(text string, times int) {
	s.t.Helper()
	eventually(s.t, vmPatience, fmt.Sprintf("the journal has %q", text), func() error {
		if got := strings.Count(s.vm.Console(), text); got < times {
			return fmt.Errorf("it is there %d of %d times", got, times)
		}
		return nil
	})
}

// awaitUp waits until the cluster runs by itself, in containers that started after since, and its pods reach each other.
func (s *solo) awaitUp(since time.Time) {
	s.t.Helper()
	seldom := func(check func() error) func() error {
		return func() error {
			err := check()
			if err != nil {
				time.Sleep(5 * time.Second)
			}
			return err
		}
	}
	s.awaitLog("the cluster lab is up", 1)
	eventually(s.t, vmPatience, "every pod is Ready, and no bootstrap pod is left", seldom(func() error {
		return s.podsReady(since)
	}))
	eventually(s.t, vmPatience, "a pod reaches another through a Service by name", seldom(func() error {
		return s.fetch("server.hello.svc.cluster.local")
	}))
}

func (s *solo) podsReady(since time.Time) error {
	pods, err := s.api().CoreV1().Pods("").List(s.ctx(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if strings.HasPrefix(pod.Name, "bootstrap-") || !readySince(pod, since) {
			return errors.New("waiting for " + pod.Name)
		}
	}
	_, err = s.vm.Run("test -e /var/lib/render/bootstrapped; ! ls /etc/kubernetes/manifests | grep bootstrap-")
	return err
}
