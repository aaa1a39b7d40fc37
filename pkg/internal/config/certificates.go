package config

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
)

// Certificates returns each certificate in a PEM text by itself, or the placeholder of a text that is not known.
func Certificates(t *Text) []string {
	if !t.isKnown() {
		return []string{t.String() + "\n"}
	}
	var all []string
	for block, rest := pem.Decode([]byte(t.value)); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, string(pem.EncodeToMemory(block)))
	}
	return all
}

func checkCertificates(t *Text) error {
	switch {
	case t == nil:
		return errRequired
	case !t.known:
		return nil
	case strings.Contains(t.value, "PRIVATE KEY"):
		return errors.New("this holds a private key, and is to hold only certificates")
	case len(Certificates(t)) == 0:
		return errors.New("expected certificates in PEM; to name a file, write {file: PATH}")
	}
	for _, text := range Certificates(t) {
		block, _ := pem.Decode([]byte(text))
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return errors.New("a certificate in this is damaged")
		}
	}
	return nil
}
