package object

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Kubernetes' validator of Services cannot be imported, so this file has only the commonest mistakes.

// KubernetesService is the Service that the API server makes for itself. A manifest can only add to it.
var KubernetesService = ID{Kind: "Service", Namespace: metav1.NamespaceDefault, Name: "kubernetes"}

// ServiceSpec returns the spec of a Service, and false for another kind or a value of a wrong type.
func (o Object) ServiceSpec() (corev1.ServiceSpec, bool) {
	if id := o.ID(); id.Group != "" || id.Kind != "Service" {
		return corev1.ServiceSpec{}, false
	}
	return Part[corev1.ServiceSpec](o, "spec")
}

func isHeadless(spec corev1.ServiceSpec) bool {
	return spec.ClusterIP == corev1.ClusterIPNone || slices.Contains(spec.ClusterIPs, corev1.ClusterIPNone)
}

func (f *Findings) checkService() {
	spec, isService := f.ServiceSpec()
	if !isService || f.ID() == KubernetesService {
		return
	}
	at := field.NewPath("spec")
	serviceType := cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)
	oneOf(f, at.Child("type"), serviceType, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort,
		corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeExternalName)
	switch {
	case serviceType == corev1.ServiceTypeExternalName:
		name := strings.TrimSuffix(spec.ExternalName, ".")
		f.invalid(at.Child("externalName"), spec.ExternalName, validation.IsDNS1123Subdomain(name))
	case isHeadless(spec) && serviceType != corev1.ServiceTypeClusterIP:
		f.Errorf(at.Child("clusterIP"), "a Service of the type %s needs an address; remove None", serviceType)
	case !isHeadless(spec) && len(spec.Ports) == 0:
		f.Errorf(at.Child("ports"), "a Service needs a port, unless it has `clusterIP: None`")
	}
	f.checkLabels(at.Child("selector"), spec.Selector)
	for i, port := range spec.Ports {
		item := at.Child("ports").Index(i)
		f.checkServicePortName(item.Child("name"), spec.Ports, i)
		f.checkPortNumber(item.Child("port"), port.Port)
		f.checkProtocol(item.Child("protocol"), port.Protocol)
		if port.TargetPort != intstr.FromInt32(0) && port.TargetPort != intstr.FromString("") {
			f.checkPortReference(item.Child("targetPort"), port.TargetPort)
		}
		if port.NodePort != 0 && serviceType == corev1.ServiceTypeClusterIP {
			f.Errorf(item.Child("nodePort"), "a Service of the type ClusterIP has no port on the nodes; "+
				"remove %d, or add `type: NodePort`", port.NodePort)
		}
	}
}

func (f *Findings) checkServicePortName(at *field.Path, ports []corev1.ServicePort, i int) {
	name := ports[i].Name
	switch {
	case name == "" && len(ports) > 1:
		f.Errorf(at, "the Service has several ports, so each needs a name")
	case name == "":
	case slices.ContainsFunc(ports[:i], func(p corev1.ServicePort) bool { return p.Name == name }):
		f.Errorf(at, "an earlier port is named %q too; rename one", name)
	default:
		f.invalid(at, name, validation.IsDNS1123Label(name))
	}
}
