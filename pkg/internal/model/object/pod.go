package object

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Kubernetes' validator of pods cannot be imported, so this file has only the commonest mistakes.

func (f *Findings) checkPod(at *field.Path, pod *corev1.PodSpec) {
	if len(pod.Containers) == 0 {
		f.Errorf(at.Child("containers"), "a pod needs at least one container")
	}
	f.checkLabels(at.Child("nodeSelector"), pod.NodeSelector)
	volumes := f.claimTemplateNames()
	for i, volume := range pod.Volumes {
		f.invalid(at.Child("volumes").Index(i).Child("name"), volume.Name, validation.IsDNS1123Label(volume.Name))
		volumes = append(volumes, volume.Name)
	}
	for i := range pod.Containers {
		f.checkContainer(at.Child("containers").Index(i), &pod.Containers[i], volumes)
	}
	for i, container := range pod.InitContainers {
		item := at.Child("initContainers").Index(i)
		f.checkContainer(item, &container, volumes)
		if slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == container.Name }) {
			f.Errorf(item.Child("name"), "one of the containers is named %q too; rename one", container.Name)
		}
	}
}

// claimTemplateNames returns the volumes that a StatefulSet adds to its pods.
func (o Object) claimTemplateNames() []string {
	var names []string
	for _, claim := range mappingsIn(o.Value("spec", "volumeClaimTemplates")) {
		names = append(names, TextAt(claim, "metadata", "name"))
	}
	return names
}

func (f *Findings) checkContainer(at *field.Path, c *corev1.Container, volumes []string) {
	f.invalid(at.Child("name"), c.Name, validation.IsDNS1123Label(c.Name))
	if c.Image == "" { // this is what a merge patch leaves when it misspells a container's name
		f.Errorf(at, "container %q has no image", c.Name)
	}
	oneOf(f, at.Child("imagePullPolicy"), c.ImagePullPolicy,
		corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	for i, variable := range c.Env {
		if variable.Value != "" && variable.ValueFrom != nil {
			f.Errorf(at.Child("env").Index(i), "%q has both a value and a valueFrom; keep one", variable.Name)
		}
	}
	for i, mount := range c.VolumeMounts {
		if !slices.Contains(volumes, mount.Name) {
			f.Errorf(at.Child("volumeMounts").Index(i).Child("name"),
				"the container %s mounts %s, but the pod has no such volume%s",
				c.Name, mount.Name, diag.Suggest(mount.Name, volumes))
		}
	}
	f.checkContainerPorts(at.Child("ports"), c.Ports)
	f.checkResources(at.Child("resources"), c.Resources)
	f.checkProbe(at.Child("livenessProbe"), c.LivenessProbe)
	f.checkProbe(at.Child("readinessProbe"), c.ReadinessProbe)
	f.checkProbe(at.Child("startupProbe"), c.StartupProbe)
}

func (f *Findings) checkContainerPorts(at *field.Path, ports []corev1.ContainerPort) {
	for i, port := range ports {
		item := at.Index(i)
		if port.Name != "" {
			f.invalid(item.Child("name"), port.Name, validation.IsValidPortName(port.Name))
			if slices.ContainsFunc(ports[:i], func(p corev1.ContainerPort) bool { return p.Name == port.Name }) {
				f.Errorf(item.Child("name"), "an earlier port is named %q too; rename one", port.Name)
			}
		}
		f.checkPortNumber(item.Child("containerPort"), port.ContainerPort)
		if port.HostPort != 0 {
			f.checkPortNumber(item.Child("hostPort"), port.HostPort)
		}
		f.checkProtocol(item.Child("protocol"), port.Protocol)
	}
}

func (f *Findings) checkPortNumber(at *field.Path, number int32) {
	f.invalid(at, number, validation.IsValidPortNum(int(number)))
}

func (f *Findings) checkPortReference(at *field.Path, port intstr.IntOrString) {
	switch {
	case port.Type == intstr.Int:
		f.checkPortNumber(at, port.IntVal)
	case port.IntValue() > 0:
		f.Errorf(at, "%q is taken for a port's name; write the number without quotes", port.StrVal)
	default:
		f.invalid(at, port.StrVal, validation.IsValidPortName(port.StrVal))
	}
}

func (f *Findings) checkProtocol(at *field.Path, protocol corev1.Protocol) {
	oneOf(f, at, protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
}

func (f *Findings) checkProbe(at *field.Path, probe *corev1.Probe) {
	if probe == nil {
		return
	}
	handlers := 0
	for _, isSet := range []bool{probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil} {
		if isSet {
			handlers++
		}
	}
	if handlers != 1 {
		f.Errorf(at, "expected one of exec, httpGet, tcpSocket and grpc, found %d; "+
			"a merge patch removes one by setting it to null", handlers)
	}
	if probe.HTTPGet != nil {
		f.checkPortReference(at.Child("httpGet", "port"), probe.HTTPGet.Port)
	}
	if probe.TCPSocket != nil {
		f.checkPortReference(at.Child("tcpSocket", "port"), probe.TCPSocket.Port)
	}
}

// sharedResources are those that a container may use more of than it requests.
var sharedResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func (f *Findings) checkResources(at *field.Path, resources corev1.ResourceRequirements) {
	f.checkAmounts(at.Child("limits"), resources.Limits)
	f.checkAmounts(at.Child("requests"), resources.Requests)
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[name]
		limit, isLimited := resources.Limits[name]
		request.RoundUp(resource.Milli) // as the API server does before it compares them
		limit.RoundUp(resource.Milli)
		item := at.Child("requests").Key(string(name))
		switch {
		case isExclusive(name) && (!isLimited || !request.Equal(limit)):
			f.Errorf(item, "a node does not overcommit %s, so it needs a limit of %s too", name, request.String())
		case isLimited && request.Cmp(limit) > 0:
			f.Errorf(item, "the request of %s is more than the limit of %s; lower it, or raise the limit",
				request.String(), limit.String())
		}
	}
}

// isExclusive is true of huge pages, and of a device such as example.com/gpu.
func isExclusive(name corev1.ResourceName) bool {
	isExtended := strings.Contains(string(name), "/") &&
		!strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
	return isExtended || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

func (f *Findings) checkAmounts(at *field.Path, amounts corev1.ResourceList) {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name]
		hasDomain := strings.Contains(string(name), "/")
		isKnown := hasDomain || isExclusive(name) || slices.Contains(sharedResources, name)
		switch {
		case !isKnown:
			f.Errorf(at.Key(string(name)), "expected cpu, memory, ephemeral-storage, hugepages-<size>, "+
				"or a name with a domain, such as example.com/gpu")
		case amount.Sign() < 0:
			f.Errorf(at.Key(string(name)), "expected 0 or more, found %s", amount.String())
		}
	}
}
