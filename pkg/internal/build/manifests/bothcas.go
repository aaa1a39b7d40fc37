package manifests

import (
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// WithBothCAs returns the Set for the time that the cluster's CA is rotated. The controller-manager then gives pods
// a file with both CAs, and not the one that it signs with. The templates cannot say so, since they see no secrets.
func (s Set) WithBothCAs() (*Set, error) {
	const program = staticpod.ControllerManager
	pod := s.Pods[program]
	pod = *pod.DeepCopy()
	publishChain(&pod.Spec)
	s.Pods = maps.Clone(s.Pods)
	s.Pods[program] = pod

	i := indexOf(s.Objects, daemonSet(program))
	if i < 0 { // it is a static pod
		return &s, nil
	}
	typed, template, err := decodePod(s.Objects[i])
	if err != nil {
		return nil, err
	}
	publishChain(&template.Spec)
	changed, err := object.From(typed)
	changed.Origin = s.Objects[i].Origin
	s.Objects = slices.Clone(s.Objects)
	s.Objects[i] = changed
	return &s, err
}

// publishChain leaves a file of the user's own choice alone.
func publishChain(pod *corev1.PodSpec) {
	flag := func(file string) string {
		return "--root-ca-file=" + path.Join(paths.Keys, staticpod.ControllerManager, file)
	}
	container := staticpod.Main(staticpod.ControllerManager, pod)
	for _, words := range [][]string{container.Command, container.Args} {
		if i := slices.Index(words, flag(pki.KubernetesCA.Cert())); i >= 0 {
			words[i] = flag(secrets.CAChain)
		}
	}
}
