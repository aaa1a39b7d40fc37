package object

import corev1 "k8s.io/api/core/v1"

// IsPartial reports whether a workload, a Service or a CRD lacks its selector, its ports or its spec. Server-side
// apply takes that as a change to an object which exists, such as a new label or image.
func (o Object) IsPartial() bool {
	if pod, at := o.PodSpec(); at != nil {
		if o.ID().Group != "apps" { // no other kind has a selector to tell by
			return len(pod.Containers) == 0 && o.ID().Kind != "Pod"
		}
		return ValueAt(o.content, "spec", "selector") == nil
	}
	if spec, isService := o.ServiceSpec(); isService {
		return spec.Ports == nil && !isHeadless(spec) && spec.Type != corev1.ServiceTypeExternalName
	}
	return o.isCRD() && ValueAt(o.content, "spec") == nil
}
