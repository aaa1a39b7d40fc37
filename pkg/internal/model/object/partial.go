package object

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// IsPartial reports whether a workload, a Service or a CRD lacks all that would make it one. Server-side apply takes
// that as a change to an object which exists, such as a new label or number of replicas.
func (o Object) IsPartial() bool {
	if pod, at := o.PodSpec(); at != nil {
		if o.ID().Group != "apps" { // no other kind has a selector to tell by
			return len(pod.Containers) == 0 && o.ID().Kind != "Pod"
		}
		hasImage := func(c corev1.Container) bool { return c.Image != "" }
		return ValueAt(o.content, "spec", "selector") == nil && !slices.ContainsFunc(pod.Containers, hasImage)
	}
	if spec, isService := o.ServiceSpec(); isService {
		isWhole := len(spec.Ports) > 0 || spec.ClusterIP == corev1.ClusterIPNone || spec.ExternalName != ""
		return !isWhole && len(spec.Selector) == 0 && spec.Type != corev1.ServiceTypeExternalName
	}
	return o.isCRD() && ValueAt(o.content, "spec") == nil
}
