package convergence

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// process is a pod's container. Like the real programs, it reads its files once, at its start.
type process struct {
	pod  *corev1.Pod
	spec *corev1.PodSpec
	pid  int
	read map[string]string
	// backAt is zero unless it has been told to end.
	backAt time.Time
}

// restartTakes is long enough for the guard to start a bootstrap pod.
const restartTakes = 3 * tick

// runKubelets is one pass of each node's kubelet, and of the leaders that renew their leases.
func (w *world) runKubelets() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	selfHosted := kubetest.Read[corev1.PodList](w.cluster,
		kube.Labelled(kube.PodsIn(metav1.NamespaceSystem), "tier=control-plane")).Items
	leaders := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(w.nodes)) {
		n := w.nodes[name]
		n.runKubelet(selfHosted)
		for _, program := range []string{staticpod.ControllerManager, staticpod.Scheduler} {
			if n.runs(program) || n.runs(staticpod.BootstrapName(program)) {
				leaders[program] = name
			}
		}
	}
	for program, leader := range leaders {
		w.cluster.Set(&coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: program, Namespace: metav1.NamespaceSystem},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(leader + "_1"), RenewTime: new(metav1.NowMicro())},
		})
	}
}

func (n *node) runKubelet(selfHosted []corev1.Pod) {
	wanted := n.podsIn(paths.StaticPods)
	for name, p := range n.processes { // with no API, it goes on with the pods that it has
		if p.pod.UID != "" && !n.serves() {
			wanted[name] = p.pod
		}
	}
	for _, pod := range selfHosted {
		if pod.Spec.NodeName == n.name && n.serves() {
			wanted[pod.OwnerReferences[0].Name] = &pod
		}
	}
	for name, p := range n.processes {
		pod := wanted[name]
		same := pod == p.pod || pod != nil && pod.UID != "" && pod.UID == p.pod.UID
		if isBack := !p.backAt.IsZero() && time.Now().After(p.backAt); isBack || !same {
			n.endProcess(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if n.processes[name] == nil {
			n.startProcess(name, wanted[name])
		}
	}
	n.checkFiles()
}

func (n *node) startProcess(name string, pod *corev1.Pod) {
	n.lastPID++
	p := &process{pod: pod, spec: &pod.Spec, pid: n.lastPID, read: map[string]string{}}
	for _, file := range n.namedBy(p.spec) {
		text, _ := os.ReadFile(n.file(file)) // checkFiles reports one that is missing
		p.read[file] = string(text)
	}
	n.processes[name] = p
	n.PutProcess(p.pid, staticpod.CommandLine(&pod.Spec.Containers[0])...)
	n.w.noteChange()
	if name == staticpod.APIServer {
		_, tag, _ := strings.Cut(pod.Spec.Containers[0].Image, ":")
		n.w.cluster.SetVersion(tag)
	}
	if pod.UID == "" {
		return
	}
	target := kube.PodsIn(pod.Namespace) + "/" + pod.Name
	if n.w.cluster.Has(target) {
		live := kubetest.Read[corev1.Pod](n.w.cluster, target)
		live.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: name, ContainerID: fmt.Sprint(p.pid)}}
		n.w.cluster.Set(&live)
	}
}

func (n *node) endProcess(name string) {
	if err := os.RemoveAll(n.file(fmt.Sprint("/proc/", n.processes[name].pid))); err != nil {
		n.w.t.Error(err)
	}
	delete(n.processes, name)
}

func (n *node) runs(name string) bool {
	return n.processes[name] != nil && n.processes[name].backAt.IsZero()
}

func (n *node) terminate(pid int) {
	for name, p := range n.processes {
		if p.pid != pid {
			continue
		}
		for _, other := range n.w.nodes {
			if other != n && other.processes[name] != nil && !other.runs(name) {
				n.w.t.Errorf("%s restarts on %s while it is down on %s", name, n.name, other.name)
			}
		}
		p.backAt = time.Now().Add(restartTakes)
		n.w.noteChange()
	}
}

// parsedPods has the same *corev1.Pod for the same text, which spares parsing it at each pass.
var parsedPods sync.Map

// podsIn returns the pods in one of the node's directories, by name.
func (n *node) podsIn(dir string) map[string]*corev1.Pod {
	pods := map[string]*corev1.Pod{}
	files, _ := filepath.Glob(n.file(dir + "/[^.]*.yaml")) // fails only on a malformed pattern
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil { // it has just been removed
			continue
		}
		parsed, known := parsedPods.Load(string(text))
		if !known {
			var pod corev1.Pod
			if err := yaml.Unmarshal(text, &pod); err != nil {
				n.w.t.Errorf("%s: %v", file, err)
			}
			parsed, _ = parsedPods.LoadOrStore(string(text), &pod)
		}
		pod := parsed.(*corev1.Pod)
		pods[pod.Name] = pod
	}
	return pods
}

var pathInSettings = regexp.MustCompile(paths.Keys + `/[\w./-]+`)

// namedBy returns the host's files that a pod reads. It is written apart from change.NamedFiles, to check that too.
func (n *node) namedBy(spec *corev1.PodSpec) []string {
	container := &spec.Containers[0]
	onHost := func(name string) string {
		for _, mount := range container.VolumeMounts {
			if mount.MountPath == name {
				i := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
				return spec.Volumes[i].HostPath.Path
			}
		}
		return name
	}
	var named []string
	for _, arg := range staticpod.CommandLine(container) {
		_, name, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(name, paths.Keys+"/") {
			continue
		}
		named = append(named, onHost(name))
		if path.Ext(name) != ".yaml" {
			continue
		}
		text, _ := os.ReadFile(n.file(onHost(name))) // one that is missing names nothing
		for _, inner := range pathInSettings.FindAllString(string(text), -1) {
			named = append(named, onHost(inner))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(named)))
}
