package secrets

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// The files of the roots besides the CAs.
const (
	ServiceAccountKey       = "service-account.key"
	ServiceAccountPublicKey = "service-account.pub"
	// CAChain is stored only with a CA of the user's: that CA, and those above it.
	CAChain = "ca-chain.crt"
	// crossCert is the cluster's CA, signed by the one that it replaces.
	crossCert     = "ca-cross.crt"
	encryptionKey = "encryption.key"
	tokenKey      = "token.key"
)

// version is one version of a root. It has the one of ca, serviceAccount and symmetric that suits the root.
type version struct {
	root record.Root

	ca             pki.Pair
	cross          *x509.Certificate
	serviceAccount crypto.Signer
	symmetric      []byte
}

// filesOf returns the files that every version of a root has. The first gives the version its ID.
func filesOf(root record.Root) []string {
	switch root {
	case record.ServiceAccountRoot:
		return []string{ServiceAccountPublicKey, ServiceAccountKey}
	case record.EncryptionRoot:
		return []string{encryptionKey}
	case record.TokensRoot:
		return []string{tokenKey}
	}
	return []string{pki.Authority(root).Cert(), pki.Authority(root).Key()}
}

func isCA(root record.Root) bool { return slices.Contains(pki.Authorities, pki.Authority(root)) }

// newVersion makes a root's first version, or with rotations the one that follows that many.
func newVersion(root record.Root, rotations int, issuer pki.Issuer) (*version, error) {
	v := &version{root: root}
	var err error
	switch {
	case isCA(root):
		v.ca, err = issuer.NextCA(pki.Authority(root), rotations)
	case root == record.ServiceAccountRoot:
		v.serviceAccount, err = pki.NewKey(issuer.Algorithm)
	default:
		v.symmetric = randomKey()
	}
	return v, err
}

// encode returns the version's files by name. They are encoded afresh, so that line endings in the stored files do
// not reach the output.
func (v *version) encode() (map[string][]byte, error) {
	names := filesOf(v.root)
	switch {
	case v.symmetric != nil:
		return map[string][]byte{names[0]: encodeSymmetric(v.symmetric)}, nil
	case v.serviceAccount != nil:
		public, publicErr := pki.EncodePublicKey(v.serviceAccount)
		private, privateErr := pki.EncodeKey(v.serviceAccount)
		return map[string][]byte{names[0]: public, names[1]: private}, errors.Join(publicErr, privateErr)
	}
	cert, key, err := v.ca.Encode()
	files := map[string][]byte{names[0]: cert, names[1]: key}
	if v.ca.Chain != nil {
		files[CAChain] = pki.EncodeCerts(v.ca.Chain...)
	}
	if v.cross != nil {
		files[crossCert] = pki.EncodeCerts(v.cross)
	}
	return files, err
}

// public returns the file by which a version is trusted. For a symmetric key that is the key itself.
func (v *version) public() []byte {
	switch {
	case v.symmetric != nil:
		return encodeSymmetric(v.symmetric)
	case v.serviceAccount != nil:
		public, _ := pki.EncodePublicKey(v.serviceAccount) // encode reports that
		return public
	}
	return pki.EncodeCerts(v.ca.Cert)
}

func (v *version) id() string { return pki.Fingerprint(v.public()) }

func publicHalf(key crypto.Signer, text []byte) error {
	if key == nil {
		return nil
	}
	want, err := pki.EncodePublicKey(key)
	if block, _ := pem.Decode(text); err != nil || block == nil || !bytes.Equal(pem.EncodeToMemory(block), want) {
		return errors.New("it is not the public half of " + ServiceAccountKey)
	}
	return nil
}

const symmetricKeySize = 32

func randomKey() []byte {
	key := make([]byte, symmetricKeySize)
	_, _ = rand.Read(key) // documented never to fail
	return key
}

// encodeSymmetric adds a check value, since nothing else could tell a damaged key from a good one.
func encodeSymmetric(key []byte) []byte {
	headers := map[string]string{"Check": pki.Fingerprint(key)}
	return pem.EncodeToMemory(&pem.Block{Type: "SECRET KEY", Headers: headers, Bytes: key})
}

func parseSymmetric(text []byte) ([]byte, error) {
	block, _ := pem.Decode(text)
	if block == nil || len(block.Bytes) != symmetricKeySize || block.Headers["Check"] != pki.Fingerprint(block.Bytes) {
		return nil, errors.New("it is damaged")
	}
	return block.Bytes, nil
}
