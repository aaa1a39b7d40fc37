package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

// steady is a workload that is made to survive a drain.
const steady = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: steady, namespace: hello}
spec:
  replicas: 2
  selector: {matchLabels: {app: steady}}
  template:
    metadata: {labels: {app: steady}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: steady}}
      terminationGracePeriodSeconds: 5
      containers:
        - name: server
          image: "` + lab.Busybox + `"
          command: [busybox, sh, -c, "echo steady >/index.html; exec busybox httpd -f -p 8080 -h /"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: steady, namespace: hello}
spec: {clusterIP: 10.3.0.99, selector: {app: steady}, ports: [{port: 8080}]}
`

func TestUpgrade(t *testing.T) {
	from, to := tools.Release133, tools.Release134
	files := func() map[string]string {
		return map[string]string{"hello.yaml": fmt.Sprintf(workload, "m0") + steady}
	}
	c := newCluster(t, shape{release: from, later: []tools.Release{to}, cpNodes: 1, workers: 1, files: files})
	if c == nil {
		return
	}
	m := c.cpNodes[0]
	c.powerOn()
	c.awaitWorking()
	c.mustKubectl("rollout", "status", "-n", "hello", "deployment/steady")
	before := c.images()
	c.edit("cluster.yaml", from.Kubernetes, to.Kubernetes)
	c.rerender()
	c.Import(to, c.imagesSince(before), c.nodes()...)
	stopAsking := c.askWorkload()

	c.want(c.apply(2), "etcd goes first")
	for _, n := range c.nodes() {
		early, _ := c.install(n)
		c.want(early, "may not run ahead")
	}
	m.Must("render", "etcd", "backup")
	_, err := c.install(m, "--only", "etcd")
	tools.Check(t, err)
	eventually(t, patience, "etcd is upgraded", func() error {
		members, err := m.Run("render", "etcd", "list")
		return errors.Join(err, contains(members, to.Etcd))
	})
	eventually(t, patience, "the API knows that", func() error {
		return c.expect("etcd:3.6", "get", "-n", "kube-system", "pod/etcd-m0", "-o", "jsonpath={.spec..image}")
	})
	c.apply(0)
	oldEtcd := c.mustKubectl("get", "-n", "kube-system", "pod/etcd-m0", "-o", "jsonpath="+uid)
	_, err = c.install(m)
	tools.Check(t, err)
	c.mustKubectl("wait", "node/m0", "--for=jsonpath={.status.nodeInfo.kubeletVersion}=v"+to.Kubernetes, "--timeout=2m")
	// A kubelet of another minor hashes a static pod differently, and so replaces it.
	eventually(t, patience, "the new kubelet has restarted etcd", func() error {
		pod, err := c.api().CoreV1().Pods("kube-system").Get(c.ctx(), "etcd-m0", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if string(pod.UID) == oldEtcd || !readySince(*pod, time.Time{}) {
			return errors.New("not yet")
		}
		return c.planeUp(time.Time{})
	})
	c.Logf("the drain loop said:\n%s",
		c.shell(docsBlock(t, "how-to/change-by-hand.md", "## Installing on"), "workers=w0", "version=v"+to.Kubernetes))
	stopAsking()

	eventually(t, patience, "the guard's copies have followed", func() (err error) {
		for _, program := range plane {
			err = errors.Join(err, contains(m.Must("cat", knownGood+program+".yaml"), ":v"+to.Kubernetes))
		}
		return err
	})
	c.cutPowerToControlPlane()
	c.awaitWorking()
	c.want(c.mustKubectl("get", "--raw", "/version"), `"gitVersion": "v`+to.Kubernetes)
	old := c.mustKubectl("get", "-A", "pods,nodes", "-o", "jsonpath={..spec..image} {..kubeletVersion}")
	if strings.Contains(old, from.Kubernetes) {
		t.Errorf("something is still at %s: %s", from.Kubernetes, old)
	}
}

func (c *cluster) images() []string {
	return strings.Fields(string(c.Output.Read(c.t, "images.txt")))
}

// imagesSince returns the images that the output has gained. Nodes have no registry to pull them from.
func (c *cluster) imagesSince(before []string) []string {
	return slices.DeleteFunc(c.images(), func(name string) bool { return slices.Contains(before, name) })
}

// askWorkload fetches from its Service five times a second, with no need of the API.
func (c *cluster) askWorkload() (stop func()) {
	ctx, cancel := context.WithCancel(c.ctx())
	var asking sync.WaitGroup
	requests, failures := 0, 0
	asking.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			requests++
			_, err := c.cpNodes[0].Run("curl", "--fail", "--silent", "--show-error", "--max-time", "5",
				"http://10.3.0.99:8080")
			if err != nil {
				failures++
				c.t.Errorf("at %s: %v", time.Now().Format(time.StampMilli), err)
			}
		}
	})
	c.t.Cleanup(asking.Wait)
	return func() {
		cancel()
		asking.Wait()
		c.Logf("FIGURE %d of %d requests to the workload failed", failures, requests)
	}
}
