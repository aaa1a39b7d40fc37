package config

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// OwnCA is a CA of the user's that takes the place of the cluster's main one.
type OwnCA struct {
	Cert *Text `json:"cert" need:"" doc:"The CA's certificate in PEM, and for an intermediate its chain, in any order"`
	Key  *Text `json:"key" need:"" doc:"Its RSA or ECDSA key, unencrypted: PKCS #1, SEC 1 or PKCS #8"`

	// Chain starts with the CA itself, and is empty in a review that cannot read it.
	pki.OwnCA `json:"-"`
}

// load fills Chain and Signer.
func (ca *OwnCA) load(r diag.Report, lifetime time.Duration, now time.Time) {
	var err error
	if ca.Key == nil {
		r.At("key").Add(errRequired)
	} else if ca.Key.known {
		ca.Signer, err = parsePrivateKey(ca.Key.Decoded())
		r.At("key").Add(err)
	}
	certs, err := parseCertificates(ca.Cert)
	if err == nil && len(certs) > 0 {
		ca.Chain, err = inChainOrder(certs)
	}
	if r.At("cert").Add(err); len(ca.Chain) == 0 {
		return
	}
	for below, cert := range ca.Chain {
		if cert.BasicConstraintsValid && (cert.MaxPathLen > 0 || cert.MaxPathLenZero) && cert.MaxPathLen < below {
			r.At("cert").Errorf("%s allows %d CAs below it, and this chain has %d", subject(cert), cert.MaxPathLen, below)
		}
		r.At("cert").Add(checkAuthority(cert, now))
		if left := cert.NotAfter.Sub(now); left > 0 && left < lifetime {
			r.At("cert").Warnf("%s expires on %s, sooner than pki.certLifetime, and the cluster's certificates with it", subject(cert), cert.NotAfter.Format(time.DateOnly))
		}
	}
	isKeyOf := func(cert *x509.Certificate) bool {
		return ca.Signer.Public().(interface{ Equal(crypto.PublicKey) bool }).Equal(cert.PublicKey)
	}
	switch {
	case ca.Signer == nil || isKeyOf(ca.Chain[0]):
	case slices.ContainsFunc(ca.Chain, isKeyOf):
		r.At("key").Errorf("this is the key of another certificate, higher in the chain; give that of %s, or leave that certificate out", subject(ca.Chain[0]))
	default:
		r.At("key").Errorf("this is the key of another certificate: it does not match %s", subject(ca.Chain[0]))
	}
}

func subject(cert *x509.Certificate) string { return fmt.Sprintf("%q", cert.Subject.String()) }

// parsePrivateKey shows nothing of the key in its errors.
func parsePrivateKey(text []byte) (crypto.Signer, error) {
	block, rest := pem.Decode(text)
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") { // such as openssl's EC PARAMETERS
		block, rest = pem.Decode(rest)
	}
	switch {
	case block == nil:
		return nil, errors.New("expected a private key in PEM; to name a file, write {secretFile: PATH}")
	case strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED"):
		return nil, errors.New("the key is encrypted, and nothing here asks for a password; decrypt it with `openssl pkey`")
	}
	if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
		return usableKey(key)
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return usableKey(key)
	}
	if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
		return usableKey(key)
	}
	return nil, errors.New("the key is damaged, or in none of the forms PKCS #1, SEC 1 and PKCS #8")
}

func usableKey(key crypto.PrivateKey) (crypto.Signer, error) {
	if key, ok := key.(*rsa.PrivateKey); ok && key.N.BitLen() >= 2048 {
		return key, nil
	}
	if key, ok := key.(*ecdsa.PrivateKey); ok && key.Params().BitSize >= 256 {
		return key, nil
	}
	return nil, errors.New("expected RSA of at least 2048 bits, or ECDSA of at least 256; Kubernetes signs with no other key")
}

const maxChain = 16

// inChainOrder starts with the one certificate that has signed no other.
func inChainOrder(certs []*x509.Certificate) ([]*x509.Certificate, error) {
	slices.SortFunc(certs, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	if certs = slices.CompactFunc(certs, (*x509.Certificate).Equal); len(certs) > maxChain {
		return nil, fmt.Errorf("this holds %d certificates; give only the CA and its chain", len(certs))
	}
	signed := func(child, parent *x509.Certificate) bool {
		return child != parent && bytes.Equal(child.RawIssuer, parent.RawSubject) &&
			parent.CheckSignature(child.SignatureAlgorithm, child.RawTBSCertificate, child.Signature) == nil
	}
	var chain []*x509.Certificate
	next := slices.IndexFunc(certs, func(parent *x509.Certificate) bool {
		return !slices.ContainsFunc(certs, func(child *x509.Certificate) bool { return signed(child, parent) })
	})
	for next >= 0 {
		chain, certs = append(chain, certs[next]), slices.Delete(certs, next, next+1)
		next = slices.IndexFunc(certs, func(parent *x509.Certificate) bool { return signed(chain[len(chain)-1], parent) })
	}
	if len(certs) > 0 {
		return nil, fmt.Errorf("these certificates are not one chain: %s is left over; give only the CA and those above it", subject(certs[0]))
	}
	return chain, nil
}

func checkAuthority(cert *x509.Certificate, now time.Time) error {
	allows := func(usage x509.ExtKeyUsage) bool {
		return len(cert.ExtKeyUsage)+len(cert.UnknownExtKeyUsage) == 0 || slices.Contains(cert.ExtKeyUsage, usage) || slices.Contains(cert.ExtKeyUsage, x509.ExtKeyUsageAny)
	}
	switch {
	case !cert.IsCA:
		return fmt.Errorf("%s is not a CA: it lacks the basic constraint CA:TRUE", subject(cert))
	case len(cert.Subject.Names) == 0:
		return errors.New("a CA needs a subject, by which its certificates name it, and this one has none")
	case cert.KeyUsage != 0 && cert.KeyUsage&x509.KeyUsageCertSign == 0:
		return fmt.Errorf("%s may not sign certificates: its key usage lacks keyCertSign", subject(cert))
	case !allows(x509.ExtKeyUsageServerAuth) || !allows(x509.ExtKeyUsageClientAuth):
		return fmt.Errorf("%s has an extended key usage that lacks serverAuth or clientAuth, and the cluster needs both", subject(cert))
	case now.After(cert.NotAfter):
		return fmt.Errorf("%s expired on %s", subject(cert), cert.NotAfter.Format(time.DateOnly))
	case now.Before(cert.NotBefore):
		return fmt.Errorf("%s is not valid before %s", subject(cert), cert.NotBefore.Format(time.RFC3339))
	}
	return nil
}
