package config

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// OwnCA is a CA of the user's that takes the place of the cluster's main one.
type OwnCA struct {
	Cert *Text `json:"cert" need:"" doc:"The CA's certificate in PEM. For an intermediate CA, add the certificates above it, in any order"`
	Key  *Text `json:"key" need:"" doc:"The CA's RSA or ECDSA private key, as unencrypted PEM in PKCS #1, SEC 1 or PKCS #8"`

	// Chain starts with the CA itself, and is empty in a review, if it is in a secretFile.
	pki.OwnCA `json:"-"`
}

// load fills Chain and Signer, and checks them.
func (ca *OwnCA) load(r diag.Report, lifetime time.Duration, now time.Time) {
	r.At("key").Add(ca.loadKey())
	r.At("cert").Add(ca.loadChain())
	if len(ca.Chain) == 0 {
		return
	}
	ca.checkChain(r.At("cert"), lifetime, now)
	if ca.Signer != nil {
		ca.checkKeyMatches(r.At("key"))
	}
}

func (ca *OwnCA) loadKey() error {
	if ca.Key == nil {
		return errRequired
	}
	if !ca.Key.known {
		return nil
	}
	key, err := readPrivateKey(ca.Key)
	if err != nil {
		return err
	}
	if !isUsableKey(key) {
		return errors.New("expected RSA of at least 2048 bits, or ECDSA of at least 256; " +
			"Kubernetes signs with no other key")
	}
	ca.Signer = key
	return nil
}

func (ca *OwnCA) loadChain() error {
	certs, err := readCertificates(ca.Cert)
	if err != nil {
		return err
	}
	ca.Chain, err = inChainOrder(certs)
	return err
}

func (ca *OwnCA) checkChain(r diag.Report, lifetime time.Duration, now time.Time) {
	for below, cert := range ca.Chain {
		if !pki.AllowsBelow(cert, below) {
			r.Errorf("%s allows %d CAs below it, and this chain has %d", subject(cert), cert.MaxPathLen, below)
		}
		r.Add(checkAuthority(cert, now))
		if left := cert.NotAfter.Sub(now); left > 0 && left < lifetime {
			r.Warnf("%s expires on %s, sooner than pki.certLifetime, and the cluster's certificates with it",
				subject(cert), cert.NotAfter.Format(time.DateOnly))
		}
	}
}

func (ca *OwnCA) checkKeyMatches(r diag.Report) {
	matches := func(cert *x509.Certificate) bool { return pki.Pair{Cert: cert, Key: ca.Signer}.Matches() }
	switch {
	case matches(ca.Chain[0]):
	case slices.ContainsFunc(ca.Chain, matches):
		r.Errorf("this is the key of another certificate, higher in the chain; "+
			"give that of %s, or leave that certificate out", subject(ca.Chain[0]))
	default:
		r.Errorf("this is the key of another certificate: it does not match %s", subject(ca.Chain[0]))
	}
}

func subject(cert *x509.Certificate) string { return fmt.Sprintf("%q", cert.Subject.String()) }

func isUsableKey(key crypto.Signer) bool {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return key.N.BitLen() >= 2048
	case *ecdsa.PrivateKey:
		return key.Params().BitSize >= 256
	}
	return false
}

const maxChain = 16

// inChainOrder puts first the one certificate that has signed no other, and after each one its issuer.
func inChainOrder(certs []*x509.Certificate) ([]*x509.Certificate, error) {
	slices.SortFunc(certs, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	certs = slices.CompactFunc(certs, (*x509.Certificate).Equal)
	if len(certs) > maxChain {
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
		child := certs[next]
		chain = append(chain, child)
		certs = slices.Delete(certs, next, next+1)
		next = slices.IndexFunc(certs, func(parent *x509.Certificate) bool { return signed(child, parent) })
	}
	if len(certs) > 0 {
		return nil, fmt.Errorf("these certificates are not one chain: %s is left over; "+
			"give only the CA and those above it", subject(certs[0]))
	}
	return chain, nil
}

func checkAuthority(cert *x509.Certificate, now time.Time) error {
	allows := func(usage x509.ExtKeyUsage) bool {
		unrestricted := len(cert.ExtKeyUsage)+len(cert.UnknownExtKeyUsage) == 0 ||
			slices.Contains(cert.ExtKeyUsage, x509.ExtKeyUsageAny)
		return unrestricted || slices.Contains(cert.ExtKeyUsage, usage)
	}
	switch {
	case !cert.IsCA:
		return fmt.Errorf("%s is not a CA: it lacks the basic constraint CA:TRUE", subject(cert))
	case len(cert.Subject.Names) == 0:
		return errors.New("a CA needs a subject, by which its certificates name it, and this one has none")
	case cert.KeyUsage != 0 && cert.KeyUsage&x509.KeyUsageCertSign == 0:
		return fmt.Errorf("%s may not sign certificates: its key usage lacks keyCertSign", subject(cert))
	case !allows(x509.ExtKeyUsageServerAuth) || !allows(x509.ExtKeyUsageClientAuth):
		return fmt.Errorf("%s has an extended key usage that lacks serverAuth or clientAuth, "+
			"and the cluster needs both", subject(cert))
	case now.After(cert.NotAfter):
		return fmt.Errorf("%s expired on %s", subject(cert), cert.NotAfter.Format(time.DateOnly))
	case now.Before(cert.NotBefore):
		return fmt.Errorf("%s is not valid before %s", subject(cert), cert.NotBefore.Format(time.RFC3339))
	}
	return nil
}
