package pki

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
)

// The errors of ParseKey and ParseChain. They show nothing of the text, which may hold a key.
var (
	ErrNotPEM       = errors.New("it is not PEM")
	ErrDamaged      = errors.New("it is damaged")
	errNoKey        = errors.New("it is not a private key")
	ErrEncryptedKey = errors.New("it is encrypted")
)

// pemBlocks returns the blocks in a text, and skips whatever lies between them.
func pemBlocks(text []byte) []*pem.Block {
	var blocks []*pem.Block
	for {
		block, rest := pem.Decode(text)
		if block == nil {
			return blocks
		}
		blocks = append(blocks, block)
		text = rest
	}
}

// countBegun returns how many blocks a text begins, outside # comments. pem.Decode skips a malformed
// block silently, and this count shows that it did.
func countBegun(text []byte) int {
	count := 0
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			count += bytes.Count(line, []byte("-----BEGIN"))
		}
	}
	return count
}

// ParseKey reads the first private key in PEM text, as PKCS #8, PKCS #1 or SEC 1.
// It skips other blocks, such as the EC PARAMETERS that openssl writes.
func ParseKey(text []byte) (crypto.Signer, error) {
	blocks := pemBlocks(text)
	if len(blocks) == 0 {
		return nil, ErrNotPEM
	}
	i := slices.IndexFunc(blocks, func(b *pem.Block) bool { return strings.HasSuffix(b.Type, "PRIVATE KEY") })
	if i < 0 {
		return nil, errNoKey
	}
	block := blocks[i]
	if strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED") {
		return nil, ErrEncryptedKey
	}
	if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
		if signer, signs := key.(crypto.Signer); signs {
			return signer, nil
		}
		return nil, errNoKey
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
		return key, nil
	}
	return nil, ErrDamaged
}

// ParseCert reads the first certificate in PEM text.
func ParseCert(text []byte) (*x509.Certificate, error) {
	blocks := pemBlocks(text)
	if len(blocks) == 0 {
		return nil, ErrNotPEM
	}
	cert, err := x509.ParseCertificate(blocks[0].Bytes)
	if err != nil {
		return nil, errors.New("it is not a certificate")
	}
	return cert, nil
}

// CertsIn returns the certificates in PEM text, and skips everything else.
func CertsIn(text []byte) []*x509.Certificate {
	var certs []*x509.Certificate
	for _, block := range pemBlocks(text) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs
}

// ParsePair reads a certificate, without its chain, and a key. With an error, it leaves nil what it could not read.
func ParsePair(certText, keyText []byte) (Pair, error) {
	cert, certErr := ParseCert(certText)
	key, keyErr := ParseKey(keyText)
	return Pair{Cert: cert, Key: key}, errors.Join(certErr, keyErr)
}

// PairIn is ParsePair with the chain, for a pair that is issued again if it is missing or damaged.
func PairIn(cert, key []byte) Pair {
	pair, _ := ParsePair(cert, key)
	if pair.Cert != nil {
		pair.Chain = CertsIn(cert)[1:]
	}
	return pair
}

// ParseChain reads one or more certificates. Every block in the text has to be a whole certificate.
func ParseChain(text []byte) ([]*x509.Certificate, error) {
	chain := CertsIn(text)
	switch {
	case len(chain) != countBegun(text):
		return nil, ErrDamaged
	case len(chain) == 0:
		return nil, ErrNotPEM
	}
	return chain, nil
}

// EncodeCerts returns certificates as PEM.
func EncodeCerts(certs ...*x509.Certificate) []byte {
	var text []byte
	for _, cert := range certs {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return text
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
