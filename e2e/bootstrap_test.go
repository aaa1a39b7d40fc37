package e2e

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

func TestCoreOneControlPlaneNode(t *testing.T) { testOneControlPlaneNode(t, tools.Release134) }

func TestNewestReleaseOnContainerd2(t *testing.T) { testOneControlPlaneNode(t, tools.Release137) }

func testOneControlPlaneNode(t *testing.T, release tools.Release) {
	withBulk := func() map[string]string {
		return map[string]string{"hello.yaml": fmt.Sprintf(workload, "w0") + bulk}
	}
	c := newCluster(t, shape{release: release, cpNodes: 1, workers: 1, files: withBulk})
	if c == nil {
		return
	}
	c.want(string(c.Output.Read(t, "machines/m0.ign")), `"compression":"gzip"`)
	stopPolling := c.poll()
	c.powerOn()
	c.awaitWorking()
	stopPolling()
	c.reportHandOver()
	c.checkRuntime()
	c.checkJoinTokenLimits()
	c.checkRotationAndInstall()

	c.cutPowerToControlPlane()
	for _, program := range plane[1:] {
		c.removePods(program)
		c.cutPowerToControlPlane()
	}
	c.awaitTraffic()
	if runs := strings.Count(bootstrapLog(c.cpNodes[0]), "step 1 of"); runs != 1 {
		t.Errorf("render start ran %d times, over four boots", runs)
	}
}

func TestThreeControlPlaneNodes(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 3, workers: 2})
	if c == nil {
		return
	}
	for _, n := range []*lab.Node{c.workers[1], c.workers[0], c.cpNodes[2], c.cpNodes[1], c.cpNodes[0]} {
		n.PowerOn()
		time.Sleep(10 * time.Second)
	}
	c.awaitWorking()
	c.reportHandOver()
	c.checkWritesWithOneNodeCutOff()
	c.cutPowerToControlPlane()
	c.removePods(plane[1:]...)
	c.cutPowerToControlPlane()
	c.awaitTraffic()
	c.breakAndUndo()
}

// The first control-plane node waits for etcd's quorum long enough for the kubelet to back off.
func TestFirstNodeFirst(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 3})
	if c == nil {
		return
	}
	c.cpNodes[0].PowerOn()
	eventually(t, patience, "render start says what it lacks", func() error {
		return contains(bootstrapLog(c.cpNodes[0]), "etcd has no quorum")
	})
	time.Sleep(90 * time.Second)
	stopPolling := c.poll()
	c.cpNodes[1].PowerOn()
	c.cpNodes[2].PowerOn()
	c.awaitWorking()
	stopPolling()
}

func TestVariants(t *testing.T) {
	for name, s := range map[string]shape{
		"static":     {controlPlane: "  hosting: static"},
		"dual-stack": {dualStack: true},
	} {
		t.Run(name, func(t *testing.T) {
			s.cpNodes = 1
			s.workers = 1
			c := newCluster(t, s)
			if c == nil {
				return
			}
			c.powerOn()
			c.awaitWorking()
			c.reportHandOver()
			if s.dualStack {
				address := c.mustKubectl("get", "-n", "hello", "service/server", "-o", "jsonpath={.spec.clusterIPs[1]}")
				eventually(t, patience, "the Service answers at "+address, func() error {
					return c.fetch(net.JoinHostPort(address, "80"))
				})
			}
			c.cutPowerToControlPlane()
		})
	}
}

func contains(text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("%q is not in:\n%s", want, text[max(len(text)-1500, 0):])
	}
	return nil
}

// poll has two clients read from the API every 50 ms, through the load balancer: one on a
// new connection each time, and one on a lasting one. From the first answer on, each failure fails the test.
func (c *cluster) poll() (stop func()) {
	ctx, cancel := context.WithCancel(c.ctx())
	var polling sync.WaitGroup
	var requests, failures, deferred atomic.Int64
	for lasting, api := range []*kubernetes.Clientset{c.api(), kubernetes.NewForConfigOrDie(c.config)} {
		polling.Go(func() {
			for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
				answered := requests.Load() > 0
				// Without retries, which would hide a failure.
				get := func() error {
					request := api.CoreV1().RESTClient().Get().Resource("namespaces").Name("kube-system")
					return request.MaxRetries(0).Do(ctx).Error()
				}
				err := get()
				// A stopping API server starts to refuse requests at the same instant as it tells lasting
				// connections to go. One that falls between the two is told to come again, which every client does.
				shuttingDown := apierrors.IsServiceUnavailable(err) && err.Error() == "apiserver is shutting down"
				if lasting == 1 && shuttingDown {
					deferred.Add(1)
					time.Sleep(time.Second)
					err = get()
				}
				notUpYet := err != nil && !answered
				if ctx.Err() != nil || notUpYet {
					continue
				}
				requests.Add(1)
				if err != nil {
					failures.Add(1)
					c.t.Errorf("a request at %s: %v", time.Now().Format(time.StampMilli), err)
				}
			}
		})
	}
	c.t.Cleanup(polling.Wait)
	return func() {
		cancel()
		polling.Wait()
		if requests.Load() == 0 {
			c.t.Error("the API never answered the poll")
		}
		c.Logf("FIGURE %d of %d requests failed, and %d were told to come again",
			failures.Load(), requests.Load(), deferred.Load())
	}
}

func (c *cluster) reportHandOver() {
	c.Logf("render start said:\n%s", bootstrapLog(c.cpNodes[0]))
	c.Logf("FIGURE from render start to the end of the hand-over: %s", handOverTime(c.t, c.cpNodes[0]))
}
