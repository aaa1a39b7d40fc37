package e2e

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/e2e/tools"
)

// withoutRollouts is an overlay that keeps an apply from waiting for pods that cannot run:
// those on the Nodes that a test plays, and the cloud's controller manager.
const withoutRollouts = `kind: Component
patches:
  - target: {kind: DaemonSet, name: flannel|kube-proxy|cloud-controller-manager}
    patch: '[{op: add, path: /spec/updateStrategy, value: {type: OnDelete}}]'
`

const fixedReplicas = 5

// machinesOf returns the name of each Machine's Node, or "" if it has none yet. It leaves out Machines that are
// being deleted.
func (c *cluster) machinesOf(pool string) map[string]string {
	c.t.Helper()
	const fields = `{.metadata.name},{.status.nodeRef.name},{.metadata.deletionTimestamp}`
	list := c.mustKubectl("get", "-n", "render-pools", "machines", "-l", "node.kubernetes.io/pool="+pool,
		"-o", "jsonpath={range .items[*]}"+fields+" {end}")
	machines := map[string]string{}
	for line := range strings.FieldsSeq(list) {
		if parts := strings.Split(line, ","); parts[2] == "" {
			machines[parts[0]] = parts[1]
		}
	}
	return machines
}

// awaitMachines returns the names of a pool's Machines, once there are this many.
func (c *cluster) awaitMachines(pool string, want int) []string {
	c.t.Helper()
	var names []string
	eventually(c.t, patience, fmt.Sprintf("the pool %s has %d Machines", pool, want), func() error {
		names = slices.Sorted(maps.Keys(c.machinesOf(pool)))
		if len(names) != want {
			return fmt.Errorf("it has %v", names)
		}
		return nil
	})
	return names
}

// bootMachine gives a Machine a Node of the same name that is Ready.
func (c *cluster) bootMachine(name string) {
	c.giveNode(name, name)
	now := time.Now().UTC().Format(time.RFC3339)
	var conditions []string
	for kind, status := range map[string]string{
		"Ready": "True", "MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False",
	} {
		conditions = append(conditions, fmt.Sprintf(
			`{"type": %q, "status": %q, "lastHeartbeatTime": %q, "lastTransitionTime": %[3]q}`, kind, status, now))
	}
	c.mustKubectl("patch", "node/"+name, "--subresource=status",
		"-p", `{"status": {"conditions": [`+strings.Join(conditions, ",")+`]}}`)
	c.mustKubectl("wait", "-n", "render-pools", "machine/"+name, "--for=condition=Available", "--timeout=2m")
}

// wantWorkingMachines counts the Machines of both names that have a Node. Only bootMachine raises
// that count, so a check before each of its calls sees any dip.
func (c *cluster) wantWorkingMachines() {
	c.t.Helper()
	machines := c.machinesOf("fixed")
	maps.Copy(machines, c.machinesOf("renamed"))
	maps.DeleteFunc(machines, func(_, node string) bool { return node == "" })
	if len(machines) < fixedReplicas {
		c.t.Fatalf("of %d machines, only these are left: %v", fixedReplicas, machines)
	}
}

func (c *cluster) renamePool() {
	// As the cloud's controller manager would, so that DNS can run.
	c.mustKubectl("taint", "node", c.cpNodes[0].Name, "node.cloudprovider.kubernetes.io/uninitialized-")
	for _, name := range c.awaitMachines("fixed", fixedReplicas) {
		c.bootMachine(name)
	}
	c.edit("cluster.yaml", "name: fixed", "name: renamed")
	c.want(c.render(1, "diff", "--config", c.Output.Source+"/cluster.yaml", "--out", c.Output.Dir),
		"Worst effect: destroy", "5 machines")
	c.rerender()

	c.Logf("applying while the cloud has no machine to give")
	c.want(c.apply(3, "--timeout", "60s"), "lab-renamed-")
	replacements := c.awaitMachines("renamed", fixedReplicas)
	c.wantWorkingMachines()

	var said strings.Builder
	apply := exec.CommandContext(c.ctx(), tools.Renderer(c.t), "apply", "--assets", c.Output.Dir, "--timeout", "8m")
	apply.Stdout = &said
	apply.Stderr = &said
	tools.Check(c.t, apply.Start())
	for _, name := range replacements {
		time.Sleep(5 * time.Second) // for an apply that is too eager, and then for Cluster API's deletions
		c.wantWorkingMachines()
		c.bootMachine(name)
	}
	err := apply.Wait()
	c.Logf("render apply said:\n%s", &said)
	tools.Check(c.t, err)
	eventually(c.t, patience, "the old machines have been drained, and their Nodes removed", func() error {
		left, err := c.kubectl("get", "-n", "render-pools", "nodes,machines,machinedeployments", "-o", "name")
		if err == nil && strings.Contains(left, "lab-fixed-") {
			return fmt.Errorf("there are:\n%s", left)
		}
		return err
	})
	c.wantWorkingMachines()
}

func (c *cluster) handPoolOver() {
	before := c.machinesOf("renamed")
	c.edit("cluster.yaml", "name: renamed\n", "name: renamed\n    managedBy: external\n")
	c.rerender()
	c.wantNone(c.apply(0), "prune ")
	c.wantNone(c.apply(0), "prune ") // what the first has let go of, the second does not take for stale
	time.Sleep(10 * time.Second)     // for any deletion to reach the Machines
	if after := c.machinesOf("renamed"); !maps.Equal(before, after) {
		c.t.Errorf("the pool had %v, and has %v", before, after)
	}
}
