package manifests

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// metricsService leads to the guards of some nodes, each at its primary address.
type metricsService struct {
	Name   string
	Family corev1.IPFamily
	Nodes  []record.Node
	Ports  []record.MetricsPort
}

// metricsServices gives dedicated etcd nodes a Service of their own, since another CA vouches for them.
func metricsServices(c *cluster.Cluster) []metricsService {
	services := []metricsService{{
		Name:  record.ControlPlaneMetricsService,
		Nodes: c.ControlPlaneNodes,
		Ports: record.MetricsPorts(true, c.Config.Etcd.Stacked()),
	}}
	if scrapesEtcdNodes(c) {
		services = append(services, metricsService{
			Name:  record.EtcdMetricsService,
			Nodes: c.Etcd,
			Ports: record.MetricsPorts(false, true),
		})
	}
	for i, service := range services {
		services[i].Family = corev1.IPv4Protocol
		if service.Nodes[0].Addresses[0].Is6() {
			services[i].Family = corev1.IPv6Protocol
		}
	}
	return services
}

func scrapesEtcdNodes(c *cluster.Cluster) bool {
	return c.Metrics.ControlPlane && len(c.Config.Etcd.Nodes) > 0
}

// etcdCAForScrapers returns the certificate of etcd's CA if a scraper needs it, and otherwise "".
func etcdCAForScrapers(c *cluster.Cluster, keys *secrets.Bundle) string {
	if !scrapesEtcdNodes(c) {
		return ""
	}
	return string(keys.Trusted(pki.EtcdCA.Cert()).Data)
}

// metricsAPI returns metrics-server's APIService, if the cluster has one. It is apart from the other objects of
// metrics-server since it holds a CA, and those are made before the secrets are read.
func metricsAPI(c *cluster.Cluster, keys *secrets.Bundle) ([]object.Object, error) {
	if !c.Metrics.Server {
		return nil, nil
	}
	ca := keys.Trusted(pki.MetricsServer().CA.Cert())
	return tmpl.Objects("cluster/metrics-api.yaml", struct{ CA string }{keys.Inline(ca)})
}
