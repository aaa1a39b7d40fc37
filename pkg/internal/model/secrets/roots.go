package secrets

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"path"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

const (
	format     = "1"
	rootsDir   = "roots"
	leavesDir  = "leaves"
	formatFile = rootsDir + "/format"
)

// The roots besides the CAs.
const (
	ServiceAccountKey       = "service-account.key"
	ServiceAccountPublicKey = "service-account.pub"
	// CAChain is there only with a CA of the user's: that CA, and those above it.
	CAChain       = "ca-chain.crt"
	encryptionKey = "encryption.key"
	tokenKey      = "token.key"
)

// roots are what cannot be made again without making another cluster.
type roots struct {
	cas               map[pki.Authority]pki.Pair
	serviceAccount    crypto.Signer
	encryption, token []byte
}

func rootNames() []string {
	names := []string{ServiceAccountKey, ServiceAccountPublicKey, encryptionKey, tokenKey}
	for _, ca := range pki.Authorities {
		names = append(names, ca.Cert(), ca.Key())
	}
	return names
}

func rootPath(name string) string { return path.Join(rootsDir, "current", name) }

func newRoots(issuer pki.Issuer) (*roots, error) {
	r := &roots{cas: map[pki.Authority]pki.Pair{}, encryption: randomKey(), token: randomKey()}
	pairs := make([]pki.Pair, len(pki.Authorities))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range pki.Authorities {
		group.Go(func() (err error) {
			pairs[i], err = issuer.NewCA(name)
			return err
		})
	}
	group.Go(func() (err error) {
		r.serviceAccount, err = pki.NewKey(issuer.Algorithm)
		return err
	})
	err := group.Wait()
	for i, name := range pki.Authorities {
		r.cas[name] = pairs[i]
	}
	return r, err
}

// bundle encodes the roots afresh, so that line endings in the stored files do not reach the output.
func (r *roots) bundle() (*Bundle, error) {
	b := &Bundle{roots: r, files: asset.Set{formatFile: {Data: []byte(format + "\n")}}}
	for name, pair := range r.cas {
		cert, key, err := pair.Encode()
		if err != nil {
			return nil, err
		}
		b.put(rootPath(name.Cert()), cert)
		b.put(rootPath(name.Key()), key)
		if pair.Chain != nil {
			b.put(rootPath(CAChain), pki.EncodeCerts(pair.Chain...))
		}
	}
	private, privateErr := pki.EncodeKey(r.serviceAccount)
	public, publicErr := pki.EncodePublicKey(r.serviceAccount)
	b.put(rootPath(ServiceAccountKey), private)
	b.put(rootPath(ServiceAccountPublicKey), public)
	b.put(rootPath(encryptionKey), encodeSymmetric(r.encryption))
	b.put(rootPath(tokenKey), encodeSymmetric(r.token))
	return b, errors.Join(privateErr, publicErr)
}

// rootReader collects all that is wrong with the stored roots.
type rootReader struct {
	dir         string
	stored      asset.Set
	diagnostics diag.Diagnostics
}

func readRoots(dir string, stored asset.Set, now time.Time) (*roots, error) {
	rr := &rootReader{dir: dir, stored: stored}
	if version, ok := stored[formatFile]; !ok {
		rr.lost(formatFile, "it is missing")
	} else if text := string(bytes.TrimSpace(version.Data)); text != format {
		return nil, diag.Position{File: path.Join(dir, formatFile)}.Errorf(
			"this renderer reads format %s only; if the secrets are not damaged or still encrypted, "+
				"use the newer renderer that wrote them", format)
	}
	r := &roots{
		cas:            map[pki.Authority]pki.Pair{},
		serviceAccount: read(rr, ServiceAccountKey, pki.ParseKey),
		encryption:     read(rr, encryptionKey, parseSymmetric),
		token:          read(rr, tokenKey, parseSymmetric),
	}
	read(rr, ServiceAccountPublicKey, func(text []byte) (struct{}, error) {
		return struct{}{}, publicHalf(r.serviceAccount, text)
	})
	for _, name := range pki.Authorities {
		r.cas[name] = rr.ca(name, now)
	}
	return r, rr.diagnostics.Err()
}

// ReadCA returns one CA from a node's copy of the roots, which need not have the others.
func ReadCA(dir string, name pki.Authority, now time.Time) (pki.Pair, error) {
	stored, err := Read(dir)
	if err != nil {
		return pki.Pair{}, err
	}
	rr := &rootReader{dir: dir, stored: stored.files}
	pair := rr.ca(name, now)
	return pair, rr.diagnostics.Err()
}

func (rr *rootReader) ca(name pki.Authority, now time.Time) pki.Pair {
	pair := pki.Pair{Cert: read(rr, name.Cert(), pki.ParseCert), Key: read(rr, name.Key(), pki.ParseKey)}
	_, hasChain := rr.stored[rootPath(CAChain)]
	isOwn := hasChain && name == pki.KubernetesCA
	if isOwn {
		pair.Chain = read(rr, CAChain, pki.ParseChain)
	}
	at := diag.Position{File: path.Join(rr.dir, rootPath(name.Cert()))}
	switch cert := pair.Cert; {
	case cert == nil || pair.Key == nil:
	case !pair.Matches():
		rr.lost(rootPath(name.Key()), "it is not the key of "+name.Cert())
	case pair.Chain != nil && !pair.Chain[0].Equal(cert):
		rr.lost(rootPath(name.Cert()), "it is not the first certificate of "+CAChain)
	case !isOwn && !bytes.Equal(cert.RawIssuer, cert.RawSubject) && name == pki.KubernetesCA:
		rr.lost(rootPath(CAChain), "it is missing")
	case !isOwn && cert.CheckSignatureFrom(cert) != nil:
		rr.lost(rootPath(name.Cert()), "it is not an intact CA certificate")
	case now.After(cert.NotAfter):
		expired := at.Errorf("this CA expired on %s", cert.NotAfter.Format(time.DateOnly))
		rr.diagnostics = append(rr.diagnostics, expired...)
	}
	return pair
}

func read[T any](rr *rootReader, name string, parse func([]byte) (T, error)) (value T) {
	file, ok := rr.stored[rootPath(name)]
	if !ok {
		rr.lost(rootPath(name), "it is missing")
		return value
	}
	value, err := parse(file.Data)
	if err != nil {
		rr.lost(rootPath(name), err.Error())
	}
	return value
}

func (rr *rootReader) lost(name, why string) {
	rr.diagnostics = append(rr.diagnostics, diag.Position{File: path.Join(rr.dir, name)}.Errorf(
		"%s, and a new one would cut off the running cluster; "+
			"restore it from a backup or from a control-plane node", why)...)
}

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
	headers := map[string]string{"Check": fingerprint(key)}
	return pem.EncodeToMemory(&pem.Block{Type: "SECRET KEY", Headers: headers, Bytes: key})
}

func parseSymmetric(text []byte) ([]byte, error) {
	block, _ := pem.Decode(text)
	if block == nil || len(block.Bytes) != symmetricKeySize || block.Headers["Check"] != fingerprint(block.Bytes) {
		return nil, errors.New("it is damaged")
	}
	return block.Bytes, nil
}
