package e2e

import (
	"testing"

	"github.com/renderer/renderer/e2e/lab"
)

// The steps are those of docs/how-to/move-the-endpoint.md.
func TestMoveToANewEndpoint(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 1, workers: 1})
	if c == nil {
		return
	}
	w := c.workers[0]
	c.powerOn()
	c.awaitWorking()

	c.BalanceAt(lab.OtherEndpoint, 10)

	c.Logf("forgetting to keep the old name")
	c.edit("cluster.yaml", "endpoint: "+lab.Endpoint, "endpoint: "+lab.OtherEndpoint)
	c.rerender()
	c.want(c.apply(2), "--allow api-endpoint")

	const keepOld = "extraSANs: [" + lab.Endpoint + "], "
	c.edit("cluster.yaml", "api: {", "api: {"+keepOld)
	c.rerender()
	c.apply(0)
	c.awaitReboot(w, "between the apply and its install")

	c.mustInstall(w)
	c.awaitReboot(w, "right after its install")

	c.edit("cluster.yaml", keepOld, "")
	c.rerender()
	c.apply(0, "--allow", "api-endpoint")
	eventually(t, patience, "the API server no longer has the old name", func() error {
		output, _ := c.kubectl("--tls-server-name", lab.Endpoint, "get", "--raw", "/readyz")
		return contains(output, "not "+lab.Endpoint)
	})
	c.StopBalancer(lab.Endpoint)

	// Nothing that is running, and nothing on a disk, may need the old endpoint now.
	c.mustKubectl("create", "service", "clusterip", "later", "-n", "hello", "--tcp=80:8080")
	c.mustKubectl("set", "selector", "-n", "hello", "service/later", "app=server")
	eventually(t, patience, "kube-proxy has learnt of a new Service", func() error { return c.fetch("later.hello") })
	c.cutPowerToControlPlane()
	c.awaitReboot(w, "with the old endpoint off")
	c.awaitWorking()
	if changes := c.apply(0, "--dry-run"); changes != "" {
		t.Error("another apply would change the cluster")
	}
}

// awaitReboot cuts a worker's power, and waits until it has reported from its new boot, and its pod serves again.
func (c *cluster) awaitReboot(w *lab.Node, when string) {
	c.t.Helper()
	w.PowerCut()
	w.PowerOn()
	want := w.Must("cat", "/proc/sys/kernel/random/boot_id") + " True"
	const state = `jsonpath={.status.nodeInfo.bootID} {.status.conditions[?(@.type=="Ready")].status}`
	eventually(c.t, patience, w.Name+" is back from a reboot "+when, func() error {
		return c.expect(want, "get", "node/"+w.Name, "-o", state)
	})
	c.awaitTraffic()
}
