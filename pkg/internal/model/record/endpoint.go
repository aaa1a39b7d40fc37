package record

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/dnsname"
)

// APIServerPort is where every API server listens, whatever port the endpoint has.
const APIServerPort = 6443

// Endpoint is a DNS name or an IP address, and a port.
type Endpoint struct {
	Host string
	Port uint16
	// Portless is true of one that was written as a URL with no port.
	Portless bool
}

// UnmarshalText takes a host, host:port, or either as an https URL.
func (e *Endpoint) UnmarshalText(text []byte) error {
	rest := string(text)
	port := strconv.Itoa(APIServerPort)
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
	h, p, err := net.SplitHostPort(rest)
	hasPort := err == nil
	if hasPort {
		rest, port = h, p
	} else if strings.HasPrefix(rest, "[") {
		rest = strings.TrimSuffix(rest[1:], "]")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return fmt.Errorf("the port %q is not a number from 1 to 65535", port)
	}
	host, err := dnsname.ParseHost(rest)
	if err == nil {
		*e = Endpoint{Host: host, Port: uint16(number), Portless: isURL && !hasPort}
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
	host, err := dnsname.ParseHost(name)
	if wildcard {
		if _, notIP := netip.ParseAddr(host); notIP == nil {
			return errors.New("a wildcard needs a DNS name after it, not an IP address")
		}
		host = "*." + host
	}
	*s = SAN(host)
	return err
}

// Domain is a DNS name in lower case.
type Domain string

// maxDomain leaves space for kubernetes.default.svc. in front.
const maxDomain = 230

func (d *Domain) UnmarshalText(text []byte) error {
	name, err := dnsname.ParseHost(string(text))
	*d = Domain(name)
	if len(name) > maxDomain {
		return fmt.Errorf("has %d characters, but the names of Services leave room for %d", len(name), maxDomain)
	}
	return cmp.Or(err, dnsname.Check(name))
}
