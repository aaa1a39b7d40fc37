package manifests

import (
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const configHashAnnotation = "renderer/config-hash"

// readAtStart are the DaemonSets that read the ConfigMap of their own name only when they start.
var readAtStart = []string{"cloud-controller-manager", "flannel", "kube-proxy"}

// addConfigHashes makes a DaemonSet roll when settings change that it reads only at its start. It changes the
// objects in place, and runs after the overlays so that their changes count too.
func addConfigHashes(objects []object.Object, cfg *config.Config) error {
	if hostFiles := apiServerHostFiles(cfg); len(hostFiles) > 0 {
		apiServer := indexOf(objects, daemonSet(staticpod.APIServer))
		if err := addConfigHash(&objects[apiServer], hostFiles); err != nil {
			return err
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
			return err
		}
		if err := addConfigHash(&objects[workload], text); err != nil {
			return err
		}
	}
	return nil
}

// apiServerHostFiles returns the contents of the user's files that the API server reads from the host. Secret ones
// are left out, since a hash could give them away.
func apiServerHostFiles(cfg *config.Config) []byte {
	server := cfg.ControlPlane.APIServer
	texts := []*config.Text{server.Audit.Policy}
	if server.OIDC != nil {
		texts = append(texts, server.OIDC.CA)
	}
	var contents []byte
	for _, text := range texts {
		if !text.IsSecret() {
			contents = append(contents, text.Decoded()...)
		}
	}
	return contents
}

func addConfigHash(workload *object.Object, contents []byte) error {
	hash := fmt.Sprintf("%.8x", sha256.Sum256(contents))
	u := workload.Unstructured()
	field := []string{"spec", "template", "metadata", "annotations", configHashAnnotation}
	if err := unstructured.SetNestedField(u.Object, hash, field...); err != nil {
		return workload.Origin.Errorf("%s: %v", workload.ID(), err)
	}
	annotated, err := object.From(u)
	if err != nil {
		return err
	}
	*workload = annotated.Replacing(*workload)
	return nil
}
