package config

import (
	"net/netip"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// API is how clients reach the cluster.
type API struct {
	Endpoint  record.Endpoint `json:"endpoint,omitzero" doc:"The host or host:port at which clients and workers reach the API. Give a TCP load balancer in front of the control-plane nodes, or a DNS name for their addresses. The nodes listen on port 6443. Default: api.vip, or with one control-plane node its address"`
	VIP       []VirtualIP     `json:"vip,omitzero" doc:"A virtual IP, which is a free address on the control-plane nodes' network. One node holds it at a time, and another takes over if that one fails. If you list several, the first is the default endpoint. It does not work on a cloud"`
	ExtraSANs []record.SAN    `json:"extraSANs,omitzero" doc:"More names and addresses for the API servers' certificates"`
}

func (a *API) setDefaults(c *Config) {
	if len(a.VIP) > 0 && a.VIP[0].IsValid() {
		setDefault(&a.Endpoint, record.Endpoint{Host: a.VIP[0].String(), Port: record.APIServerPort})
	}
	if nodes := c.ControlPlane.Nodes; len(nodes) == 1 {
		if addresses := c.Network.InFamilyOrder(nodes[0].Address); len(addresses) > 0 {
			setDefault(&a.Endpoint, record.Endpoint{Host: addresses[0].String(), Port: record.APIServerPort})
		}
	}
}

func (a API) check(r diag.Report, c *Config) {
	a.checkVIP(r, c)
	r = r.At("endpoint")
	controlPlane := c.ControlPlane.Nodes
	if a.Endpoint.Host == "" && len(a.VIP) == 0 && len(controlPlane) > 1 {
		required := "required with %d control-plane nodes: a load balancer or a DNS name over them"
		if c.Platform.Cloud() == nil {
			required += "; or give api.vip a free address"
		}
		r.Errorf(required, len(controlPlane))
	}
	if !r.Written() {
		return
	}
	if a.Endpoint.Portless {
		r.Warnf("a URL with no port is taken as port %d, where the API servers listen; "+
			"if your load balancer has 443, write that", record.APIServerPort)
	}
	if isLocalName(a.Endpoint.Host, c.Network.ClusterDomain) {
		r.Errorf("no other machine reaches the API under the name %s; "+
			"give a load balancer, or a DNS name over the control-plane nodes", a.Endpoint.Host)
	}
	ip, err := netip.ParseAddr(a.Endpoint.Host)
	if err != nil {
		return
	}
	for _, node := range c.nodes()[len(controlPlane):] {
		if node.has(ip) {
			r.Warnf("%s is the address of %s, which runs no API server; "+
				"something there must pass the port on before that node has joined", ip, node.Name)
		}
	}
	r.Add(checkReachable(ip))
	r.Add(c.Network.checkOutside(c.Source, ip))
	for _, node := range controlPlane {
		switch {
		case !node.has(ip):
		case a.Endpoint.Port != record.APIServerPort:
			r.Warnf("%s is the address of %s, whose API server listens on %d; something else must serve port %d there",
				ip, node.Name, record.APIServerPort, a.Endpoint.Port)
		case len(controlPlane) > 1:
			r.Warnf("%s is the address of %s alone, so workers lose the API when that node is down; "+
				"use api.vip, a load balancer or a DNS name", ip, node.Name)
		}
	}
}

// isLocalName reports whether a name resolves only on the machine itself, or only inside the cluster.
func isLocalName(host string, clusterDomain record.Domain) bool {
	for _, suffix := range []string{".localhost", ".svc", ".svc." + string(clusterDomain)} {
		if strings.HasSuffix("."+host, suffix) {
			return true
		}
	}
	return false
}
