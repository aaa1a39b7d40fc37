package pki

import (
	"crypto/rand"
	"crypto/x509"
	"fmt"
)

// CrossSign returns the certificate of a new CA, signed by an old one. A server that presents it is accepted by a
// client that trusts only the old CA. It returns nil if the old CA, or one above it, may have no further CA below it.
func CrossSign(next *x509.Certificate, old Pair) (*x509.Certificate, error) {
	for depth, cert := range old.CAs() {
		if !AllowsBelow(cert, depth+1) {
			return nil, nil
		}
	}
	template := &x509.Certificate{
		RawSubject:            next.RawSubject,
		SubjectKeyId:          next.SubjectKeyId,
		AuthorityKeyId:        old.Cert.SubjectKeyId, // not filled in if the two have one subject
		NotBefore:             next.NotBefore,
		NotAfter:              next.NotAfter,
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, old.Cert, next.PublicKey, old.Key)
	if err != nil {
		return nil, fmt.Errorf("cross-signing %s: %w", next.Subject, err)
	}
	return x509.ParseCertificate(der)
}

// AllowsBelow reports whether a CA may have that many CAs below it in a chain.
func AllowsBelow(ca *x509.Certificate, count int) bool {
	hasLimit := ca.BasicConstraintsValid && (ca.MaxPathLen > 0 || ca.MaxPathLenZero)
	return !hasLimit || count <= ca.MaxPathLen
}
