package preflight

import (
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/settings"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

const kubeProxyDir = "/etc/kube-proxy"

// kubeProxy returns the renderer's own, if the cluster has it. It is told to write its config out, which it does
// after validating that and before it touches the network.
func (p *Preflight) kubeProxy() ([]subject, error) {
	daemonSet, runs := p.kubeProxyObject("DaemonSet")
	configMap, hasConfig := p.kubeProxyObject("ConfigMap")
	if !runs || !hasConfig {
		return nil, nil
	}
	var workload appsv1.DaemonSet
	if err := daemonSet.Decode(&workload); err != nil {
		return nil, err
	}
	var files corev1.ConfigMap
	if err := configMap.Decode(&files); err != nil {
		return nil, err
	}
	pod := workload.Spec.Template.Spec
	main := staticpod.Main(trial.KubeProxy, &pod)
	if main == nil || len(main.Command) == 0 || path.Base(main.Command[0]) != trial.KubeProxy {
		p.unchecked("kube-proxy: its DaemonSet does not run it directly")
		return nil, nil
	}
	cfg := p.Cluster.Config
	s := subject{source: cfg.Source.At("network")}
	s.Program = programOf(trial.KubeProxy, pod, p.Cluster.Machines[0].Node, &machine.Machine{})
	for name, text := range files.Data {
		s.Files[path.Join(kubeProxyDir, name)] = []byte(text)
	}
	users := settings.Values(cfg.Network.KubeProxySettings)
	for _, suspect := range suspectsIn(path.Join(kubeProxyDir, "config.yaml"), nil, users) {
		s.suspect(suspect, s.source.At("kubeProxySettings").At(suspect.Keys...))
	}
	for _, arg := range s.Args {
		p.suspectOverlay(&s, cmdline.Flag(arg))
	}
	s.Args = append(s.Args, "--write-config-to=/dev/null")
	return []subject{s}, nil
}

func (p *Preflight) kubeProxyObject(kind string) (object.Object, bool) {
	i := slices.IndexFunc(p.set.Objects, func(o object.Object) bool {
		id := o.ID()
		return id.Kind == kind && id.Namespace == metav1.NamespaceSystem && id.Name == trial.KubeProxy
	})
	if i < 0 {
		return object.Object{}, false
	}
	return p.set.Objects[i], true
}
