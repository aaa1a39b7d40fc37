package pools

import (
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/platform"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// clusterValues is what the templates of the shared objects see.
type clusterValues struct {
	platform.Site
	Name     string // the cluster's
	Endpoint record.Endpoint
	// Kind starts the provider's kinds, as AWS does AWSCluster.
	Kind               string
	Namespace, Account string
}

// poolValues is what the templates of a pool's objects see.
type poolValues struct {
	clusterValues
	Pool       string
	SecretName string // of the user data
	CloudInit  bool
}

type userDataValues struct {
	poolValues
	UserData string
}

// deploymentValues is what the templates of a MachineDeployment and of its machine template see.
type deploymentValues struct {
	poolValues
	Deployment cluster.Deployment
	Machine    platform.Machine
	Kubernetes string
	SSHKeys    []string
	// These tell the autoscaler what a node will be like, when the deployment has none to look at.
	NodeLabels, NodeTaints, MaxPods string
}

func newClusterValues(c *cluster.Cluster) clusterValues {
	return clusterValues{
		Site:      c.Config.Platform.Site,
		Name:      c.Name,
		Endpoint:  c.Endpoint,
		Kind:      c.Config.Platform.Traits().Kind,
		Namespace: record.PoolNamespace,
		Account:   record.PoolAccount,
	}
}

func newPoolValues(c *cluster.Cluster, pool cluster.Machine) poolValues {
	return poolValues{
		clusterValues: newClusterValues(c),
		Pool:          pool.Name,
		SecretName:    c.Name + "-" + pool.Name + "-user-data",
		CloudInit:     pool.OS().CloudInit,
	}
}

func newDeploymentValues(c *cluster.Cluster, pool cluster.Machine, d cluster.Deployment) deploymentValues {
	v := deploymentValues{
		poolValues: newPoolValues(c, pool),
		Deployment: d,
		Machine:    pool.Settings.PlatformView(),
		Kubernetes: c.Kubernetes,
		NodeLabels: nodeLabels(c, pool, d.Zone),
		NodeTaints: nodeTaints(pool),
		MaxPods:    string(pool.Settings.Kubelet.Settings["maxPods"]),
	}
	for _, key := range c.Config.SSHKeys {
		v.SSHKeys = append(v.SSHKeys, string(key))
	}
	return v
}

func nodeLabels(c *cluster.Cluster, pool cluster.Machine, zone string) string {
	labels := map[string]string{"kubernetes.io/arch": string(pool.Settings.Arch), "kubernetes.io/os": "linux"}
	if zone != "" {
		labels["topology.kubernetes.io/zone"] = c.Config.Platform.Cloud().ZoneLabel(zone)
	}
	maps.Copy(labels, pool.Settings.Labels)
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}

func nodeTaints(pool cluster.Machine) string {
	var taints []string
	for _, t := range pool.Settings.Taints {
		taints = append(taints, t.Key+"="+t.Value+":"+t.Effect)
	}
	return strings.Join(taints, ",")
}
