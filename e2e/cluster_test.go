package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/tools"
)

var plane = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// shape is what sets one scenario's cluster apart.
type shape struct {
	release          tools.Release
	later            []tools.Release
	cpNodes, workers int
	dualStack        bool
	controlPlane     string // more keys, indented
	top              string // more keys
	// noRenderer leaves the renderer's image off the control-plane nodes.
	noRenderer bool
	// pointers has the workers boot from pointers/. ubuntu is the OS of all but the first.
	pointers, ubuntu bool
	// files makes more inputs, in the sandbox.
	files func() map[string]string
}

// cluster is a rendered cluster and its machines, all still off.
type cluster struct {
	*lab.Lab
	shape
	t                *testing.T
	cpNodes, workers []*lab.Node
	config           *rest.Config
}

// workload is an add-on: a client on the first control-plane node, and a server on the last node.
const workload = `
apiVersion: v1
kind: Pod
metadata: {name: server, namespace: hello, labels: {app: server}}
spec:
  nodeName: %s
  containers:
    - name: server
      image: ` + lab.Busybox + `
      command:
        - busybox
        - sh
        - -c
        - echo serving; echo hello from the server >/index.html; exec busybox httpd -f -p 8080 -h /
---
apiVersion: v1
kind: Pod
metadata: {name: client, namespace: hello}
spec:
  nodeName: m0
  containers:
    - {name: client, image: "` + lab.Busybox + `", command: [busybox, sleep, infinity]}
---
apiVersion: v1
kind: Service
metadata: {name: server, namespace: hello}
spec: {selector: {app: server}, ipFamilyPolicy: PreferDualStack, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: hello}
`

// bulk is enough of an add-on to have the first control-plane node's config compressed.
var bulk = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: bulk, namespace: hello}, data: {a: " +
	strings.Repeat("a", 300<<10) + "}}\n"

// newCluster returns nil outside the sandbox, where the test has nothing more to do.
// The first worker is a named node; any others boot the pool's config.
func newCluster(t *testing.T, s shape) *cluster {
	s.release = cmp.Or(s.release, tools.Release134)
	if s.ubuntu {
		lab.CloudInitRoot(t)
	}
	l := lab.New(t, s.release, s.later...)
	if l == nil {
		return nil
	}
	c := &cluster{Lab: l, shape: s, t: t}
	node := func(name string, number int) string {
		if s.dualStack {
			return fmt.Sprintf("{name: %s, address: [%s, %q]}", name, lab.Address(number), lab.Address6(number))
		}
		return fmt.Sprintf("{name: %s, address: %s}", name, lab.Address(number))
	}
	config := fmt.Sprintf("apiVersion: renderer/v1\nkind: ClusterConfig\nname: lab\nkubernetes: %s\n"+
		"api: {endpoint: %s}\naddons: [hello.yaml]\n%s\ncontrolPlane:\n%s\n  nodes:\n",
		s.release.Kubernetes, lab.Endpoint, s.top, s.controlPlane)
	var numbers []int
	for i := range s.cpNodes {
		numbers = append(numbers, 10+i)
		config += "    - " + node(fmt.Sprint("m", i), 10+i) + "\n"
	}
	server := "m0"
	poolOS := "flatcar"
	poolConfig := "workers.ign"
	dir := "machines/"
	if s.ubuntu {
		poolOS = "ubuntu"
		poolConfig = "workers.yaml"
	}
	if s.pointers {
		dir = "pointers/"
	}
	if s.workers > 0 {
		server = fmt.Sprint("w", s.workers-1)
		config += fmt.Sprintf("pools: [{name: workers, os: %s, nodes: [{<<: %s, os: flatcar}]}]\n",
			poolOS, node("w0", 20))
	}
	network := ""
	if s.dualStack {
		network = "  podCIDR: [10.2.0.0/16, 'fd00:2::/56']\n" +
			"  serviceCIDR: [10.3.0.0/16, 'fd00:3::/112']\n  kubeProxy: nftables\n"
	}
	files := map[string]string{"cluster.yaml": config, "hello.yaml": fmt.Sprintf(workload, server)}
	if s.files != nil {
		maps.Copy(files, s.files())
	}
	l.Render(files, network)
	l.Balance(numbers...)

	for i, number := range numbers {
		name := fmt.Sprint("m", i)
		c.cpNodes = append(c.cpNodes, l.NewNode(name, number, "machines/"+name+".ign"))
		if !s.noRenderer {
			c.cpNodes[i].Preload(l.RendererImage)
		}
	}
	for i := range s.workers {
		file := poolConfig
		if i == 0 {
			file = "w0.ign"
		}
		c.workers = append(c.workers, l.NewNode(fmt.Sprint("w", i), 20+i, dir+file))
	}
	c.config = restConfig(t, l.Output.Path("auth/kubeconfig"))
	return c
}

// api returns a client that makes a new connection for each request, as kubectl does,
// and so is not left hanging on one to a machine that has lost its power.
func (c *cluster) api() *kubernetes.Clientset {
	config := rest.CopyConfig(c.config)
	config.Timeout = 5 * time.Second
	config.NextProtos = []string{"http/1.1"}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return closing{next} })
	return kubernetes.NewForConfigOrDie(config)
}

type closing struct{ next http.RoundTripper }

func (c closing) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Close = true
	return c.next.RoundTrip(request)
}

func (c *cluster) ctx() context.Context { return c.t.Context() }

func (c *cluster) nodes() []*lab.Node { return slices.Concat(c.cpNodes, c.workers) }

func (c *cluster) powerOn() {
	for _, n := range c.nodes() {
		n.PowerOn()
	}
}

func (c *cluster) kubectl(args ...string) (string, error) {
	flags := []string{
		"--kubeconfig", c.Output.Path("auth/kubeconfig"),
		"--cache-dir", c.Output.Source + "/cache",
		"--request-timeout", "20s",
	}
	command := exec.Command(c.release.Program(c.t, "kubectl"), append(flags, args...)...)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

func (c *cluster) mustKubectl(args ...string) string {
	c.t.Helper()
	output, err := c.kubectl(args...)
	tools.Check(c.t, err)
	return output
}

// patience is far beyond what anything takes, since five nodes share the machine's cores.
const patience = 3 * time.Minute

// awaitWorking waits until the bootstrap has finished, every node is Ready, and pods reach each other.
func (c *cluster) awaitWorking() {
	c.t.Helper()
	eventually(c.t, patience, "the bootstrap unit has finished", func() error {
		_, err := c.cpNodes[0].Run("test", "-e", "/var/lib/render/bootstrapped")
		return err
	})
	eventually(c.t, patience, "every node is Ready", c.nodesReady)
	eventually(c.t, patience, "the control plane runs by itself, with no bootstrap pod left", func() error {
		return c.planeUp(time.Time{})
	})
	c.awaitTraffic()
}

func (c *cluster) nodesReady() error {
	for _, n := range c.nodes() {
		node, err := c.api().CoreV1().Nodes().Get(c.ctx(), n.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		_, hasRole := node.Labels["node-role.kubernetes.io/control-plane"]
		ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == "Ready" && c.Status == "True"
		})
		if !ready || hasRole != slices.Contains(c.cpNodes, n) {
			return fmt.Errorf("%s: Ready is %t, and the role label %t", n.Name, ready, hasRole)
		}
	}
	return nil
}

// planeUp wants each control-plane node's own pods Ready, in containers that started after since.
func (c *cluster) planeUp(since time.Time) error {
	pods, err := c.api().CoreV1().Pods("kube-system").List(c.ctx(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	ready := 0
	for _, pod := range pods.Items {
		if strings.HasPrefix(pod.Name, "bootstrap-") {
			return errors.New(pod.Name + " is there")
		}
		if slices.Contains(plane, pod.Labels["component"]) && readySince(pod, since) {
			ready++
		}
	}
	if want := len(plane) * len(c.cpNodes); ready != want {
		return fmt.Errorf("%d of %d pods are Ready", ready, want)
	}
	for _, m := range c.cpNodes {
		files, err := m.Run("ls", "/etc/kubernetes/manifests")
		if err != nil || strings.Contains(files, "bootstrap-") {
			return fmt.Errorf("%s has %q (%w)", m.Name, files, err)
		}
	}
	return nil
}

// readySince reports whether a pod's one container is Ready, and started after a time.
func readySince(pod corev1.Pod, since time.Time) bool {
	statuses := pod.Status.ContainerStatuses
	if len(statuses) != 1 || pod.DeletionTimestamp != nil {
		return false
	}
	running := statuses[0].State.Running
	return statuses[0].Ready && running != nil && running.StartedAt.After(since)
}

// awaitTraffic also shows that exec and logs work, for which the API server verifies the kubelets.
func (c *cluster) awaitTraffic() {
	c.t.Helper()
	eventually(c.t, patience, "a pod reaches another through a Service by name", func() error {
		return c.fetch("server.hello.svc.cluster.local")
	})
	eventually(c.t, patience, "kubectl logs works", func() error {
		return c.expect("serving", "logs", "-n", "hello", "server")
	})
}

func (c *cluster) fetch(host string) error {
	return c.expect("hello from the server", "exec", "-n", "hello", "client", "--",
		"busybox", "timeout", "8", "busybox", "wget", "-qO-", "http://"+host)
}

func (c *cluster) expect(want string, args ...string) error {
	output, err := c.kubectl(args...)
	if err == nil && !strings.Contains(output, want) {
		err = fmt.Errorf("got %q, want %q", output, want)
	}
	return err
}

// awaitControllers waits until a new ReplicaSet has a scheduled pod, which takes both leaders.
func (c *cluster) awaitControllers() {
	c.t.Helper()
	name := fmt.Sprint("probe-", time.Now().UnixNano())
	labels := map[string]string{"probe": name}
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.ReplicaSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{
				{Name: "idle", Image: lab.Busybox, Command: []string{"busybox", "sleep", "infinity"}},
			},
			Tolerations: []corev1.Toleration{{Key: "node-role.kubernetes.io/control-plane", Operator: "Exists"}},
		}},
	}}
	eventually(c.t, patience, "the controller-manager and the scheduler are at work", func() error {
		_, err := c.api().AppsV1().ReplicaSets("default").Create(c.ctx(), set, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		scheduled := metav1.ListOptions{LabelSelector: "probe=" + name, FieldSelector: "spec.nodeName!="}
		pods, err := c.api().CoreV1().Pods("default").List(c.ctx(), scheduled)
		if err == nil && len(pods.Items) == 0 {
			err = errors.New("no scheduled pod")
		}
		return err
	})
}

// docsBlock returns the first shell block after a heading, so that the docs are what is tested.
func docsBlock(t *testing.T, page, heading string) string {
	text, err := os.ReadFile("../docs/" + page)
	tools.Check(t, err)
	_, section, _ := strings.Cut(string(text), heading)
	_, script, found := strings.Cut(section, "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	if !found {
		t.Fatalf("%s has no shell block under %q", page, heading)
	}
	return script
}

func bootstrapLog(n *lab.Node) string {
	return n.Must("journalctl", "--no-pager", "--output=cat", "--unit", "render-bootstrap")
}
