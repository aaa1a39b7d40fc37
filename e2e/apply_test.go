package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

const doomed = `---
{apiVersion: v1, kind: Namespace, metadata: {name: extra}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: doomed, namespace: extra}, data: {a: b}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: taken-over, namespace: extra}}
`

const verboseScheduler = `kind: Component
patches:
  - target: {name: kube-scheduler}
    patch: '[{op: add, path: /spec/template/spec/containers/0/command/-, value: --v=1}]'
`

func TestApplyAndReplaceTheFirstNode(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 3, files: func() map[string]string {
		return map[string]string{
			"hello.yaml":              fmt.Sprintf(workload, "m1") + doomed,
			"slow/kustomization.yaml": verboseScheduler,
		}
	}})
	if c == nil {
		return
	}
	c.powerOn()
	c.awaitWorking()
	stale := filepath.Join(t.TempDir(), "stale")
	sandbox.Run(t, "cp", "--archive", c.Output.Dir, stale)
	if changes := c.apply(0, "--dry-run"); changes != "" {
		t.Errorf("the output that the cluster started from would change it")
	}
	c.mustKubectl("delete", "-n", "extra", "configmap/taken-over")
	for _, name := range []string{"own", "taken-over"} {
		c.mustKubectl("create", "-n", "extra", "configmap", name)
	}

	c.edit("cluster.yaml",
		"controlPlane:\n", "overlays: [slow]\ncontrolPlane:\n  apiServer: {extraArgs: [--event-ttl=2h]}\n",
		"api: {", "api: {extraSANs: [new.test], ")
	c.edit("hello.yaml", doomed, "")
	diff := c.render(1, "diff", "--config", c.Output.Source+"/cluster.yaml", "--out", c.Output.Dir)
	c.Logf("render diff said:\n%s", diff)
	c.want(diff, "restart: DaemonSet kube-system/kube-apiserver, DaemonSet kube-system/kube-scheduler\n",
		"install`: none", "+  serves new.test")
	c.rerender()
	c.want(c.apply(0, "--dry-run"),
		"change DaemonSet kube-system/kube-apiserver", "prune ConfigMap extra/doomed", "keep Namespace extra")
	c.mustKubectl("get", "-n", "extra", "configmap/doomed")

	stopPolling := c.poll()
	killed := exec.Command(tools.Renderer(t), "apply", "--assets", c.Output.Dir)
	tools.Check(t, killed.Start())
	time.Sleep(20 * time.Second) // the first API server is on its way out
	tools.Check(t, killed.Process.Kill())
	_ = killed.Wait()
	c.apply(0)
	stopPolling()
	c.checkChanged()
	c.want(c.render(2, "apply", "--assets", stale), "--allow rollback")
	c.want(c.render(2, "apply", "--assets", rendered.Render(t, rendered.Files(t, c.Output.Source)).Dir), "another CA")

	c.replaceFirstNode()
	c.checkChanged()
}

func (c *cluster) checkChanged() {
	for program, flag := range map[string]string{"kube-apiserver": "--event-ttl=2h", "kube-scheduler": "--v=1"} {
		commands := c.mustKubectl("get", "pods", "-n", "kube-system", "-l", "component="+program,
			"-o", "jsonpath={..command}")
		if n := strings.Count(commands, flag); n != 3 {
			c.t.Errorf("%d pods have %s", n, flag)
		}
	}
	for i := range c.cpNodes {
		tools.Check(c.t, c.expect("ok", "--server", "https://"+lab.Address(10+i)+":6443",
			"--tls-server-name", "new.test", "get", "--raw", "/readyz"))
	}
	left := c.mustKubectl("get", "-n", "extra", "configmaps", "-o", "jsonpath={..metadata.name}")
	if left != "kube-root-ca.crt own taken-over" {
		c.t.Errorf("the namespace has %s", left)
	}
}

// replaceFirstNode follows docs/reference/etcd.md, after losing secrets/ as well.
func (c *cluster) replaceFirstNode() {
	c.cpNodes[0].PowerCut()
	survivor := c.cpNodes[1]
	c.cpNodes[0] = survivor // for ssh
	tools.Check(c.t, os.RemoveAll(c.Output.Path("secrets")))
	c.shell(strings.ReplaceAll(docsBlock(c.t, "reference/secrets.md", "## A render never replaces a root"), "core@192.0.2.11", "m1"))

	eventually(c.t, patience, "m0 is no member", func() error {
		_, err := survivor.Run("render", "etcd", "remove", "m0")
		return err
	})
	eventually(c.t, patience, "m0 is no Node", func() error {
		_, err := c.kubectl("delete", "node", "m0", "--ignore-not-found")
		return err
	})
	c.edit("cluster.yaml", "{name: m0,", "{name: m0, join: true,")
	c.rerender()
	c.apply(0)
	// The machine gets an output that is already behind.
	c.cpNodes[0] = c.NewNode("m0", 10, "machines/m0.ign")
	c.cpNodes[0].Preload(c.RendererImage)
	behind := filepath.Join(c.t.TempDir(), "m0.ign")
	tools.Copy(c.t, c.Output.Path("machines/m0.ign"), behind)
	c.edit("hello.yaml",
		"kind: Namespace\nmetadata: {name: hello}",
		"kind: Namespace\nmetadata: {name: hello, labels: {latest: 'yes'}}")
	c.rerender()
	c.apply(0)
	revision := c.mustKubectl("get", "-n", "kube-system", "configmap/cluster-config", "-o", "jsonpath={.data.revision}")
	current := c.Output.Read(c.t, "machines/m0.ign")
	tools.Copy(c.t, behind, c.Output.Path("machines/m0.ign"))
	c.addMember(survivor, c.cpNodes[0], 10)
	rendered.Write(c.t, c.Output.Path("machines/m0.ign"), current, 0o600)

	eventually(c.t, patience, "m0 has rejoined", func() error { return contains(bootstrapLog(c.cpNodes[0]), "is up") })
	c.want(bootstrapLog(c.cpNodes[0]), "is at revision "+revision+"; nothing of this output")
	tools.Check(c.t, c.expect("yes", "get", "namespace/hello", "-o", "jsonpath={.metadata.labels.latest}"))
	c.apply(0) // the client pod went with its Node
	c.awaitWorking()
}

func (c *cluster) addMember(on, n *lab.Node, number int) {
	announce := startProcess(c.t, "render etcd add", on.Command("render", "etcd", "add", lab.Address(number)))
	said := func(text string) func() error {
		return func() error { return contains(strings.Join(announce.lines(c.t), "\n"), text) }
	}
	eventually(c.t, patience, "the member is announced", said("boot its machine"))
	n.PowerOn()
	eventually(c.t, patience, "it has a vote", said("with a vote"))
	c.Logf("render etcd list says:\n%s", on.Must("render", "etcd", "list"))
}

func TestAddAControlPlaneNode(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 1})
	if c == nil {
		return
	}
	c.powerOn()
	c.awaitWorking()
	c.edit("cluster.yaml", "  nodes:\n    - {name: m0, address: 192.0.2.10}\n",
		"  nodes:\n    - {name: m0, address: 192.0.2.10}\n"+
			"    - {name: m1, address: 192.0.2.11, join: true}\nallow: [even-etcd]\n")
	c.rerender()
	c.apply(0)
	c.cpNodes = append(c.cpNodes, c.NewNode("m1", 11, "machines/m1.ign"))
	c.cpNodes[1].Preload(c.RendererImage)
	c.addMember(c.cpNodes[0], c.cpNodes[1], 11)
	c.awaitWorking()
}

// checkRotationAndInstall wants a cluster with a worker.
func (c *cluster) checkRotationAndInstall() {
	w := c.workers[0]
	oldToken := c.joinToken()
	started := func(unit string) string { return w.Must("systemctl", "show", "--property=InvocationID", unit) }
	install := func() string {
		output, err := c.install(w)
		tools.Check(c.t, err)
		return output
	}
	const sleeper = "units: [{name: sleeper.service, enabled: true, " +
		"contents: \"[Service]\\nExecStart=sleep infinity\\n[Install]\\nWantedBy=multi-user.target\\n\"}], "
	kubelet := started("kubelet")
	containerd := started("containerd")
	c.edit("cluster.yaml", "[{name: workers, ", "[{name: workers, "+sleeper,
		"addons:", "pki: {adminGeneration: 1}\naddons:")
	c.rerender()
	c.apply(0)
	oldAdmin := c.api()
	install()
	eventually(c.t, patience, "a new unit runs", func() error {
		_, err := w.Run("systemctl", "is-active", "sleeper")
		return err
	})
	if started("kubelet") != kubelet {
		c.t.Error("a new unit restarted the kubelet")
	}

	c.edit("cluster.yaml", sleeper, "tokenGeneration: 1, ", "adminGeneration: 1", "adminGeneration: 2")
	c.rerender()
	c.want(c.apply(0), "prune Secret kube-system/bootstrap-token-")
	c.want(install(), "removing /etc/systemd/system/sleeper.service")
	eventually(c.t, patience, "the dropped unit is gone, and the kubelet has restarted", func() error {
		_, stopped := w.Run("sh", "-c", "systemctl is-active sleeper || ls /etc/systemd/system/*/sleeper.service")
		if stopped == nil || started("kubelet") == kubelet {
			return errors.New("not yet")
		}
		return nil
	})
	if started("containerd") != containerd {
		c.t.Error("containerd was restarted")
	}
	eventually(c.t, patience, "the old token and the old admin are refused", func() error {
		_, tokenErr := kubernetes.NewForConfigOrDie(oldToken).CoreV1().Nodes().List(c.ctx(), metav1.ListOptions{})
		_, adminErr := oldAdmin.CoreV1().Nodes().List(c.ctx(), metav1.ListOptions{})
		if !apierrors.IsUnauthorized(tokenErr) || !apierrors.IsForbidden(adminErr) {
			return fmt.Errorf("got %w and %w", tokenErr, adminErr)
		}
		return nil
	})
	join(c.t, c.joinToken(), "latecomer")
}
