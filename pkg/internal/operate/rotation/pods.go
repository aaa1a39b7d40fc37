package rotation

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// The kubelet keeps a pod's CA and token fresh on its disk, but nothing shows whether a program reads them again.
// So a pod counts as having the ones that it was created with.

// rootCAConfigMap is in each namespace, and gives pods the CAs to trust.
const rootCAConfigMap = "kube-root-ca.crt"

// OldPods returns the pods that have to end before a root goes on. It returns none before Follow has run.
func (v View) OldPods(ctx context.Context, roots ...record.Root) ([]corev1.Pod, error) {
	newest := map[record.Root]time.Time{}
	for _, root := range roots {
		if progress := v.Progress[root]; progress.OldPods != nil && progress.EvictsPods(root) {
			newest[root] = *progress.OldPods
		}
	}
	return v.PodsUpTo(ctx, newest)
}

// PodsUpTo returns the pods that have something of a root, and were created no later than its time.
func (v View) PodsUpTo(ctx context.Context, newest map[record.Root]time.Time) ([]corev1.Pod, error) {
	if len(newest) == 0 {
		return nil, nil
	}
	pods, err := kube.List[corev1.Pod](ctx, v.Cluster.API, kube.Pods)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		for root, created := range newest {
			if isAtWork(pod) && mounts(pod, root) && !pod.CreationTimestamp.After(created) {
				return false
			}
		}
		return true
	}), err
}

// isAtWork is false of a pod that has ended, and of one that no kubelet has given anything yet.
func isAtWork(pod corev1.Pod) bool {
	return !kube.PodEnded(&pod) && pod.Spec.NodeName != ""
}

// mounts reports whether a pod gets a root's certificate or token from the kubelet.
func mounts(pod corev1.Pod, root record.Root) bool {
	isSource := func(configMap string) bool {
		hasKubeletCA := configMap == record.ConfigMapName && pod.Namespace == metav1.NamespaceSystem
		return root == record.CARoot && configMap == rootCAConfigMap || root == record.KubeletCARoot && hasKubeletCA
	}
	projects := func(source corev1.VolumeProjection) bool {
		isToken := source.ServiceAccountToken != nil && root == record.ServiceAccountRoot
		return isToken || source.ConfigMap != nil && isSource(source.ConfigMap.Name)
	}
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		if volume.Projected != nil {
			return slices.ContainsFunc(volume.Projected.Sources, projects)
		}
		return volume.ConfigMap != nil && isSource(volume.ConfigMap.Name)
	})
}

func (v View) podDependents(ctx context.Context, root record.Root) ([]Dependent, error) {
	pods, err := v.OldPods(ctx, root)
	var managed, bare []string
	for _, pod := range pods {
		if metav1.GetControllerOf(&pod) == nil {
			bare = append(bare, pod.Namespace+"/"+pod.Name)
		} else {
			managed = append(managed, pod.Namespace+"/"+pod.Name)
		}
	}
	var dependents []Dependent
	if len(managed) > 0 {
		dependents = append(dependents, Dependent{"a deploy has yet to evict " + someOf("pod", managed), true})
	}
	if len(bare) > 0 {
		message := "nothing would bring back " + someOf("pod", bare) + ", so it is for you to create each anew"
		dependents = append(dependents, Dependent{message, true})
	}
	return dependents, err
}

// newestPod returns when the last pod was created. That is by the API's clock, which this machine's need not match.
func (v View) newestPod(ctx context.Context) (time.Time, error) {
	pods, err := kube.List[metav1.PartialObjectMetadata](ctx, v.Cluster.API, kube.Pods)
	var newest time.Time
	for _, pod := range pods {
		if pod.CreationTimestamp.After(newest) {
			newest = pod.CreationTimestamp.Time
		}
	}
	return newest.UTC(), err
}
