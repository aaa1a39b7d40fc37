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
	// Other kinds, such as roles, may have almost any name.
	namedLikeHosts = append([]string{"ConfigMap", "CronJob", "Job", "Namespace", "Pod", "Secret", "Service", "ServiceAccount"}, workloads...)
)

// CheckValues finds the commonest values that are of the right type in a built-in kind, and are still refused.
func (o Object) CheckValues() diag.Diagnostics {
	var diagnostics diag.Diagnostics
	id := o.ID()
	if slices.Contains(namedLikeHosts, id.Kind) && len(validation.IsDNS1123Subdomain(id.Name)) > 0 {
		diagnostics = append(diagnostics, o.errorf("a name holds only lower-case letters, digits, '-' and '.', with a letter or digit at each end")...)
	}
	if slices.Contains(workloads, id.Kind) {
		selector, _, _ := unstructured.NestedStringMap(o.content, "spec", "selector", "matchLabels")
		for _, key := range slices.Sorted(maps.Keys(selector)) {
			if TextAt(o.content, "spec", "template", "metadata", "labels", key) != selector[key] {
				diagnostics = append(diagnostics, o.errorf("its pods lack the label %s=%s, by which it selects them", key, selector[key])...)
			}
		}
	}
	o.eachImage(func(container map[string]any, key string) {
		// This is what a merge patch leaves when it misspells a container's name.
		if image := container[key]; key == "image" && (image == nil || image == "") {
			diagnostics = append(diagnostics, o.errorf("container %q has no image", TextAt(container, "name"))...)
		}
		if policy := TextAt(container, "imagePullPolicy"); !slices.Contains([]string{"", "Always", "IfNotPresent", "Never"}, policy) {
			diagnostics = append(diagnostics, o.errorf("container %q has the imagePullPolicy %s, expected Always, IfNotPresent or Never", TextAt(container, "name"), policy)...)
		}
	})
	return diagnostics
}
