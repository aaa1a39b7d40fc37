package object

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

var (
	workloads = []string{"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"}
	// dnsNamedKinds need a DNS name. Other kinds, such as roles, may have almost any name.
	dnsNamedKinds = append(
		[]string{"ConfigMap", "CronJob", "Job", "Namespace", "Pod", "Secret", "Service", "ServiceAccount"},
		workloads...)
	pullPolicies = []string{"", "Always", "IfNotPresent", "Never"}
)

// CheckValues finds common values that have the right type for a built-in kind, but that the API server refuses.
func (o Object) CheckValues() diag.Diagnostics {
	var diagnostics diag.Diagnostics
	errorf := func(format string, args ...any) { diagnostics = append(diagnostics, o.errorf(format, args...)...) }
	id := o.ID()
	if slices.Contains(dnsNamedKinds, id.Kind) && len(validation.IsDNS1123Subdomain(id.Name)) > 0 {
		errorf("a name holds only lower-case letters, digits, '-' and '.', with a letter or digit at each end")
	}
	if slices.Contains(workloads, id.Kind) {
		selector, _, _ := unstructured.NestedStringMap(o.content, "spec", "selector", "matchLabels")
		for _, key := range slices.Sorted(maps.Keys(selector)) {
			if TextAt(o.content, "spec", "template", "metadata", "labels", key) != selector[key] {
				errorf("its pods lack the label %s=%s, by which it selects them", key, selector[key])
			}
		}
	}
	o.eachImage(func(container map[string]any, key string) {
		name := TextAt(container, "name")
		// This is what a merge patch leaves when it misspells a container's name.
		missing := container[key] == nil || container[key] == ""
		if key == "image" && missing {
			errorf("container %q has no image", name)
		}
		if policy := TextAt(container, "imagePullPolicy"); !slices.Contains(pullPolicies, policy) {
			errorf("container %q has the imagePullPolicy %s, expected Always, IfNotPresent or Never", name, policy)
		}
	})
	return diagnostics
}
