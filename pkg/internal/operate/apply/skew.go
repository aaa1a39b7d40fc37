package apply

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// maxKubeletLag is in minors, by Kubernetes' version skew policy.
const maxKubeletLag = 3

// runningVersion returns the version that the cluster is at. An upgrade applies the record first,
// so while one is unfinished, the record is ahead and the API server's version counts.
func runningVersion(recorded, server, wanted string) string {
	unfinished := record.Minor(server) < record.Minor(recorded)
	if unfinished && record.Minor(recorded) <= record.Minor(wanted) {
		return strings.TrimPrefix(server, "v")
	}
	return recorded
}

// skew says what has to be upgraded before the control plane is, or returns "".
func (r *run) skew(ctx context.Context, running, server string) (string, error) {
	want := r.Assets.Record
	wantMinor := record.Minor(want.Kubernetes)
	if wantMinor <= record.Minor(running) {
		return "", nil
	}
	etcdPods := kube.Labelled(kube.PodsIn(metav1.NamespaceSystem), "tier=control-plane,component=etcd")
	nodes, nodesErr := kube.List[corev1.Node](ctx, r.API, kube.Nodes)
	members, membersErr := kube.List[corev1.Pod](ctx, r.API, etcdPods)
	if err := errors.Join(nodesErr, membersErr); err != nil {
		return "", err
	}
	for _, node := range nodes {
		kubelet := node.Status.NodeInfo.KubeletVersion
		if kubelet != "" && wantMinor-record.Minor(kubelet) > maxKubeletLag {
			return fmt.Sprintf("the kubelet of %s is at %s, more than %d minors behind %s; upgrade it first",
				node.Name, kubelet, maxKubeletLag, want.Kubernetes), nil
		}
	}
	if r.Preflight {
		return "", nil
	}
	for _, pod := range members {
		if image := pod.Spec.Containers[0].Image; image != r.Assets.etcdImage() {
			return fmt.Sprintf("etcd goes first, and %s still has %s; run `render install --only etcd` on each member",
				pod.Spec.NodeName, image), nil
		}
	}
	if want.Hosting == record.Static && record.Minor(server) < wantMinor {
		return "the API server is still at " + server +
			"; run `render install --only control-plane` on each control-plane node first", nil
	}
	return "", nil
}

// etcdImage returns the image that the first member with a node config is to run, or "".
func (a *Assets) etcdImage() string {
	manifest := path.Join(paths.StaticPods, staticpod.FileName(staticpod.Etcd))
	for _, member := range a.Record.Etcd {
		config, err := machine.In(a.Files, member.Name)
		if err != nil {
			continue
		}
		var pod corev1.Pod
		if yaml.Unmarshal(config.File(manifest), &pod) == nil && len(pod.Spec.Containers) > 0 {
			return pod.Spec.Containers[0].Image
		}
	}
	return ""
}
