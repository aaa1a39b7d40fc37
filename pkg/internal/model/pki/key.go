package pki

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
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

func algorithmOf(key crypto.PublicKey) record.KeyAlgorithm {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return record.KeyAlgorithm(fmt.Sprintf("rsa-%d", key.N.BitLen()))
	case *ecdsa.PublicKey:
		return record.KeyAlgorithm(fmt.Sprintf("ecdsa-p%d", key.Params().BitSize))
	}
	return "unknown"
}

// EncodeKey returns a private key as PKCS #8 PEM.
func EncodeKey(key crypto.Signer) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

// EncodePublicKey returns the public half of a key as PEM.
func EncodePublicKey(key crypto.Signer) ([]byte, error) {
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}

// ParseKey reads what EncodeKey wrote. Its errors show nothing of the key.
func ParseKey(text []byte) (crypto.Signer, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("it is not PEM")
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	key, signs := parsed.(crypto.Signer)
	if err != nil || !signs {
		return nil, errors.New("it is not a PKCS #8 private key")
	}
	return key, nil
}

// ParseCert reads the first certificate in PEM text.
func ParseCert(text []byte) (*x509.Certificate, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("it is not PEM")
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, errors.New("it is not a certificate")
	}
	return cert, nil
}

// Pair is a certificate and its key.
type Pair struct {
	Cert *x509.Certificate
	Key  crypto.Signer
	// Chain is set for a CA of the user's, and starts with Cert; or for a server under one, and starts with that CA.
	Chain []*x509.Certificate
}

// Matches reports whether the key is the certificate's.
func (p Pair) Matches() bool {
	public, ok := p.Key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(p.Cert.PublicKey)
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

// CertsIn returns the certificates in PEM text, and passes over all else.
func CertsIn(text []byte) []*x509.Certificate {
	var certs []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs
}

// EncodeCerts returns certificates as PEM.
func EncodeCerts(certs ...*x509.Certificate) []byte {
	var text []byte
	for _, cert := range certs {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return text
}

// ParseChain reads what EncodeCerts wrote.
func ParseChain(text []byte) ([]*x509.Certificate, error) {
	chain := CertsIn(text)
	if len(chain) == 0 || len(chain) != bytes.Count(text, []byte("-----BEGIN")) {
		return nil, errors.New("it is damaged")
	}
	return chain, nil
}
