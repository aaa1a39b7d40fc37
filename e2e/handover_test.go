package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/tools"
)

const handOverRounds = 5

// BenchmarkHandOver has `kubeadm init` and `render start` take turns on new machines of one lab, and reports medians.
func BenchmarkHandOver(b *testing.B) {
	l := lab.New(b, tools.Release134)
	if l == nil {
		return
	}
	l.Balance(10, 11, 12)
	var kubeadm, one, three []time.Duration
	for range handOverRounds {
		kubeadm = append(kubeadm, timeKubeadmInit(b, l))
		one = append(one, timeHandOver(b, l, 1))
		three = append(three, timeHandOver(b, l, 3))
	}
	l.Logf("kubeadm init took %v; the hand-over %v with one node, and %v with three", kubeadm, one, three)
	peer := median(kubeadm).Seconds()
	b.ReportMetric(peer, "s/kubeadm-init")
	b.ReportMetric(median(one).Seconds()/peer, "of-kubeadm/one-node")
	b.ReportMetric(median(three).Seconds()/peer, "of-kubeadm/three-nodes")
	b.ReportMetric(0, "ns/op")
}

func renderControlPlane(l *lab.Lab, nodes int) {
	config := fmt.Sprintf("apiVersion: renderer/v1\nkind: ClusterConfig\nname: lab\nkubernetes: %s\n"+
		"api: {endpoint: %s}\npools: [{name: workers}]\ncontrolPlane:\n  nodes:\n%s",
		tools.Release134.Kubernetes, lab.Endpoint, nodeLines("m", 10, nodes))
	l.Render(map[string]string{"cluster.yaml": config}, "")
}

// timeHandOver switches the first node on last, since all machines share the lab's cores.
func timeHandOver(b *testing.B, l *lab.Lab, count int) time.Duration {
	renderControlPlane(l, count)
	var nodes []*lab.Node
	for i := range count {
		name := fmt.Sprint("m", i)
		node := l.NewNode(name, 10+i, "machines/"+name+".ign")
		node.Preload(l.RendererImage)
		nodes = append(nodes, node)
	}
	for _, node := range nodes[1:] {
		node.PowerOn()
	}
	for i, node := range nodes[1:] {
		eventually(b, patience, node.Name+" has booted", func() error {
			_, err := node.Run("curl", "--fail", "--insecure", "https://"+lab.Address(11+i)+":6443/readyz")
			return err
		})
	}
	syscall.Sync()
	nodes[0].PowerOn()
	// This waits on the node, since asking again and again would take CPU from what is measured.
	nodes[0].Must("timeout", "300", "systemctl", "start", "render-bootstrap")
	took := handOverTime(b, nodes[0])
	steps := regexp.MustCompile(`at [\d.]+ s`).FindAllString(bootstrapLog(nodes[0]), -1)
	l.Logf("with %d nodes, the steps began %s", count, strings.Join(steps, ", "))
	for _, node := range nodes {
		node.PowerCut()
	}
	return took
}

// handOverTime reads from the first node's log how long `render start` took to the end of the hand-over.
func handOverTime(t testing.TB, first *lab.Node) time.Duration {
	text := bootstrapLog(first)
	match := regexp.MustCompile(`step 6 of 8, at ([\d.]+) s`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("render start never got past the hand-over:\n%s", text)
	}
	took, err := time.ParseDuration(match[1] + "s")
	tools.Check(t, err)
	return took
}

// kubeadmInitConfig has kubeadm's defaults, but for the lab's images, its read-only /usr and its kernel.
// Without node-ip, each pod's start would wait 5 s for a name server that the lab lacks.
const kubeadmInitConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: %[1]s}
nodeRegistration:
  imagePullPolicy: Never
  ignorePreflightErrors: [all]
  kubeletExtraArgs: [{name: node-ip, value: %[1]s}]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v%[2]s
etcd: {local: {imageTag: %[3]q}}
controllerManager: {extraArgs: [{name: flex-volume-plugin-dir, value: /var/lib/flex}]}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%%, nodefs.inodesFree: 0%%, imagefs.available: 0%%}
`

// kubeletForKubeadm turns a worker into a machine that has only containerd, and a kubelet for kubeadm to start.
const kubeletForKubeadm = `
systemctl start docker kubelet
systemctl stop kubelet
rm -rf /etc/kubernetes /var/lib/kubelet
cat >/etc/systemd/system/kubelet.service <<'UNIT'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/opt/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
  $KUBELET_KUBEADM_ARGS
UNIT
systemctl daemon-reload
`

func timeKubeadmInit(b *testing.B, l *lab.Lab) time.Duration {
	renderControlPlane(l, 1)
	node := l.NewNode("m0", 10, "machines/workers.ign")
	defer node.PowerCut()
	images := strings.Fields(string(l.Output.Read(b, "images.txt")))
	etcd := images[slices.IndexFunc(images, func(name string) bool { return strings.Contains(name, "/etcd:") })]
	_, etcdTag, _ := strings.Cut(etcd, ":")
	config := fmt.Appendf(nil, kubeadmInitConfig, lab.Address(10), tools.Release134.Kubernetes, etcdTag)
	rendered.Write(b, node.Path("/var/kubeadm.yaml"), config, 0o644)
	tools.Copy(b, tools.Release134.Program(b, "kubeadm"), node.Path("/var/kubeadm"))
	node.PowerOn()
	node.Must("sh", "-ec", kubeletForKubeadm)
	syscall.Sync()
	began := time.Now()
	node.Must("/var/kubeadm", "init", "--config", "/var/kubeadm.yaml")
	return time.Since(began).Round(100 * time.Millisecond)
}
