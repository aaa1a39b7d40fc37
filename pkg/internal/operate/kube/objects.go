package kube

import (
	"context"
	"encoding/json"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// The collections that the renderer reads.
const (
	Nodes            = "/api/v1/nodes"
	Pods             = "/api/v1/pods"
	SystemConfigMaps = "/api/v1/namespaces/kube-system/configmaps"
	SystemSecrets    = "/api/v1/namespaces/kube-system/secrets"
	SystemLeases     = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
	SystemDaemonSets = "/apis/apps/v1/namespaces/kube-system/daemonsets"
	SystemRevisions  = "/apis/apps/v1/namespaces/kube-system/controllerrevisions"
	SigningRequests  = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
)

// RecordConfigMap has the cluster's record, and says how far the bootstrap and the last apply have come.
const RecordConfigMap = SystemConfigMaps + "/" + record.ConfigMapName

// VIPLease says which control-plane node holds the virtual IPs.
const VIPLease = SystemLeases + "/" + record.VIPLeaseName

// PodsIn returns the collection of a namespace's pods.
func PodsIn(namespace string) string { return "/api/v1/namespaces/" + namespace + "/pods" }

// Labelled returns the path that lists those objects of a collection which a label selector matches.
func Labelled(collection, selector string) string {
	return collection + "?" + url.Values{"labelSelector": {selector}}.Encode()
}

// WithField is Labelled for the objects in which a field has a value.
func WithField(collection, field, value string) string {
	return collection + "?" + url.Values{"fieldSelector": {field + "=" + value}}.Encode()
}

// RecordData returns the data of RecordConfigMap.
func (c *Client) RecordData(ctx context.Context) (map[string]string, error) {
	configMap, err := Get[corev1.ConfigMap](ctx, c, RecordConfigMap)
	return configMap.Data, err
}

// SystemPods returns the pods of kube-system on one node.
func (c *Client) SystemPods(ctx context.Context, node string) ([]corev1.Pod, error) {
	return List[corev1.Pod](ctx, c, WithField(PodsIn(metav1.NamespaceSystem), "spec.nodeName", node))
}

// SetData sets keys of a ConfigMap in kube-system.
func (c *Client) SetData(ctx context.Context, configMap string, data map[string]string) error {
	return Merge(ctx, c, SystemConfigMaps+"/"+configMap, map[string]map[string]string{"data": data})
}

// Store creates a Secret or, if it has a resourceVersion, replaces that version. It returns the new version.
func (c *Client) Store(ctx context.Context, collection string, secret *corev1.Secret) (string, error) {
	request := c.rest.Post().AbsPath(collection)
	if secret.ResourceVersion != "" {
		request = c.rest.Put().AbsPath(collection, secret.Name)
	}
	body, err := sendJSON(ctx, asJSON(request), secret)
	if err != nil {
		return "", err
	}
	var stored metav1.PartialObjectMetadata
	err = json.Unmarshal(body, &stored)
	return stored.ResourceVersion, err
}
