package pki

import (
	"crypto/x509"
	"net"
	"slices"
	"strings"
)

// Forbidden returns the names that a chain's name constraints rule out, among those that the main CA's leaves serve.
func Forbidden(chain []*x509.Certificate, leaves []Leaf) []string {
	var names []string
	for _, leaf := range leaves {
		if leaf.CA != KubernetesCA {
			continue
		}
		for _, name := range leaf.Serves {
			if slices.ContainsFunc(chain, func(ca *x509.Certificate) bool { return !permits(ca, name) }) {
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
	isPermitted := len(permitted) == 0 || slices.ContainsFunc(permitted, covers)
	return isPermitted && !slices.ContainsFunc(excluded, covers)
}
