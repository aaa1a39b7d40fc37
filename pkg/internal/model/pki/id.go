package pki

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Fingerprint returns a short name for the contents of a file, which tells nothing of them.
func Fingerprint(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// Root returns the CA's name as a root that can be rotated.
func (a Authority) Root() record.Root { return record.Root(a) }

// Version returns the CA in a bundle that has this ID, or nil.
func Version(bundle []byte, id string) *x509.Certificate {
	for _, cert := range CertsIn(bundle) {
		if Fingerprint(EncodeCerts(cert)) == id {
			return cert
		}
	}
	return nil
}

// TokenKeyID returns the "kid" of the service-account tokens that one key of a bundle verifies, or "" if the bundle
// has no key with this ID.
func TokenKeyID(bundle []byte, id string) string {
	for _, block := range pemBlocks(bundle) {
		if Fingerprint(pem.EncodeToMemory(block)) == id {
			sum := sha256.Sum256(block.Bytes)
			return base64.RawURLEncoding.EncodeToString(sum[:])
		}
	}
	return ""
}

// Trust is what a node or an output knows of the cluster's CA.
type Trust struct {
	Bundle []byte
	// First is the ID of the CA that the cluster was made with. It is empty until that has been rotated.
	First string
}

// SameCluster reports whether two are of one cluster, however many rotations lie between them.
func (t Trust) SameCluster(other Trust) bool {
	if string(t.Bundle) == string(other.Bundle) {
		return true
	}
	known := other.ids()
	return slices.ContainsFunc(t.ids(), func(id string) bool { return slices.Contains(known, id) })
}

func (t Trust) ids() []string {
	var ids []string
	for _, cert := range CertsIn(t.Bundle) {
		ids = append(ids, Fingerprint(EncodeCerts(cert)))
	}
	if t.First != "" {
		ids = append(ids, t.First)
	}
	return ids
}

// TrustOf returns that of a node or an output with this bundle and these stages.
func TrustOf(bundle []byte, stages record.Stages) Trust {
	return Trust{Bundle: bundle, First: stages[record.CARoot].First}
}
