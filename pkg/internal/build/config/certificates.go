package config

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
)

// Certificates returns each certificate in a PEM text by itself, or the placeholder of a text that is not known.
func Certificates(t *Text) []string {
	if !t.isKnown() {
		return []string{t.String() + "\n"}
	}
	var all []string
	for block, rest := pem.Decode(t.Decoded()); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, string(pem.EncodeToMemory(block)))
	}
	return all
}

func checkCertificates(t *Text) error {
	_, err := parseCertificates(t)
	return err
}

// parseCertificates returns none for a text that is not known.
func parseCertificates(t *Text) ([]*x509.Certificate, error) {
	switch {
	case t == nil:
		return nil, errRequired
	case !t.known:
		return nil, nil
	case bytes.Contains(t.Decoded(), []byte("PRIVATE KEY")):
		return nil, errors.New("this holds a private key, and is to hold only certificates")
	}
	var certs []*x509.Certificate
	for block, rest := pem.Decode(t.Decoded()); block != nil; block, rest = pem.Decode(rest) {
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, errors.New("a certificate in this is damaged")
		}
		certs = append(certs, cert)
	}
	if len(certs) == 0 {
		return nil, errors.New("expected certificates in PEM; to name a file, write {file: PATH}")
	}
	return certs, nil
}
