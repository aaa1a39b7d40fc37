package kube

import (
	"context"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The collections that the renderer reads.
const (
	Nodes            = "/api/v1/nodes"
	SystemConfigMaps = "/api/v1/namespaces/kube-system/configmaps"
	SystemSecrets    = "/api/v1/namespaces/kube-system/secrets"
	SystemLeases     = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
	SystemRevisions  = "/apis/apps/v1/namespaces/kube-system/controllerrevisions"
	SigningRequests  = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
)

// SystemPods returns the pods of kube-system on one node.
func (c *Client) SystemPods(ctx context.Context, node string) ([]corev1.Pod, error) {
	list, err := Get[corev1.PodList](ctx, c, "/api/v1/namespaces/kube-system/pods?fieldSelector="+url.QueryEscape("spec.nodeName="+node))
	return list.Items, err
}

// SetData sets keys of a ConfigMap in kube-system.
func (c *Client) SetData(ctx context.Context, configMap string, data map[string]string) error {
	return Merge(ctx, c, SystemConfigMaps+"/"+configMap, map[string]map[string]string{"data": data})
}

// PodOf returns the pod of a DaemonSet that is not on its way out, or nil.
func PodOf(pods []corev1.Pod, daemonSet string) *corev1.Pod {
	for i, pod := range pods {
		for _, owner := range pod.OwnerReferences {
			if owner.Kind == "DaemonSet" && owner.Name == daemonSet && pod.DeletionTimestamp == nil {
				return &pods[i]
			}
		}
	}
	return nil
}

// PodReady reports what the pod's status says, which after a power cut may be long out of date.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// NodeReady returns a node's Ready condition, which is empty if it has none.
func NodeReady(node corev1.Node) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c
		}
	}
	return corev1.NodeCondition{}
}
