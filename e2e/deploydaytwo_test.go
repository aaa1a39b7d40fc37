package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/tools"
)

// The scenarios of this test share one cluster, and each leaves it converged.
func TestDeployDayTwo(t *testing.T) {
	f := newFleet(t, fleetShape{cpNodes: 1, workers: 2, pool: "  labels: {team: a, tier: b}\n"})
	if f == nil {
		return
	}
	for _, scenario := range []func(){
		f.convergeKeys, f.convergeLabels, f.findTrouble, f.keepDeploysApart, f.honourABudget,
		f.addAndRemoveAWorker, f.repairTheAPI, f.rebootWhereNeeded,
	} {
		scenario()
		f.wantConverged()
	}
}

func (f *fleet) convergeKeys() {
	colleague := f.NewOperator()
	byHand := f.NewOperator()
	f.workers[0].Must("sh", "-c", `echo "$0" >>/home/core/.ssh/authorized_keys`, byHand.PublicKey)
	own := fmt.Sprintf("%q", f.operator.PublicKey)
	theirs := fmt.Sprintf("%q", colleague.PublicKey)
	logsIn := func(want bool, output string, err error) {
		f.t.Helper()
		if (err == nil) != want || !want && !strings.Contains(output, "Permission denied") {
			f.t.Errorf("the login works: %t, want %t: %s", err == nil, want, output)
		}
	}
	pods := f.workloadPods()

	// In place of the operator's own key, the edit has only one that the operator does not hold.
	f.change(own, theirs)
	f.want(f.deploy(3), "m0: ", "Permission denied")
	output, err := ssh(f.operator, "m0", "true")
	logsIn(true, output, err)

	f.change(theirs, own+", "+theirs)
	f.deploy(0)
	output, err = ssh(colleague, "w1", "true")
	logsIn(true, output, err)

	f.change(own+", "+theirs, own)
	f.deploy(0)
	for _, n := range f.nodes() {
		output, err = ssh(colleague, n.Name, "true")
		logsIn(false, output, err)
	}
	output, err = ssh(byHand, "w0", "true")
	logsIn(true, output, err)

	f.change("["+own+"]", "[]")
	f.want(f.deploy(0), "or no SSH key would be left")
	f.change("sshKeys: []", "sshKeys: ["+own+"]")
	f.deploy(0)
	if after := f.workloadPods(); after != pods {
		f.t.Errorf("a change of keys has disturbed a pod:\n%s\nbecame\n%s", pods, after)
	}
}

func (f *fleet) convergeLabels() {
	f.mustKubectl("label", "node", "w0", "mine=yes")
	f.mustKubectl("taint", "node", "w0", "mine=yes:PreferNoSchedule")
	describe := func() string {
		return f.mustKubectl("get", "node", "w0", "-o", "jsonpath={.metadata.labels} {.spec.taints}")
	}
	pods := f.workloadPods()
	f.change("  labels: {team: a, tier: b}\n", "  labels: {team: c}\n  taints: [ours=yes:PreferNoSchedule]\n")
	f.deploy(0)
	f.want(describe(), `"team":"c"`, `"mine":"yes"`, `"key":"mine"`, `"key":"ours"`)
	f.change("  taints: [ours=yes:PreferNoSchedule]\n", "")
	f.deploy(0)
	node := describe()
	f.want(node, `"mine":"yes"`, `"key":"mine"`)
	if strings.Contains(node, `"tier"`) || strings.Contains(node, `"ours"`) || f.workloadPods() != pods {
		f.t.Errorf("a label or a taint has stayed, or a pod has moved: %s", node)
	}
}

func (f *fleet) findTrouble() {
	f.change("  labels: {team: c}\n", "  labels: {team: c}\n  files: [{path: /etc/motd, contents: hello}]\n")
	m := f.cpNodes[0]
	m.Must("sh", "-c", "echo '# mine' >>/etc/sysctl.d/$(ls /etc/sysctl.d | head -n 1)")
	guard := m.Must("readlink", "--canonicalize", "/opt/bin/render")
	m.Must("sh", "-c", `chmod -x "$0"; systemctl restart render-guard; sleep 1`, guard)
	f.workers[1].PowerCut()

	f.want(f.status(1), "was edited on the machine", "render-guard.service is activating (auto-restart)",
		"Permission denied", "ssh to core@192.0.2.21 failed", "/etc/motd is behind")
	found := f.machineStatuses(1)
	edited := slices.ContainsFunc(found["m0"].DriftedFiles, func(file struct{ Path, State string }) bool {
		return strings.HasPrefix(file.Path, "/etc/sysctl.d/") && file.State == "edited"
	})
	behind := found["w0"].State == "behind" && found["w0"].WantedRevision != found["w0"].ActualRevision
	failed := slices.Equal(found["m0"].FailedUnits, []string{"render-guard.service"})
	if !edited || !behind || !failed || !strings.HasPrefix(found["w1"].State, "unreachable") {
		f.t.Errorf("status found %+v", found)
	}

	f.want(f.deploy(3), "w0: healthy", "w1: ssh to core@192.0.2.21 failed")
	f.want(m.Must("systemctl", "is-active", "render-guard")+f.workers[0].Must("cat", "/etc/motd"), "activehello")
	f.workers[1].PowerOn()
	f.workers[1].AwaitSSH()
	f.deploy(0)
	f.awaitWorking()
}

func (f *fleet) keepDeploysApart() {
	f.change(kubeletSetting("maxPods: 77")...)
	f.mustKubectl("cordon", "w1")
	first := f.startDeploy()
	first.awaitLine("step 1 of")
	f.want(f.deploy(3), "another deploy is at work")
	first.finish(0)
	f.want(f.mustKubectl("get", "nodes", "--field-selector", "spec.unschedulable=true", "-o", "name"), "node/w1\n")
	f.mustKubectl("uncordon", "w1")
}

func (f *fleet) honourABudget() {
	setBudget := func(least string) {
		patch := `{"spec":{"minAvailable":` + least + `}}`
		f.mustKubectl("patch", "-n", "hello", "pdb/steady", "--type", "merge", "-p", patch)
	}
	f.mustKubectl("rollout", "status", "-n", "hello", "deployment/steady")
	setBudget("2")
	pods := f.workloadPods()
	host := f.mustKubectl("get", "pods", "-n", "hello", "-l", "app=steady", "-o", "jsonpath={.items[0].spec.nodeName}")
	f.change("maxPods: 77", "maxPods: 78")
	f.want(f.deploy(3, "--node", host, "--timeout", "20s"), "would violate the pod's disruption budget")
	f.want(f.mustKubectl("get", "node", host, "-o", "jsonpath={..capacity.pods} [{.spec.unschedulable}]"), "77 []")
	f.want(f.workloadPods(), pods)
	f.change("maxPods: 78", "maxPods: 77")
	f.want(f.deploy(0), "change PodDisruptionBudget hello/steady")
}

func (f *fleet) addAndRemoveAWorker() {
	leaver := f.workers[1]
	f.workers[1] = f.bareHost("w2", 22)
	f.change(nodeLine("w1", 21), nodeLine("w2", 22))
	f.want(f.deploy(2), "--allow remove-machines")
	f.apply(0) // so that only its Node still tells of it
	f.deploy(0, "--allow", "remove-machines")
	f.want(f.mustKubectl("get", "nodes", "-o", "jsonpath=[{.items[*].metadata.name}]"), "[m0 w0 w2]")
	leaver.Must("sh", "-c", "! grep -qxE 'kubelet|kube-proxy' /proc/[0-9]*/comm")
}

func (f *fleet) repairTheAPI() {
	f.cpNodes[0].Must("sed", "-i", "s/--name=/--no-such-flag=/", "/etc/kubernetes/manifests/etcd.yaml")
	eventually(f.t, patience, "the API is down", func() error {
		if _, err := f.kubectl("get", "--raw", "/readyz"); err == nil {
			return fmt.Errorf("it answers")
		}
		return nil
	})
	f.want(f.status(1), "API: does not answer", "0 of 1 members healthy", "etcd.yaml was edited on the machine")
	f.want(f.deploy(0), "install, while the API is down")
	f.awaitWorking()
}

func (f *fleet) rebootWhereNeeded() {
	worker := f.workers[0]
	f.change("contents: hello}", "contents: hello}, {path: /etc/modprobe.d/lab.conf, contents: blacklist floppy}")
	f.want(f.deploy(0), "run this again with --reboot, for w0, w2")
	if !f.machineStatuses(1)["w0"].RebootPending {
		f.t.Error("status does not say that w0 needs a reboot")
	}
	d := f.startDeploy("--reboot")
	for _, n := range f.workers {
		d.awaitLine(n.Name + ": rebooting")
		n.AwaitShutdown()
		n.PowerOn()
		n.AwaitSSH()
	}
	d.finish(0)
	tools.Check(f.t, contains(worker.Must("cat", "/etc/modprobe.d/lab.conf"), "floppy"))
	f.awaitWorking()
}
