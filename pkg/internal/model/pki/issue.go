package pki

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

const (
	// backdate lets a machine whose clock is a little behind accept a new certificate.
	backdate   = 5 * time.Minute
	caLifetime = 10 * 365 * 24 * time.Hour
)

// Issuer makes certificates, and says whether an earlier one has to be replaced. It takes the time from Now,
// and never from the clock.
type Issuer struct {
	Algorithm record.KeyAlgorithm
	Lifetime  time.Duration
	Now       time.Time
	// Own, if the user brings one, is what the main CA has to be.
	Own *OwnCA
}

// OwnCA is a CA of the user's. Chain starts with the CA itself.
type OwnCA struct {
	Chain  []*x509.Certificate
	Signer crypto.Signer
}

// NewCA returns a new self-signed CA, or the user's own.
func (i Issuer) NewCA(name Authority) (Pair, error) { return i.NextCA(name, 0) }

// NextCA is NewCA for one that has had that many before it. Its number is in its name, since some clients look a CA up
// by that alone.
func (i Issuer) NextCA(name Authority, rotations int) (Pair, error) {
	if i.Own != nil && name == KubernetesCA {
		return Pair{i.Own.Chain[0], i.Own.Signer, i.Own.Chain}, nil
	}
	commonName := "kubernetes-" + string(name)
	if rotations > 0 {
		commonName += fmt.Sprint("-", rotations+1)
	}
	return i.sign(&x509.Certificate{
		Subject:  pkix.Name{CommonName: commonName},
		NotAfter: i.Now.Add(caLifetime),
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature,
		IsCA:     true,
	}, nil, nil)
}

// Issue returns a new key and a certificate for it, which never outlives its CA.
func (i Issuer) Issue(leaf Leaf, ca Pair) (Pair, error) { return i.Reissue(leaf, ca, nil) }

// Reissue is Issue for a key that exists. It makes another only if that is nil, or of the wrong algorithm.
func (i Issuer) Reissue(leaf Leaf, ca Pair, key crypto.Signer) (Pair, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: leaf.User, Organization: leaf.Groups},
		NotAfter:    i.expiry(i.Now, ca),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: leaf.usages(),
	}
	if i.Algorithm != record.ECDSAP256 {
		template.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	for _, name := range leaf.Serves {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	pair, err := i.sign(template, &ca, key)
	return pair.Under(ca), err
}

func (i Issuer) expiry(issued time.Time, ca Pair) time.Time {
	if end := issued.Add(i.Lifetime); end.Before(ca.Cert.NotAfter) {
		return end
	}
	return ca.Cert.NotAfter
}

func (i Issuer) sign(template *x509.Certificate, ca *Pair, key crypto.Signer) (Pair, error) {
	if key == nil || AlgorithmOf(key.Public()) != i.Algorithm {
		fresh, err := NewKey(i.Algorithm)
		if err != nil {
			return Pair{}, fmt.Errorf("generating a key for %s: %w", template.Subject.CommonName, err)
		}
		key = fresh
	}
	template.NotBefore = i.Now.Add(-backdate)
	template.BasicConstraintsValid = true
	if ca == nil {
		ca = &Pair{Cert: template, Key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Cert, key.Public(), ca.Key)
	if err != nil {
		return Pair{}, fmt.Errorf("signing a certificate for %s: %w", template.Subject.CommonName, err)
	}
	cert, err := x509.ParseCertificate(der)
	return Pair{Cert: cert, Key: key}, err
}

// Stale returns why a pair no longer serves as this leaf, or "" if it still does.
// A certificate is near expiry in the last third of its life.
func (i Issuer) Stale(have Pair, leaf Leaf, ca Pair) string {
	cert := have.Cert
	change := nameChange(Names(cert), leaf.Serves)
	sameSubject := cert.Subject.CommonName == leaf.User && slices.Equal(cert.Subject.Organization, leaf.Groups)
	switch {
	case !have.Matches():
		return "its key did not match"
	case cert.CheckSignatureFrom(ca.Cert) != nil:
		return "it was not signed by " + leaf.CA.Cert()
	case change != "":
		return change
	case !sameSubject || !slices.Equal(cert.ExtKeyUsage, leaf.usages()):
		return "its subject or usage changed"
	case AlgorithmOf(cert.PublicKey) != i.Algorithm:
		return "pki.keyAlgorithm changed"
	case !cert.NotAfter.Equal(i.expiry(cert.NotBefore.Add(backdate), ca)):
		return "pki.certLifetime changed"
	case i.Now.Before(cert.NotBefore):
		return "it was not valid before " + cert.NotBefore.Format(time.RFC3339)
	case cert.NotAfter.Sub(i.Now) < i.Lifetime/3 && cert.NotAfter.Before(ca.Cert.NotAfter):
		return "it was valid only until " + cert.NotAfter.Format(time.RFC3339)
	}
	return ""
}

// Supersedes reports whether a certificate and its key, in PEM, can be kept in place of another certificate.
// The two must state the same identity, and the first must last at least as long or not be due for renewal.
func Supersedes(certText, keyText, otherText []byte, now time.Time) bool {
	pair, pairErr := ParsePair(certText, keyText)
	other, otherErr := ParseCert(otherText)
	if pairErr != nil || otherErr != nil {
		return false
	}
	cert := pair.Cert
	usable := pair.Matches() && !now.Before(cert.NotBefore)
	if !usable || !sameIdentity(cert, other) {
		return false
	}
	lastsAsLong := !cert.NotAfter.Before(other.NotAfter)
	notDue := cert.NotAfter.Sub(now) > other.NotAfter.Sub(other.NotBefore)/3
	return lastsAsLong || notDue
}

func sameIdentity(a, b *x509.Certificate) bool {
	return bytes.Equal(a.RawSubject, b.RawSubject) &&
		bytes.Equal(a.RawIssuer, b.RawIssuer) &&
		bytes.Equal(a.AuthorityKeyId, b.AuthorityKeyId) &&
		nameChange(Names(a), Names(b)) == "" &&
		AlgorithmOf(a.PublicKey) == AlgorithmOf(b.PublicKey)
}

func (l Leaf) usages() []x509.ExtKeyUsage {
	var usages []x509.ExtKeyUsage
	if len(l.Serves) > 0 {
		usages = append(usages, x509.ExtKeyUsageServerAuth)
	}
	if l.Client {
		usages = append(usages, x509.ExtKeyUsageClientAuth)
	}
	return usages
}

// Names returns the DNS names and addresses that a certificate serves.
func Names(cert *x509.Certificate) []string {
	names := slices.Clone(cert.DNSNames)
	for _, ip := range cert.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}

func nameChange(have, want []string) string {
	var changes []string
	for _, name := range want {
		if !slices.Contains(have, name) {
			changes = append(changes, "added "+name)
		}
	}
	for _, name := range have {
		if !slices.Contains(want, name) {
			changes = append(changes, "dropped "+name)
		}
	}
	return strings.Join(changes, ", ")
}
