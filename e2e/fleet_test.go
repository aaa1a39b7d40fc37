package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

// fleet is a cluster that is run by `render deploy`, over a real sshd.
type fleet struct {
	*cluster
	operator  lab.Operator
	etcdNodes []*lab.Node
}

// fleetShape is what sets one scenario's fleet apart.
type fleetShape struct {
	release                     tools.Release
	later                       []tools.Release
	cpNodes, workers, etcdNodes int
	// pool has more keys of the workers' pool, indented.
	pool string
	// top has more keys of the config.
	top string
}

// budgeted is a workload that is made to lose no request in a drain.
const budgeted = `---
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
      terminationGracePeriodSeconds: 6
      containers:
        - name: server
          image: "` + lab.Busybox + `"
          command: [busybox, sh, -c, "echo steady >/index.html; exec busybox httpd -f -p 8080 -h /"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: steady, namespace: hello}
spec: {minAvailable: 1, selector: {matchLabels: {app: steady}}}
---
apiVersion: v1
kind: Service
metadata: {name: steady, namespace: hello}
spec: {clusterIP: 10.3.0.99, selector: {app: steady}, ports: [{port: 8080}]}
`

// nodeLine returns a node as an item of a list in the config.
func nodeLine(name string, number int) string {
	return fmt.Sprintf("    - {name: %s, address: %s}\n", name, lab.Address(number))
}

func nodeLines(prefix string, first, count int) string {
	var lines string
	for i := range count {
		lines += nodeLine(fmt.Sprint(prefix, i), first+i)
	}
	return lines
}

// newFleetLab returns nil outside the sandbox.
func newFleetLab(t *testing.T, release tools.Release, later ...tools.Release) *fleet {
	l := lab.New(t, release, later...)
	if l == nil {
		return nil
	}
	return &fleet{cluster: &cluster{Lab: l, t: t, shape: shape{release: release}}, operator: l.NewOperator()}
}

func (f *fleet) inputs(s fleetShape) map[string]string {
	config := fmt.Sprintf("apiVersion: renderer/v1\nkind: ClusterConfig\nname: lab\nkubernetes: %s\n"+
		"api: {endpoint: %s}\naddons: [hello.yaml]\nsshKeys: [%q]\ncontrolPlane:\n  nodes:\n%s"+
		"pools:\n- name: workers\n%s  nodes:\n%s",
		f.release.Kubernetes, lab.Endpoint, f.operator.PublicKey,
		nodeLines("m", 10, s.cpNodes), s.pool, nodeLines("w", 20, s.workers))
	config += s.top
	if s.etcdNodes > 0 {
		config += "etcd:\n  nodes:\n" + nodeLines("e", 30, s.etcdNodes)
	}
	return map[string]string{"cluster.yaml": config, "hello.yaml": fmt.Sprintf(workload, "w0") + budgeted}
}

// newFleet returns a cluster that deploy has made from bare hosts, or nil outside the sandbox.
func newFleet(t *testing.T, s fleetShape) *fleet {
	f := newFleetLab(t, cmp.Or(s.release, tools.Release134), s.later...)
	if f == nil {
		return nil
	}
	f.Render(f.inputs(s), "")
	f.config = restConfig(t, f.Output.Path("auth/kubeconfig"))
	f.Balance(10, 11, 12, 13)
	f.cpNodes = f.bareHosts("m", 10, s.cpNodes)
	f.workers = f.bareHosts("w", 20, s.workers)
	f.etcdNodes = f.bareHosts("e", 30, s.etcdNodes)
	f.deploy(0)
	f.awaitWorking()
	f.mustKubectl("rollout", "status", "-n", "hello", "deployment/steady")
	return f
}

func (f *fleet) bareHosts(prefix string, first, count int) []*lab.Node {
	var hosts []*lab.Node
	for i := range count {
		hosts = append(hosts, f.bareHost(fmt.Sprint(prefix, i), first+i))
	}
	return hosts
}

func (f *fleet) bareHost(name string, number int) *lab.Node {
	host := f.NewBareHost(name, number, f.operator.PublicKey)
	host.PowerOn()
	host.AwaitSSH()
	return host
}

func (f *fleet) arguments(command string, more ...string) []string {
	return slices.Concat([]string{command, "--assets", f.Output.Dir, "--ssh", f.operator.SSHCommand()}, more)
}

// deployment is a `render deploy` that is running.
type deployment struct {
	*fleet
	command *exec.Cmd
	lines   *bufio.Scanner
	output  string
}

func (f *fleet) startDeploy(more ...string) *deployment {
	f.Logf("render deploy %s", strings.Join(more, " "))
	args := append(f.arguments("deploy", "--timeout", "6m"), more...)
	command := exec.Command(tools.Renderer(f.t), args...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := command.StdoutPipe()
	tools.Check(f.t, err)
	command.Stderr = command.Stdout
	tools.Check(f.t, command.Start())
	return &deployment{fleet: f, command: command, lines: bufio.NewScanner(output)}
}

// readUntil reports whether a line that matches came before the end.
func (d *deployment) readUntil(matches func(line string) bool) bool {
	for d.lines.Scan() {
		d.Logf("  | %s", d.lines.Text())
		d.output += d.lines.Text() + "\n"
		if matches(d.lines.Text()) {
			return true
		}
	}
	return false
}

func (d *deployment) awaitLine(part string) {
	d.t.Helper()
	if !d.readUntil(func(line string) bool { return strings.Contains(line, part) }) {
		d.t.Fatalf("the deploy ended without saying %q", part)
	}
}

// finish returns all that it has printed.
func (d *deployment) finish(wantStatus int) string {
	d.t.Helper()
	d.readUntil(func(string) bool { return false })
	_ = d.command.Wait()
	if status := d.command.ProcessState.ExitCode(); status != wantStatus {
		report, _ := exec.Command(tools.Renderer(d.t), d.arguments("status")...).CombinedOutput()
		d.t.Fatalf("render deploy: exit status %d, want %d; render status says:\n%s", status, wantStatus, report)
	}
	return d.output
}

// kill ends it and its connections at once, as closing the operator's terminal would not.
func (d *deployment) kill() {
	tools.Check(d.t, syscall.Kill(-d.command.Process.Pid, syscall.SIGKILL))
	_ = d.command.Wait()
	d.Logf("killed")
}

func (f *fleet) deploy(wantStatus int, more ...string) string {
	f.t.Helper()
	return f.startDeploy(more...).finish(wantStatus)
}

// milestone matches the start of a step, and of each part of a machine's turn.
var milestone = regexp.MustCompile(`^step .*?: (.*)|^  (\w+: (?:evicting|installing|waiting for it to be healthy))`)

// deployWithKills kills the deploy at each milestone that it reaches for the first time, and runs it again.
func (f *fleet) deployWithKills() (kills int) {
	f.t.Helper()
	seen := map[string]bool{}
	for ; ; kills++ {
		d := f.startDeploy()
		var step string
		isNew := func(line string) bool {
			match := milestone.FindStringSubmatch(line)
			if match == nil {
				return false
			}
			step = cmp.Or(match[1], step)
			key := step + "/" + match[2]
			defer func() { seen[key] = true }()
			return !seen[key]
		}
		if !d.readUntil(isNew) {
			d.finish(0)
			return kills
		}
		time.Sleep(time.Duration(kills%4) * 400 * time.Millisecond) // so that the kills fall into the work too
		d.kill()
	}
}

// machineStatus has the keys of `render status --format json` that the scenarios look at.
type machineStatus struct {
	Name, State, WantedRevision, ActualRevision string
	FailedUnits                                 []string
	DriftedFiles                                []struct{ Path, State string }
	RebootPending                               bool
}

func (f *fleet) status(wantStatus int) string {
	f.t.Helper()
	output := f.render(wantStatus, f.arguments("status")...)
	f.Logf("render status said:\n%s", output)
	return output
}

func (f *fleet) machineStatuses(wantStatus int) map[string]machineStatus {
	f.t.Helper()
	var status struct{ Machines []machineStatus }
	output := f.render(wantStatus, f.arguments("status", "--format", "json")...)
	tools.Check(f.t, json.Unmarshal([]byte(output), &status))
	byName := map[string]machineStatus{}
	for _, m := range status.Machines {
		byName[m.Name] = m
	}
	return byName
}

// awaitStatus waits until nothing is off. A kubelet that has just started counts its pods as not Ready for a while.
func (f *fleet) awaitStatus(limit time.Duration) {
	f.t.Helper()
	eventually(f.t, limit, "render status finds nothing off", func() error {
		output, err := exec.Command(tools.Renderer(f.t), f.arguments("status")...).CombinedOutput()
		if err != nil {
			f.Logf("render status said:\n%s", output)
			time.Sleep(10 * time.Second)
		}
		return err
	})
}

// wantConverged wants nothing left to do, nothing off, and no Node cordoned.
func (f *fleet) wantConverged() {
	f.t.Helper()
	f.want(f.deploy(0), "Nothing to do.")
	f.status(0)
	if cordoned := f.mustKubectl("get", "nodes", "-o", "jsonpath={..spec.unschedulable}"); cordoned != "" {
		f.t.Errorf("a Node is cordoned: %s", cordoned)
	}
}

// change edits the config, in pairs of old and new, and renders.
func (f *fleet) change(pairs ...string) {
	f.t.Helper()
	f.edit("cluster.yaml", pairs...)
	f.render(0, "--config", f.Output.Source+"/cluster.yaml", "--out", f.Output.Dir, "--allow", "etcd-members")
}

// kubeletSetting returns the edit that gives every kubelet one more setting.
func kubeletSetting(line string) []string {
	return []string{"    failSwapOn:", "    " + line + "\n    failSwapOn:"}
}

func reversed(edit []string) []string { return []string{edit[1], edit[0]} }

// workloadPods describes the pods of the workload, such that any restart or move shows.
func (f *fleet) workloadPods() string {
	return f.mustKubectl("get", "pods", "-n", "hello", "-o",
		"jsonpath={range .items[*]}{.metadata.uid} {..containerID} {..restartCount}{'\\n'}{end}")
}
