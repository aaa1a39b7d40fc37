package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

func TestCoreDeployToBareHosts(t *testing.T) {
	f := newFleetLab(t, tools.Release134)
	if f == nil {
		return
	}
	// The config is that of `render init`, with the lab's version and names. The lab's own keys take the place of
	// two sections, which hold only defaults.
	var config string
	leftOut := false
	for line := range strings.Lines(f.render(0, "init")) {
		if key, _, isKey := strings.Cut(line, ":"); isKey && !strings.ContainsAny(key, " #") {
			leftOut = slices.Contains([]string{"kubernetes", "network", "machineDefaults"}, key)
		}
		if !leftOut {
			config += strings.NewReplacer("master-1", "m0", "worker-1", "w0").Replace(line)
		}
	}
	config = strings.Replace(config, "server: true", "server: false", 1) // metrics-server takes minutes to build
	config += "kubernetes: " + f.release.Kubernetes + "\naddons: [hello.yaml]\n"
	f.Render(map[string]string{"cluster.yaml": config, "hello.yaml": fmt.Sprintf(workload, "w0") + bulk}, "")
	f.config = restConfig(t, f.Output.Path("auth/kubeconfig"))
	f.cpNodes = f.bareHosts("m", 10, 1)
	f.workers = f.bareHosts("w", 20, 1)
	if images := f.cpNodes[0].Must("docker", "images", "--quiet"); images != "" {
		t.Fatalf("the bare host has images: %s", images)
	}

	f.want(f.status(1), "Bootstrap: not begun", "not installed")
	f.want(f.deploy(1, "--dry-run"), "Step 1: install: m0, w0")
	f.cpNodes[0].Must("test", "!", "-e", "/opt/render")
	d := f.startDeploy()
	d.awaitLine("the bootstrap says")
	f.want(f.status(1), "Bootstrap: not finished", "render-bootstrap.service on m0 is activating")
	d.finish(0)
	f.awaitWorking()
	f.want(bootstrapLog(f.cpNodes[0]), "the cluster demo is up")

	before := f.traces()
	f.wantConverged()
	if after := f.traces(); after != before {
		t.Errorf("a second deploy changed something:\n%s\nbecame\n%s", before, after)
	}
}

// traces describes all that a deploy could change.
func (f *fleet) traces() string {
	text := f.workloadPods() + f.mustKubectl("get", "nodes", "-o", "jsonpath={..annotations} {..labels} {..spec}") +
		f.mustKubectl("get", "-n", "kube-system", "secret/render-applied", "-o", "jsonpath={..resourceVersion}")
	for _, n := range f.nodes() {
		text += n.Must("find", "/etc/render", "/etc/kubernetes", "/etc/systemd/system", "/var/lib/render/install",
			"/opt/render", "/home", "-type", "f", "-printf", "%p %T@\\n")
		text += n.Must("systemctl", "show", "--property=InvocationID", "kubelet", "containerd", "render-guard")
	}
	return text
}

func TestDeployRollsAKubeletSetting(t *testing.T) {
	f := newFleet(t, fleetShape{cpNodes: 3, workers: 3})
	if f == nil {
		return
	}
	stopAsking := f.askWorkload()
	f.change(kubeletSetting("maxPods: 77")...)
	f.want(f.deploy(0), "m0: draining", "w2: draining", "hello/steady-")
	stopAsking()
	capacities := f.mustKubectl("get", "nodes", "-o", "jsonpath={..capacity.pods}")
	f.want(capacities, strings.TrimSpace(strings.Repeat("77 ", 6)))
	f.wantConverged()
	f.awaitTraffic() // its pods have no controller, so no drain may have taken them

	// The renderer cannot know this flag for a mistake, and the kubelet does not start with it.
	broken := kubeletSetting("extraArgs: [--root-dir=/proc/nowhere]")
	f.change(broken...)
	f.want(f.deploy(3), "m0: kubelet.service keeps failing", "/proc/nowhere", "take the edit back")
	f.want(f.deploy(3), "m0: kubelet.service keeps failing")
	for _, n := range f.nodes()[1:] {
		n.Must("sh", "-c", "! grep -q nowhere /etc/systemd/system/kubelet.service")
	}
	f.change(reversed(broken)...)
	f.want(f.deploy(0), "Step 1: install: m0\n")
	f.wantConverged()
}

func TestDeployChangesMembers(t *testing.T) {
	f := newFleet(t, fleetShape{cpNodes: 3, workers: 1})
	if f == nil {
		return
	}
	wantMembers := func(want ...string) {
		t.Helper()
		var names []string
		for _, line := range strings.Split(f.cpNodes[0].Must("render", "etcd", "list"), "\n")[1:] {
			f.want(line, "voter")
			names = append(names, strings.Fields(line)[0])
		}
		if !slices.Equal(names, want) {
			t.Errorf("etcd has the members %v, want %v", names, want)
		}
	}
	// The first node gives way to a new one, in one edit.
	first := f.cpNodes[0]
	joiner := strings.Replace(nodeLine("m3", 13), "}", ", join: true}", 1)
	f.change(nodeLine("m0", 10), "", nodeLine("m2", 12), nodeLine("m2", 12)+joiner)
	f.edit("hello.yaml", "nodeName: m0", "nodeName: m1", "{name: client, namespace", "{name: client-2, namespace")
	f.rerender()
	f.cpNodes = append(f.cpNodes[1:], f.bareHost("m3", 13))
	f.want(f.deploy(2), "m0: the config no longer has it", "--allow remove-machines")
	f.cpNodes[2].Must("test", "!", "-e", "/opt/render")
	f.deploy(0, "--allow", "remove-machines")
	wantMembers("m1", "m2", "m3")
	f.want(f.mustKubectl("get", "nodes", "-o", "jsonpath=[{.items[*].metadata.name}]"), "[m1 m2 m3 w0]")
	first.Must("sh", "-c", "! grep -qxE 'etcd|kube-apiserver|kubelet' /proc/[0-9]*/comm")
	f.wantConverged()

	// A member that is off stops a deploy before its first change.
	f.cpNodes[1].PowerCut()
	f.change(kubeletSetting("maxPods: 77")...)
	f.want(f.deploy(3), "m2 does not answer", "Nothing has been changed")
	f.want(f.status(1), "2 of 3 members healthy")
}

func TestDeployUpgrades(t *testing.T) {
	from, to := tools.Release133, tools.Release134
	for name, s := range map[string]fleetShape{
		"stacked":   {cpNodes: 3, workers: 1},
		"dedicated": {cpNodes: 1, workers: 1, etcdNodes: 3},
	} {
		t.Run(name, func(t *testing.T) {
			s.release = from
			s.later = []tools.Release{to}
			f := newFleet(t, s)
			if f == nil {
				return
			}
			before := f.images()
			f.change(from.Kubernetes, to.Kubernetes)
			f.Import(to, f.imagesSince(before), slices.Concat(f.nodes(), f.etcdNodes)...)

			f.Logf("FIGURE the upgrade finished after %d kills", f.deployWithKills())
			f.wantConverged()
			f.awaitWorking()
			members := slices.Concat(f.etcdNodes, f.cpNodes)[0]
			if list := members.Must("render", "etcd", "list"); strings.Count(list, to.Etcd) != 3 {
				t.Errorf("etcd is not at %s:\n%s", to.Etcd, list)
			}
			f.want(members.Must("ls", "/var/lib/etcd-backup"), ".db")
			versions := f.mustKubectl("get", "-A", "pods,nodes", "-o", "jsonpath={..spec..image} {..kubeletVersion}")
			f.want(versions, to.Kubernetes)
			if strings.Contains(versions, from.Kubernetes) {
				t.Errorf("something is still at %s: %s", from.Kubernetes, versions)
			}
		})
	}
}

func TestDeployTakesOverFromTheFirstRelease(t *testing.T) {
	old := tools.FirstRelease(t)
	f := newFleetLab(t, tools.Release134)
	if f == nil {
		return
	}
	leaver := f.NewOperator()
	inputs := f.inputs(fleetShape{cpNodes: 1, workers: 1, pool: "  labels: {gone: soon}\n"})
	inputs["cluster.yaml"] = strings.Replace(inputs["cluster.yaml"], "sshKeys: [",
		fmt.Sprintf("sshKeys: [%q, ", leaver.PublicKey), 1)
	f.RenderWith(old, inputs, "")
	f.config = restConfig(t, f.Output.Path("auth/kubeconfig"))
	f.Balance(10)
	m := f.NewNode("m0", 10, "machines/m0.ign")
	m.Preload(f.RendererImage)
	f.cpNodes = []*lab.Node{m}
	f.workers = []*lab.Node{f.NewNode("w0", 20, "machines/w0.ign"), f.NewNode("w1", 21, "machines/workers.ign")}
	for _, n := range f.nodes() {
		n.EnableSSH()
	}
	f.powerOn()
	f.awaitWorking()
	f.edit("hello.yaml", "minAvailable: 1", "minAvailable: 50%")
	sandbox.Run(t, old, "--config", f.Output.Source+"/cluster.yaml", "--out", f.Output.Dir)
	sandbox.Run(t, old, "apply", "--assets", f.Output.Dir)
	f.mustKubectl("rollout", "status", "-n", "hello", "deployment/steady")
	f.want(f.status(1), "/etc/render/addons/0/hello.yaml is behind")
	f.want(f.deploy(2), "render 0.1.0 wrote this output")

	identity := func() string {
		return m.Must("cat", "/etc/kubernetes/pki/kubelet/ca.crt") +
			f.mustKubectl("get", "nodes,namespaces", "-o", "jsonpath={..uid}")
	}
	before := identity() + f.workloadPods()
	stopAsking := f.askWorkload()
	images := f.images()
	f.change(fmt.Sprintf("%q, ", leaver.PublicKey), "", "  labels: {gone: soon}\n", "")
	f.Import(f.release, f.imagesSince(images), m)
	f.deploy(0)
	stopAsking()
	if after := identity() + f.workloadPods(); after != before {
		t.Errorf("the identity or a pod has changed:\n%s\nbecame\n%s", before, after)
	}
	version := f.render(0, "version")
	image := "renderer:" + strings.Fields(version)[1]
	guard := m.Must("systemctl", "show", "--value", "--property=MainPID", "render-guard")
	f.want(m.Must("/proc/"+guard+"/exe", "version"), strings.TrimSpace(version))
	f.want(m.Must("docker", "run", "--rm", "--network", "none", image, "version"), strings.TrimSpace(version))
	f.want(m.Must("systemctl", "cat", "render-bootstrap"), image)
	for _, n := range f.nodes() {
		refusal, _ := ssh(leaver, n.Name, "true")
		f.want(refusal, "Permission denied")
	}
	f.want(f.mustKubectl("get", "nodes", "--selector", "gone"), "No resources found")
	f.wantConverged()
	f.cutPowerToControlPlane()
	f.awaitWorking()
}
