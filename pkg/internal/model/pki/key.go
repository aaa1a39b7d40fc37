package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// NewKey generates a private key.
func NewKey(algorithm record.KeyAlgorithm) (crypto.Signer, error) {
	switch algorithm {
	case record.RSA2048:
		return rsa.GenerateKey(rand.Reader, 2048)
	case record.RSA4096:
		return rsa.GenerateKey(rand.Reader, 4096)
	}
	return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
}

// AlgorithmOf returns the algorithm of a public key.
func AlgorithmOf(key crypto.PublicKey) record.KeyAlgorithm {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return record.KeyAlgorithm(fmt.Sprintf("rsa-%d", key.N.BitLen()))
	case *ecdsa.PublicKey:
		return record.KeyAlgorithm(fmt.Sprintf("ecdsa-p%d", key.Params().BitSize))
	}
	return "unknown"
}

// Pair is a certificate and its key.
type Pair struct {
	Cert *x509.Certificate
	Key  crypto.Signer
	// Chain is what a server presents after its own certificate, and what a CA gives its servers. Only a CA of the
	// user's has one, which starts with that CA, and one that is cross-signed.
	Chain []*x509.Certificate
}

// Matches reports whether the key is the certificate's.
func (p Pair) Matches() bool {
	public, ok := p.Key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(p.Cert.PublicKey)
}

// CAs returns the certificate of a CA, and those of the CAs above it.
func (p Pair) CAs() []*x509.Certificate {
	if p.Chain != nil {
		return p.Chain
	}
	return []*x509.Certificate{p.Cert}
}

// Encode returns the certificate and the key as PEM.
func (p Pair) Encode() (cert, key []byte, err error) {
	key, err = EncodeKey(p.Key)
	if p.Cert.IsCA {
		return EncodeCerts(p.Cert), key, err
	}
	return append(EncodeCerts(p.Cert), EncodeCerts(p.Chain...)...), key, err
}

// Under gives a server its CA's chain, for clients that trust only the top of that.
func (p Pair) Under(ca Pair) Pair {
	if p.Cert != nil && len(Names(p.Cert)) > 0 {
		p.Chain = ca.Chain
	}
	return p
}
