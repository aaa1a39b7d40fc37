package render

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/object"
)

// readAtStart are the DaemonSets that read the ConfigMap of their own name only when they start.
var readAtStart = []string{"cloud-controller-manager", "flannel", "kube-proxy"}

// stampConfigHashes makes a change to such a ConfigMap roll its DaemonSet. It runs
// after overlays, so that their changes count too.
func stampConfigHashes(objects []object.Object) ([]object.Object, error) {
	for _, name := range readAtStart {
		workload := indexOf(objects, daemonSet(name))
		configMap := indexOf(objects, object.ID{Kind: "ConfigMap", Namespace: systemNamespace, Name: name})
		if workload < 0 || configMap < 0 {
			continue
		}
		text, err := objects[configMap].YAML()
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(text)
		u, origin := objects[workload].Unstructured(), objects[workload].Origin
		if err := unstructured.SetNestedField(u.Object, fmt.Sprintf("%x", sum[:8]), "spec", "template", "metadata", "annotations", "renderer/config-hash"); err != nil {
			return nil, origin.Errorf("%s: %v", daemonSet(name), err)
		}
		if objects[workload], err = object.From(u); err != nil {
			return nil, err
		}
		objects[workload].Origin = origin
	}
	return objects, nil
}

func indexOf(objects []object.Object, id object.ID) int {
	return slices.IndexFunc(objects, func(o object.Object) bool { return o.ID() == id })
}
