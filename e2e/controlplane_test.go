package e2e

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

func TestCoreControlPlane(t *testing.T) {
	testControlPlane(t, tools.Release134, "192.0.2.10", "")
}

func TestControlPlane(t *testing.T) {
	t.Run("IPv6", func(t *testing.T) {
		testControlPlane(t, tools.Release134, "2001:db8::10",
			`network: {podCIDR: "fd00:2::/56", serviceCIDR: "fd00:3::/112"}`)
	})
	t.Run("1.33-RSA", func(t *testing.T) {
		testControlPlane(t, tools.Release133, "192.0.2.10", "pki: {keyAlgorithm: rsa-2048}")
	})
	t.Run("1.35", func(t *testing.T) { testControlPlane(t, tools.Release135, "192.0.2.10", "") })
	t.Run("1.36", func(t *testing.T) { testControlPlane(t, tools.Release136, "192.0.2.10", "") })
	t.Run("1.37-dual-stack", func(t *testing.T) {
		testControlPlane(t, tools.Release137, "2001:db8::10",
			`network: {podCIDR: ["fd00:2::/56", 10.2.0.0/16], serviceCIDR: ["fd00:3::/112", 10.3.0.0/16]}`)
	})
}

// testControlPlane runs etcd and the bootstrap control plane as plain processes, from the output alone.
func testControlPlane(t *testing.T, release tools.Release, address, more string) {
	tools.Debian(t, "iproute2")
	release.Program(t, "etcd")
	release.Program(t, "kube-apiserver")
	tools.Renderer(t)
	if !sandbox.Enter(t) {
		return
	}
	ip := netip.MustParseAddr(address)
	sandbox.Run(t, "ip", "address", "add", netip.PrefixFrom(ip, ip.BitLen()).String(), "dev", "lo")
	assets := rendered.Render(t, map[string]string{"cluster.yaml": fmt.Sprintf(`
apiVersion: renderer/v1
kind: ClusterConfig
name: lab
kubernetes: %s
controlPlane: {nodes: [{name: m0, address: %q}]}
pools: [{name: workers}]
%s
`, release.Kubernetes, address, more)})

	nodeRoot, processes := startPlane(t, release, assets, "m0")
	adminConfig := restConfig(t, assets.Path("auth/kubeconfig"))
	admin := kubernetes.NewForConfigOrDie(adminConfig)
	createAll(t, adminConfig, rendered.Files(t, assets.Path("manifests")))

	// The guard approves certificates. No kubelet runs the bootstrap pods that it starts in this root.
	tools.Copy(t, tools.Renderer(t), filepath.Join(nodeRoot, "render"))
	guard := &exec.Cmd{
		Path:        "/render",
		Args:        []string{"render", "guard"},
		Dir:         "/",
		SysProcAttr: &syscall.SysProcAttr{Chroot: nodeRoot},
	}
	processes = append(processes, startProcess(t, "guard", guard))

	pool := assets.Unpack(t, "workers")
	joinConfig := restConfig(t, filepath.Join(pool, "etc/kubernetes/pki/kubelet/join-kubeconfig"))
	worker := kubernetes.NewForConfigOrDie(join(t, joinConfig, "w0"))
	register(t, worker, "w0", pool)
	register(t, client(t, assets.Path("auth/kubeconfig-kubelet")), "m0", nodeRoot)
	other := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w1"}}
	_, err := worker.CoreV1().Nodes().Create(t.Context(), other, metav1.CreateOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("a node registered another node: got %v, want a refusal by NodeRestriction", err)
	}
	eventually(t, time.Minute, "the controllers have made and scheduled the pods", func() error {
		return podsPlaced(t.Context(), admin, map[string]int{
			"kube-apiserver": 1, "kube-controller-manager": 1, "kube-scheduler": 1,
			"kube-proxy": 2, "flannel": 2, "coredns": 2,
		})
	})
	checkEncryptedAtRest(t, assets, nodeRoot)
	checkNoLastingDenial(t, processes)
}

func restConfig(t *testing.T, kubeconfig string) *rest.Config {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	tools.Check(t, err)
	config.QPS = -1
	config.Timeout = 20 * time.Second
	return config
}

func client(t *testing.T, kubeconfig string) *kubernetes.Clientset {
	t.Helper()
	return kubernetes.NewForConfigOrDie(restConfig(t, kubeconfig))
}

type failOnWarning struct{ t *testing.T }

func (f failOnWarning) HandleWarningHeader(_ int, _, text string) {
	f.t.Errorf("the API server warns: %s", text)
}

// createAll posts each file once, in path order, as bootkube does.
func createAll(t *testing.T, config *rest.Config, files map[string]string) {
	config = rest.CopyConfig(config)
	config.WarningHandler = failOnWarning{t}
	groups, err := restmapper.GetAPIGroupResources(kubernetes.NewForConfigOrDie(config).Discovery())
	tools.Check(t, err)
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	api := dynamic.NewForConfigOrDie(config)
	strict := metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		var object unstructured.Unstructured
		tools.Check(t, yaml.UnmarshalStrict([]byte(files[name]), &object))
		mapping, err := mapper.RESTMapping(object.GroupVersionKind().GroupKind(), object.GroupVersionKind().Version)
		tools.Check(t, err)
		namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace
		if namespaced != (object.GetNamespace() != "") {
			t.Errorf("%s: the namespace %q does not fit the kind's scope", name, object.GetNamespace())
		}
		_, err = api.Resource(mapping.Resource).Namespace(object.GetNamespace()).Create(t.Context(), &object, strict)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	t.Logf("created %d objects", len(files))
}

// register creates a Ready node as its kubelet would, with the labels and taints that the files in root give it.
func register(t *testing.T, kubelet *kubernetes.Clientset, name, root string) {
	files := rendered.Files(t, filepath.Join(root, "etc"))
	labelFlag := regexp.MustCompile(`--node-labels=([^=]+)=(\S*)`)
	labels := map[string]string{}
	for _, match := range labelFlag.FindAllStringSubmatch(files["systemd/system/kubelet.service"], -1) {
		labels[match[1]] = match[2]
	}
	var settings struct{ RegisterWithTaints []corev1.Taint }
	tools.Check(t, yaml.Unmarshal([]byte(files["kubernetes/kubelet.yaml"]), &settings))
	capacity := corev1.ResourceList{
		"cpu":    resource.MustParse("4"),
		"memory": resource.MustParse("8Gi"),
		"pods":   resource.MustParse("110"),
	}
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}
	_, err := kubelet.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: settings.RegisterWithTaints},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions:  []corev1.NodeCondition{ready},
		},
	}, metav1.CreateOptions{})
	tools.Check(t, err)
}

func podsPlaced(ctx context.Context, api *kubernetes.Clientset, want map[string]int) error {
	pods, err := api.CoreV1().Pods("kube-system").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	got := map[string]int{}
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" {
			got[pod.Spec.Containers[0].Name]++
		}
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("scheduled pods: got %v, want %v", got, want)
	}
	return nil
}

func checkEncryptedAtRest(t *testing.T, assets rendered.Output, nodeRoot string) {
	var token corev1.Secret
	for name, text := range rendered.Files(t, assets.Path("manifests")) {
		if strings.Contains(name, "bootstrap-token") {
			tools.Check(t, yaml.Unmarshal([]byte(text), &token))
		}
	}
	logs, err := filepath.Glob(filepath.Join(nodeRoot, "var/lib/etcd/member/wal/*.wal"))
	tools.Check(t, err)
	stored, err := os.ReadFile(logs[0])
	tools.Check(t, err)
	hasSecret := bytes.Contains(stored, []byte("/registry/secrets/kube-system/"+token.Name))
	hasPlainText := bytes.Contains(stored, []byte(token.StringData["token-secret"]))
	if !hasSecret || hasPlainText {
		t.Error("etcd's log should hold the join token's Secret, and only encrypted")
	}
}

// checkNoLastingDenial passes over the first moments, before the API server has made
// its built-in roles. A client that is still refused tries again within 30 s.
func checkNoLastingDenial(t *testing.T, processes []process) {
	var early []int
	for _, p := range processes {
		early = append(early, len(p.denials(t)))
	}
	time.Sleep(35 * time.Second)
	for i, p := range processes {
		for _, line := range p.denials(t)[early[i]:] {
			t.Errorf("%s: %s", p.name, line)
		}
	}
}
