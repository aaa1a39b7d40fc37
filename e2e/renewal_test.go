package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/lab"
)

func TestLeavesThatLastMinutes(t *testing.T) {
	const lifetime = 3 * time.Minute
	top := fmt.Sprintf("pki: {certLifetime: %s}\netcd: {nodes: [{name: e0, address: %s}]}", lifetime, lab.Address(30))
	c := newCluster(t, shape{cpNodes: 1, workers: 1, top: top})
	if c == nil {
		return
	}
	member := c.NewNode("e0", 30, "machines/e0.ign")
	member.Preload(c.RendererImage)
	all := append(c.nodes(), member)
	// Only the admin's certificate comes from these renders; no node gets another file.
	working := func() {
		c.rerender()
		eventually(t, patience, "every node is Ready", c.nodesReady)
		c.rerender()
		c.awaitTraffic()
		c.rerender()
		c.awaitControllers()
	}
	for _, n := range all {
		n.PowerOn()
	}
	working()

	writes := 0
	for end := time.Now().Add(2*lifetime + 10*time.Second); time.Now().Before(end); time.Sleep(2 * time.Second) {
		c.rerender()
		writes++
		if c.write() != nil {
			t.Errorf("write %d: %v", writes, c.write())
		}
		for _, n := range []*lab.Node{c.cpNodes[0], member} {
			if output, err := n.Run("render", "certs", "--check", "0s"); err != nil {
				t.Fatalf("on %s, a certificate has expired:\n%s", n.Name, output)
			}
		}
	}
	c.Logf("FIGURE %d writes over two lifetimes", writes)
	working()
	for _, n := range []*lab.Node{c.cpNodes[0], member} {
		log := n.Must("journalctl", "--unit", "render-guard")
		if count := strings.Count(log, "reissued a certificate"); count < 4 {
			t.Errorf("%s reissued only %d certificates", n.Name, count)
		}
	}

	c.Logf("cutting the power to all, until every leaf has expired")
	for _, n := range all {
		n.PowerCut()
	}
	time.Sleep(lifetime + 5*time.Second)
	restored := time.Now()
	for _, n := range all {
		n.PowerOn()
	}
	c.rerender()
	eventually(t, patience, "the control plane is back by itself", func() error { return c.planeUp(restored) })
	working()
}
