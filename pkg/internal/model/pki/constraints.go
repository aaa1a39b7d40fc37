package pki

import (
	"crypto/x509"
	"net"
	"slices"
	"strings"
)

// Forbidden returns the names, of those that the leaves of the main CA serve, that a chain's name constraints rule out.
func Forbidden(chain []*x509.Certificate, leaves []Leaf) []string {
	var names []string
	for _, leaf := range leaves {
		for _, name := range leaf.Serves {
			if leaf.CA == KubernetesCA && slices.ContainsFunc(chain, func(ca *x509.Certificate) bool { return !permits(ca, name) }) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func permits(ca *x509.Certificate, name string) bool {
	if ip := net.ParseIP(name); ip != nil {
		return admitted(ca.PermittedIPRanges, ca.ExcludedIPRanges, func(r *net.IPNet) bool { return r.Contains(ip) })
	}
	return admitted(ca.PermittedDNSDomains, ca.ExcludedDNSDomains, func(domain string) bool {
		domain = strings.ToLower(domain)
		return domain == "" || name == domain || strings.HasSuffix(name, "."+strings.TrimPrefix(domain, "."))
	})
}

func admitted[T any](permitted, excluded []T, covers func(T) bool) bool {
	return (len(permitted) == 0 || slices.ContainsFunc(permitted, covers)) && !slices.ContainsFunc(excluded, covers)
}
