package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

func TestBadFlagOnOneControlPlaneNode(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 1})
	if c == nil {
		return
	}
	c.powerOn()
	c.awaitWorking()
	c.breakAndUndo()

	// Both pass their probes: one locks the kubelet out, and the other cannot be reached.
	for _, flag := range []string{"--authorization-mode=RBAC", "--bind-address=127.0.0.1"} {
		c.setFlag("kube-apiserver", flag)
		eventually(t, patience, "the pod with "+flag+" is Ready", func() error {
			return c.readyWith("kube-apiserver", flag)
		})
		time.Sleep(beyondPromotion)
		c.undo("kube-apiserver", flag)
	}

	// It passes its health check as a standby, and crashes only once it has the lease.
	c.setFlag("kube-controller-manager", "--root-ca-file=/missing")
	eventually(t, patience, "the broken controller-manager is Ready", func() error {
		return c.readyWith("kube-controller-manager", "/missing")
	})
	for until := time.Now().Add(beyondPromotion); time.Now().Before(until); time.Sleep(time.Second) {
		now := time.Now().UTC().Format(metav1.RFC3339Micro)
		c.mustKubectl("patch", "-n", "kube-system", "lease/kube-controller-manager", "--type=merge",
			"-p", fmt.Sprintf(`{"spec": {"holderIdentity": "elsewhere_1", "renewTime": %q}}`, now))
	}
	tools.Check(t, c.readyWith("kube-controller-manager", "/missing"))
	eventually(t, patience, "the broken controller-manager has been given a turn and has crashed", func() error {
		return c.expect("/missing", "get", "pods", "-n", "kube-system", "-l", "component=kube-controller-manager",
			"-o", "jsonpath={..terminated.message}")
	})
	c.awaitControllers()
	c.undo("kube-controller-manager", "/missing")

	c.setFlag("kube-scheduler", "--v=2")
	eventually(t, patience, "a good revision has rolled out and become the known good one", func() error {
		text, _ := c.cpNodes[0].Run("cat", knownGood+"kube-scheduler.yaml")
		return errors.Join(contains(text, "--v=2"), c.planeUp(time.Time{}))
	})
}

const (
	knownGood = "/var/lib/render/known-good/bootstrap-"
	// beyondPromotion is longer than a rollout's step, and than a revision takes to become known good.
	beyondPromotion = 35 * time.Second
)

func (c *cluster) readyWith(program, flag string) error {
	pod, err := c.kubectl("get", "pods", "-n", "kube-system", "-l", "component="+program,
		"-o", "jsonpath={..command} ready={..containerStatuses[0].ready}")
	return errors.Join(err, contains(pod, flag), contains(pod, "ready=true"))
}

func (c *cluster) write() error {
	_, err := c.api().CoreV1().Secrets("default").Create(c.ctx(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "witness-"},
		StringData: map[string]string{"at": time.Now().String()},
	}, metav1.CreateOptions{})
	return err
}

// objects returns the UIDs of all that no controller would make again.
func (c *cluster) objects() map[string]bool {
	uids := map[string]bool{}
	eventually(c.t, patience, "the objects are listed", func() error {
		const kinds = "namespaces,nodes,secrets,configmaps,services,daemonsets,deployments,clusterrolebindings"
		list, err := c.kubectl("get", "-A", kinds, "-o", "jsonpath={.items[*].metadata.uid}")
		if err == nil {
			for uid := range strings.FieldsSeq(list) {
				uids[uid] = true
			}
		}
		return err
	})
	return uids
}

func (c *cluster) cutPowerToControlPlane() {
	c.t.Helper()
	eventually(c.t, patience, "a last write is in", c.write)
	before := c.objects()
	c.Logf("cutting the power to all control-plane nodes")
	for _, m := range c.cpNodes {
		m.PowerCut()
	}
	restored := time.Now()
	for _, m := range c.cpNodes {
		m.PowerOn()
	}
	eventually(c.t, patience, "the API is back", func() error {
		_, err := c.api().CoreV1().Namespaces().Get(c.ctx(), "default", metav1.GetOptions{})
		return err
	})
	api := time.Since(restored)
	eventually(c.t, patience, "the control plane is back by itself", func() error { return c.planeUp(restored) })
	c.Logf("FIGURE after a power cut: the API in %.0f s, the control-plane nodes' own pods in %.0f s",
		api.Seconds(), time.Since(restored).Seconds())
	c.awaitControllers()
	if after := c.objects(); len(before) == 0 || !maps.Equal(before, after) {
		c.t.Errorf("there were %d objects, and now %d, or other ones", len(before), len(after))
	}
}

// removePods leaves no pod of these programs, with nothing running that could replace
// them before the power is cut.
func (c *cluster) removePods(programs ...string) {
	for _, m := range c.cpNodes {
		m.Must("systemctl", "stop", "render-guard")
		m.Must("sh", "-c", "kill -STOP $(pidof kube-controller-manager kube-scheduler)")
	}
	selector := "component in (" + strings.Join(programs, ",") + ")"
	c.mustKubectl("delete", "pods", "-n", "kube-system", "-l", selector, "--force")
	if left := c.mustKubectl("get", "pods", "-n", "kube-system", "-l", selector, "-o", "name"); left != "" {
		c.t.Fatalf("still there: %s", left)
	}
	c.Logf("no pod of %v is left", programs)
}

func (c *cluster) checkWritesWithOneNodeCutOff() {
	c.cpNodes[0].Disconnect()
	cut := time.Now()
	eventually(c.t, patience, "the API takes 20 writes in a row with m0 cut off", func() error {
		for range 20 {
			if err := c.write(); err != nil {
				return err
			}
		}
		return nil
	})
	c.awaitControllers()
	time.Sleep(45*time.Second - time.Since(cut)) // long enough for its guard to act
	tools.Check(c.t, c.write())
	c.cpNodes[0].Reconnect()
	eventually(c.t, patience, "m0 is back", func() error { return errors.Join(c.nodesReady(), c.planeUp(time.Time{})) })
}

func (c *cluster) setFlag(program, flag string) {
	eventually(c.t, patience, "every control-plane node has a known good "+program, func() (err error) {
		for _, m := range c.cpNodes {
			_, missing := m.Run("test", "-e", knownGood+program+".yaml")
			err = errors.Join(err, missing)
		}
		return err
	})
	set, err := c.api().AppsV1().DaemonSets("kube-system").Get(c.ctx(), program, metav1.GetOptions{})
	tools.Check(c.t, err)
	name, _, _ := strings.Cut(flag, "=")
	command := slices.DeleteFunc(set.Spec.Template.Spec.Containers[0].Command, func(arg string) bool {
		return strings.HasPrefix(arg, name+"=")
	})
	value, err := json.Marshal(append(command, flag))
	tools.Check(c.t, err)
	patch := fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/command", "value": %s}]`, value)
	c.mustKubectl("patch", "-n", "kube-system", "daemonset/"+program, "--type=json", "-p", patch)
}

func (c *cluster) breakAndUndo() {
	const flag = "--no-such-flag"
	c.setFlag("kube-apiserver", flag)
	oneBroken := func() error {
		apiServers := metav1.ListOptions{LabelSelector: "component=kube-apiserver"}
		pods, err := c.api().CoreV1().Pods("kube-system").List(c.ctx(), apiServers)
		if err != nil {
			return err
		}
		crashed, untouched := 0, 0
		for _, pod := range pods.Items {
			broken := slices.Contains(pod.Spec.Containers[0].Command, flag)
			statuses := pod.Status.ContainerStatuses
			restarted := len(statuses) > 0 && statuses[0].RestartCount > 0
			switch {
			case !broken && pod.DeletionTimestamp == nil:
				untouched++
			case broken && restarted:
				crashed++
			}
		}
		if crashed != 1 || untouched != len(c.cpNodes)-1 {
			return fmt.Errorf("%d pods have crashed, and %d are untouched", crashed, untouched)
		}
		return nil
	}
	eventually(c.t, patience, "the API answers while one of its pods crashes", oneBroken)
	time.Sleep(beyondPromotion)
	tools.Check(c.t, oneBroken())
	c.undo("kube-apiserver", flag)
}

func (c *cluster) undo(program, bad string) {
	for _, m := range c.cpNodes {
		if text := m.Must("cat", knownGood+program+".yaml"); strings.Contains(text, bad) {
			c.t.Errorf("the broken revision became the known good one on %s", m.Name)
		}
	}
	eventually(c.t, patience, "kubectl rollout undo is accepted", func() error {
		return c.expect("rolled back", "rollout", "undo", "-n", "kube-system", "daemonset/"+program)
	})
	eventually(c.t, patience, "kubectl rollout undo has fixed "+program, func() error {
		commands, err := c.kubectl("get", "pods", "-n", "kube-system", "-l", "component="+program,
			"-o", "jsonpath={..command}")
		if err == nil && strings.Contains(commands, bad) {
			err = errors.New("the broken pod is still there")
		}
		return errors.Join(err, c.planeUp(time.Time{}))
	})
	c.awaitControllers()
}

// A lost request is a matter of milliseconds, so one hand-over proves little.
func TestManyHandOvers(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 1})
	if c == nil {
		return
	}
	c.powerOn()
	c.awaitWorking()
	m := c.cpNodes[0]
	for range 10 {
		m.Must("systemctl", "stop", "render-guard")
		m.Must("cp", "/etc/render/bootstrap-pods/bootstrap-kube-apiserver.yaml", "/etc/kubernetes/manifests")
		eventually(t, patience, "the bootstrap API server has the traffic", func() error {
			return errors.Join(contains(m.Must("ss", "--listening", "--tcp", "--numeric"), lab.Address(10)+":6443"),
				c.expect("ok", "--server", "https://"+lab.Address(10)+":6443", "get", "--raw", "/readyz"))
		})
		time.Sleep(time.Second) // for the load balancer's next check
		stopPolling := c.poll()
		m.Must("systemctl", "start", "render-guard")
		eventually(t, patience, "the guard has handed over", func() error { return c.planeUp(time.Time{}) })
		stopPolling()
	}
}
