package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/diag"
)

// APIServerPort is where every API server listens, whatever port the endpoint has.
const APIServerPort = 6443

// API is how clients reach the cluster.
type API struct {
	Endpoint  Endpoint `json:"endpoint,omitzero" doc:"The host or host:port that clients and workers use: a TCP load balancer or a DNS name over the masters, which listen on 6443. Default: the address of a sole master"`
	ExtraSANs []SAN    `json:"extraSANs,omitzero" doc:"More names and addresses for the API servers' certificates"`
}

// Endpoint is a DNS name or an IP address, and a port.
type Endpoint struct {
	Host string
	Port uint16
	// portless is true of one that was written as a URL with no port.
	portless bool
}

// UnmarshalText takes a host, host:port, or either as an https URL.
func (e *Endpoint) UnmarshalText(text []byte) error {
	rest, port, portless := string(text), strconv.Itoa(APIServerPort), false
	scheme, after, isURL := strings.Cut(rest, "://")
	if isURL {
		if !strings.EqualFold(scheme, "https") {
			return fmt.Errorf("the API is served over https, not %s", scheme)
		}
		rest = strings.TrimSuffix(after, "/")
	}
	if strings.ContainsAny(rest, "/?#@") {
		return errors.New("expected a host or host:port, with no path or user")
	}
	if h, p, err := net.SplitHostPort(rest); err == nil {
		rest, port = h, p
	} else if portless = isURL; strings.HasPrefix(rest, "[") {
		rest = strings.TrimSuffix(rest[1:], "]")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return fmt.Errorf("the port %q is not a number from 1 to 65535", port)
	}
	host, err := parseHost(rest)
	if err == nil {
		*e = Endpoint{host, uint16(number), portless}
	}
	return err
}

func (e Endpoint) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

func (e Endpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }

// URL returns the endpoint as a kubeconfig names it.
func (e Endpoint) URL() string { return "https://" + e.String() }

// SAN is a name for a certificate: an IP address, a DNS name or a wildcard.
type SAN string

func (s *SAN) UnmarshalText(text []byte) error {
	name, wildcard := strings.CutPrefix(string(text), "*.")
	host, err := parseHost(name)
	if wildcard {
		if _, notIP := netip.ParseAddr(host); notIP == nil {
			return errors.New("a wildcard needs a DNS name after it, not an IP address")
		}
		host = "*." + host
	}
	*s = SAN(host)
	return err
}

func (a *API) setDefaults(c *Config) {
	if nodes := c.ControlPlane.Nodes; len(nodes) == 1 {
		if addresses := c.Network.InFamilyOrder(nodes[0].Address); len(addresses) > 0 {
			setDefault(&a.Endpoint, Endpoint{Host: addresses[0].String(), Port: APIServerPort})
		}
	}
}

func (a API) check(r diag.Report, c *Config) {
	r = r.At("endpoint")
	masters := c.ControlPlane.Nodes
	if a.Endpoint.Host == "" && len(masters) > 1 {
		r.Errorf("required with %d control-plane nodes: a load balancer or a DNS name over them", len(masters))
	}
	if !r.Written() {
		return
	}
	if a.Endpoint.portless {
		r.Warnf("a URL with no port is taken as port %d, where the API servers listen; if your load balancer has 443, write that", APIServerPort)
	}
	if host := "." + a.Endpoint.Host; strings.HasSuffix(host, ".localhost") || strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".svc."+string(c.Network.ClusterDomain)) {
		r.Errorf("no other machine reaches the API under the name %s; give a load balancer, or a DNS name over the masters", a.Endpoint.Host)
	}
	ip, err := netip.ParseAddr(a.Endpoint.Host)
	if err != nil {
		return
	}
	for _, node := range c.nodes()[len(masters):] {
		if node.has(ip) {
			r.Warnf("%s is the address of %s, which runs no API server; something there must pass the port on before that node has joined", ip, node.Name)
		}
	}
	r.Add(reachable(ip))
	r.Add(c.Network.outside(c.Source, ip))
	for _, node := range masters {
		switch {
		case !node.has(ip):
		case a.Endpoint.Port != APIServerPort:
			r.Warnf("%s is the address of %s, whose API server listens on %d; something else must serve port %d there", ip, node.Name, APIServerPort, a.Endpoint.Port)
		case len(masters) > 1:
			r.Warnf("%s is the address of %s alone, so workers lose the API when that node is down; use a load balancer or a DNS name", ip, node.Name)
		}
	}
}
