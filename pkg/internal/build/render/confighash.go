package render

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// readAtStart are the DaemonSets that read the ConfigMap of their own name only when they start.
var readAtStart = []string{"cloud-controller-manager", "flannel", "kube-proxy"}

// stampConfigHashes makes a change to such a ConfigMap roll its DaemonSet. It runs
// after overlays, so that their changes count too.
func stampConfigHashes(objects []object.Object, cfg *config.Config) ([]object.Object, error) {
	// The API server reads these from the host only when it starts. A hash could give a secret one away.
	var hostFiles []byte
	server := cfg.ControlPlane.APIServer
	texts := []*config.Text{server.Audit.Policy}
	if server.OIDC != nil {
		texts = append(texts, server.OIDC.CA)
	}
	for _, text := range texts {
		if !text.IsSecret() {
			hostFiles = append(hostFiles, text.Decoded()...)
		}
	}
	if len(hostFiles) > 0 {
		if err := stamp(&objects[indexOf(objects, daemonSet(staticpod.APIServer))], hostFiles); err != nil {
			return nil, err
		}
	}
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
		if err := stamp(&objects[workload], text); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func stamp(workload *object.Object, settings []byte) error {
	u, origin := workload.Unstructured(), workload.Origin
	err := unstructured.SetNestedField(u.Object, fmt.Sprintf("%.8x", sha256.Sum256(settings)), "spec", "template", "metadata", "annotations", "renderer/config-hash")
	if err != nil {
		return origin.Errorf("%s: %v", workload.ID(), err)
	}
	*workload, err = object.From(u)
	workload.Origin = origin
	return err
}

func indexOf(objects []object.Object, id object.ID) int {
	return slices.IndexFunc(objects, func(o object.Object) bool { return o.ID() == id })
}
