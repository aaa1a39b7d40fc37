package staticpod

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// FileName returns the name of a pod's file in the kubelet's directory.
func FileName(pod string) string { return pod + ".yaml" }

// Files returns the pods as the kubelet reads them.
func Files(pods ...*corev1.Pod) (asset.Set, error) {
	files := asset.Set{}
	for _, pod := range pods {
		o, err := object.From(pod)
		if err != nil {
			return nil, err
		}
		text, err := o.YAML()
		if err != nil {
			return nil, err
		}
		files[FileName(pod.Name)] = asset.File{Data: text}
	}
	return files, nil
}
