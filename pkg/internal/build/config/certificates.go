package config

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// Certificates returns each certificate in a PEM text by itself, or the placeholder of a text that is not known.
func Certificates(t *Text) []string {
	if !t.isKnown() {
		return []string{t.String() + "\n"}
	}
	var all []string
	for _, cert := range pki.CertsIn(t.Decoded()) {
		all = append(all, string(pki.EncodeCerts(cert)))
	}
	return all
}

func checkTrusted(r diag.Report, t *Text) {
	certs, err := readCertificates(t)
	r.Add(err)
	warnOfExpiry(r, certs)
}

// expiryNotice is how long before its end a certificate of the user's is warned of. Nothing here can renew one.
const expiryNotice = 30 * 24 * time.Hour

// warnOfExpiry goes by the certificate that lasts longest, since a bundle often keeps old ones.
func warnOfExpiry(r diag.Report, certs []*x509.Certificate) {
	if len(certs) == 0 {
		return
	}
	last := slices.MaxFunc(certs, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	if time.Until(last.NotAfter) < expiryNotice {
		r.Warnf("%s is valid only until %s; replace it", subject(last), last.NotAfter.Format(time.DateOnly))
	}
}

// readCertificates returns none for a text that is not known.
func readCertificates(t *Text) ([]*x509.Certificate, error) {
	switch {
	case t == nil:
		return nil, errRequired
	case !t.known:
		return nil, nil
	case bytes.Contains(t.Decoded(), []byte("PRIVATE KEY")):
		return nil, errors.New("this holds a private key, but may hold only certificates")
	}
	certs, err := pki.ParseChain(t.Decoded())
	switch {
	case errors.Is(err, pki.ErrNotPEM):
		return nil, explainPEM(t, "expected certificates in PEM; to name a file, write {file: PATH}")
	case err != nil:
		return nil, explainPEM(t, "a certificate in this is damaged")
	}
	if err := checkCertificateBlocks(t); err != nil {
		return nil, err
	}
	return certs, nil
}

// certificateSuffixes end the names of files that are read as PEM.
var certificateSuffixes = []string{".crt", ".pem", ".cert", ".cer"}

// checkCertificateBlocks finds a certificate that has lost its first line, its last line or a part between them.
// Most programs pass over such a one without a word. It does not look inside, where they differ in what they take.
func checkCertificateBlocks(t *Text) error {
	var block []byte // the lines since the last marker
	number := 0
	begun := 0 // the line that began the block, or 0 between blocks
	damaged := func(line int) error {
		return t.errorAt(line, errors.New("a certificate in this is damaged; copy it again, from BEGIN to END"))
	}
	for line := range bytes.Lines(t.Decoded()) {
		number++
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			continue
		}
		begins := bytes.Contains(line, []byte("--BEGIN CERTIFICATE--"))
		ends := bytes.Contains(line, []byte("--END CERTIFICATE--"))
		switch {
		case begins && begun > 0:
			return damaged(begun)
		case begins:
			begun = number
			block = nil
		case ends && begun == 0:
			return damaged(number)
		case ends && !isWholeDER(block):
			return damaged(begun)
		case ends:
			begun = 0
		default:
			block = append(block, bytes.TrimSpace(line)...)
		}
	}
	if begun > 0 {
		return damaged(begun)
	}
	return nil
}

// isWholeDER reports whether base64 holds one value, which is as long as it says.
func isWholeDER(encoded []byte) bool {
	der, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return false
	}
	rest, err := asn1.Unmarshal(der, &asn1.RawValue{})
	return err == nil && len(rest) == 0
}

// readPrivateKey reads a text that is known. Its errors show nothing of the key.
func readPrivateKey(t *Text) (crypto.Signer, error) {
	key, err := pki.ParseKey(t.Decoded())
	switch {
	case errors.Is(err, pki.ErrEncryptedKey):
		return nil, errors.New("the key is encrypted, and nothing here asks for a password; " +
			"decrypt it with `openssl pkey`")
	case errors.Is(err, pki.ErrDamaged):
		return nil, explainPEM(t, "the key is damaged, or in none of the forms PKCS #1, SEC 1 and PKCS #8")
	case err != nil:
		return nil, explainPEM(t, "expected a private key in PEM; to name a file, write {secretFile: PATH}")
	}
	return key, nil
}

// explainPEM returns the error for PEM that did not parse, and names the file's encoding if that may be the cause.
func explainPEM(t *Text, message string) error {
	if err := t.checkEncoding(); err != nil {
		return err
	}
	if err := t.checkIntact(); err != nil {
		return fmt.Errorf("%s; %w", message, err)
	}
	return errors.New(message)
}
