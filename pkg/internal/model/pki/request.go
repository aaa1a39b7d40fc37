package pki

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// NewRequest returns a new key and a request to certify it, both as PEM. The key is of the kind that a kubelet makes.
func NewRequest(subject pkix.Name) (request, key []byte, err error) {
	signer, err := NewKey(record.ECDSAP256)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: subject}, signer)
	if err != nil {
		return nil, nil, err
	}
	key, err = EncodeKey(signer)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), key, err
}
