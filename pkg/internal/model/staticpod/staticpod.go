// Package staticpod derives the pods that a kubelet runs from files. Each is
// written once, as a workload; its static and bootstrap forms are made here, after
// overlays, so that one patch reaches all of them.
package staticpod

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// The pods of the control plane. Each name is also that of its main container.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Etcd              = "etcd"
)

// Plane lists the pods that can be self-hosted.
var Plane = []string{APIServer, ControllerManager, Scheduler}

// BootstrapPrefix keeps bootkube, which waits for pods by the start of their
// names, from taking a bootstrap pod for a self-hosted one.
const BootstrapPrefix = "bootstrap-"

// BootstrapName returns the name of a program's bootstrap pod.
func BootstrapName(program string) string { return BootstrapPrefix + program }

// BootstrapTier is the value of the label tier on bootstrap pods.
const BootstrapTier = "bootstrap-control-plane"

// nodeCritical is the value of system-node-critical. No API server is there to look it up.
const nodeCritical = 2000001000

// Static returns the pod as one node runs it from a file.
func Static(name string, source corev1.PodTemplateSpec, node record.Node) *corev1.Pod {
	source = *source.DeepCopy()
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Namespace:   metav1.NamespaceSystem,
			Labels:      source.Labels,
			Annotations: source.Annotations,
		},
		Spec: source.Spec,
	}
	spec := &pod.Spec
	// It is not scheduled, and a selector would only let the kubelet refuse it.
	spec.NodeSelector = nil
	spec.Affinity = nil
	spec.Tolerations = nil
	spec.TopologySpreadConstraints = nil
	spec.AutomountServiceAccountToken = nil
	if spec.PriorityClassName == "system-node-critical" {
		spec.Priority = new(int32(nodeCritical))
	}
	for _, c := range Containers(spec) {
		bind(c, node)
	}
	joinsEtcd := name == Etcd && node.Join
	if main := Main(Etcd, spec); joinsEtcd && main != nil {
		main.Command = cmdline.Override(main.Command, []cmdline.Flag{"--initial-cluster-state=existing"})
	}
	return pod
}

// Bootstrap returns the pod that does a workload's job while the control plane
// cannot run it. keys is the host directory that takes the place of paths.Keys.
//
// It has to start beside the workload's own pod, so it claims no port, and no resources
// but BootstrapRequests. It has no probe, which the other pod might answer.
func Bootstrap(name string, source corev1.PodTemplateSpec, node record.Node, keys string) *corev1.Pod {
	pod := Static(BootstrapName(name), source, node)
	pod.Labels = map[string]string{"tier": BootstrapTier, "component": pod.Name}
	for _, c := range Containers(&pod.Spec) {
		c.Ports = nil
		c.Resources = corev1.ResourceRequirements{}
		c.StartupProbe = nil
		c.LivenessProbe = nil
		c.ReadinessProbe = nil
	}
	pod.Spec.Resources = nil
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil && strings.HasPrefix(volume.HostPath.Path, paths.Keys+"/") {
			volume.HostPath.Path = path.Join(keys, strings.TrimPrefix(volume.HostPath.Path, paths.Keys))
		}
	}
	// Its first try for the lease comes before the API is there, and the usual pause is up to 4 s.
	flags := []cmdline.Flag{BootstrapFlag(name, node), "--leader-elect-retry-period=500ms"}
	var lifecycle *corev1.Lifecycle
	if name == APIServer {
		// Time to finish the connections that it accepted before new ones were diverted.
		lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 2}}}
		// A delay at shutdown would only have load balancers take a healthy node for a sick one.
		flags = []cmdline.Flag{BootstrapFlag(name, node), "--shutdown-delay-duration=0s"}
	}
	if main := Main(name, &pod.Spec); main != nil {
		for _, arg := range CommandLine(main) { // two servers must not rotate one file
			if flag := cmdline.Flag(arg); flag.Name() == "audit-log-path" && path.IsAbs(flag.Value()) {
				ownLog := path.Join(path.Dir(flag.Value()), BootstrapPrefix+path.Base(flag.Value()))
				flags = append(flags, cmdline.Flag("--audit-log-path="+ownLog))
			}
		}
		main.Command = cmdline.Override(CommandLine(main), flags)
		main.Args = nil
		main.Lifecycle = lifecycle
		main.Resources.Requests, _ = BootstrapRequests(source) // a render refuses a bad amount, and a guard goes without
	}
	return pod
}

// BootstrapFlag returns the flag by which a program's bootstrap pod keeps off the socket of the workload's own pod.
// So it also tells their processes apart.
func BootstrapFlag(program string, node record.Node) cmdline.Flag {
	if program != APIServer {
		return "--secure-port=0"
	}
	// The kernel prefers a socket on the node's address to one on the wildcard, until the moment it closes.
	return cmdline.Flag("--bind-address=" + node.Addresses[0].String())
}

// Main returns the container that bears the pod's name, or nil.
func Main(name string, spec *corev1.PodSpec) *corev1.Container {
	if i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &spec.Containers[i]
	}
	return nil
}

// CommandLine returns a container's command followed by its arguments.
func CommandLine(c *corev1.Container) []string { return slices.Concat(c.Command, c.Args) }

// Containers returns the init containers and the containers of a pod.
func Containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// APIReferences lists what a pod refers to that only an API server could supply.
// From 1.34 a kubelet refuses such a static pod; before, it waits for ever.
func APIReferences(spec *corev1.PodSpec) []string {
	var found []string
	note := func(refers bool, format string, args ...any) {
		if refers {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	note(spec.ServiceAccountName != "" || spec.DeprecatedServiceAccount != "", "a service account")
	note(len(spec.ImagePullSecrets) > 0, "imagePullSecrets")
	note(len(spec.ResourceClaims) > 0, "resourceClaims")
	note(spec.RuntimeClassName != nil, "a RuntimeClass")
	for _, v := range spec.Volumes {
		note(!isLocal(v.VolumeSource), "the volume %s", v.Name)
	}
	for _, c := range Containers(spec) {
		note(len(c.EnvFrom) > 0, "envFrom in the container %s", c.Name)
		for _, env := range c.Env {
			if from := env.ValueFrom; from != nil {
				note(from.SecretKeyRef != nil || from.ConfigMapKeyRef != nil, "the variable %s", env.Name)
			}
		}
	}
	return found
}

// isLocal reports whether a kubelet can provide a volume by itself. One with no source is an emptyDir.
func isLocal(v corev1.VolumeSource) bool {
	isEmptyDir := v.EmptyDir != nil || v == corev1.VolumeSource{}
	return isEmptyDir || v.HostPath != nil || v.DownwardAPI != nil || v.Image != nil
}
