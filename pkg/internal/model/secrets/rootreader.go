package secrets

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// rootReader collects all that is wrong with the stored roots.
type rootReader struct {
	dir         string
	stored      asset.Set
	rotations   rotations
	diagnostics diag.Diagnostics
}

func newRootReader(dir string, stored asset.Set) (*rootReader, error) {
	rr := &rootReader{dir: dir, stored: stored}
	file, hasFormat := stored[formatFile]
	_, isRotated := stored[rotationFile]
	switch text := string(bytes.TrimSpace(textfile.Decode(file.Data))); {
	case !hasFormat:
		rr.lost(formatFile, "it is missing")
	case text == rotatedFormat && !isRotated:
		rr.lost(rotationFile, "it is missing")
		return nil, rr.diagnostics
	case text != format && text != rotatedFormat:
		return nil, diag.Position{File: path.Join(dir, formatFile)}.Errorf(
			"this renderer reads the formats %s and %s only; if the secrets are not damaged or still encrypted, "+
				"use the newer renderer that wrote them", format, rotatedFormat)
	}
	if isRotated && !rr.rotations.decode(stored[rotationFile].Data) {
		rr.lost(rotationFile, "it is damaged")
		return nil, rr.diagnostics
	}
	return rr, nil
}

func (r *rotations) decode(text []byte) (isWhole bool) {
	if json.Unmarshal(textfile.Decode(text), r) != nil || len(r.Identity) == 0 || len(r.Roots) == 0 {
		return false
	}
	for root, l := range r.Roots {
		if !slices.Contains(record.Roots, root) || l.Step < 0 || len(l.Versions) != l.versionCount() {
			return false
		}
	}
	return true
}

func readRoots(dir string, stored asset.Set, now time.Time) (*roots, error) {
	rr, err := newRootReader(dir, stored)
	if err != nil {
		return nil, err
	}
	return rr.roots(now)
}

func (rr *rootReader) roots(now time.Time) (*roots, error) {
	r := &roots{keyrings: map[record.Root]*keyring{}, identity: rr.rotations.Identity}
	for _, root := range record.Roots {
		r.keyrings[root] = rr.keyring(root, now)
	}
	return r, rr.diagnostics.Err()
}

// ReadCA returns the CA that signs, from a node's copy of the roots, which need not have the others.
func ReadCA(dir string, name pki.Authority, now time.Time) (pki.Pair, error) {
	stored, err := readDir(dir)
	if err != nil {
		return pki.Pair{}, err
	}
	rr, err := newRootReader(dir, stored.files)
	if err != nil {
		return pki.Pair{}, err
	}
	rr.diagnostics = nil // a node renews its certificates even if it has lost its format file
	k := rr.keyring(name.Root(), now)
	if err := rr.diagnostics.Err(); err != nil {
		return pki.Pair{}, err
	}
	return k.signingCA(), nil
}

func (rr *rootReader) keyring(root record.Root, now time.Time) *keyring {
	l, isRotated := rr.rotations.Roots[root]
	if !isRotated {
		k := onlyVersion(rr.version(root, currentDir))
		rr.checkExpiry(k.signer, currentDir, now)
		return k
	}
	k := &keyring{lineage: l}
	for _, id := range l.Versions[l.oldestTrusted():] {
		k.trusted = append(k.trusted, rr.versionByID(root, id))
	}
	k.signer = k.trusted[l.signerIndex()-l.oldestTrusted()]
	rr.checkExpiry(k.signer, versionDir(root, l.Versions[l.signerIndex()]), now)
	for _, id := range l.Versions[:l.oldestTrusted()] {
		// Whoever has no snapshot left that needs such a key may delete it.
		if root == record.EncryptionRoot && rr.has(root, id) {
			k.retired = append(k.retired, rr.versionByID(root, id))
		}
	}
	return k
}

func (rr *rootReader) has(root record.Root, id string) bool {
	_, isStored := rr.stored[path.Join(versionDir(root, id), filesOf(root)[0])]
	return isStored
}

func (rr *rootReader) versionByID(root record.Root, id string) *version {
	known := len(rr.diagnostics)
	dir := versionDir(root, id)
	v := rr.version(root, dir)
	if len(rr.diagnostics) == known && v.id() != id {
		rr.lost(path.Join(dir, filesOf(root)[0]), "it is not the one that its directory is named for")
	}
	return v
}

// version returns one that lacks whatever is missing or damaged.
func (rr *rootReader) version(root record.Root, dir string) *version {
	v := &version{root: root}
	switch {
	case isCA(root):
		v.ca = rr.ca(pki.Authority(root), dir)
		if _, has := rr.stored[path.Join(dir, crossCert)]; has && root == record.CARoot {
			v.cross = read(rr, path.Join(dir, crossCert), pki.ParseCert)
		}
	case root == record.ServiceAccountRoot:
		v.serviceAccount = read(rr, path.Join(dir, ServiceAccountKey), pki.ParseKey)
		read(rr, path.Join(dir, ServiceAccountPublicKey), func(text []byte) (struct{}, error) {
			return struct{}{}, publicHalf(v.serviceAccount, text)
		})
	default:
		v.symmetric = read(rr, path.Join(dir, filesOf(root)[0]), parseSymmetric)
	}
	return v
}

func (rr *rootReader) ca(name pki.Authority, dir string) pki.Pair {
	certFile := path.Join(dir, name.Cert())
	keyFile := path.Join(dir, name.Key())
	chainFile := path.Join(dir, CAChain)
	pair := pki.Pair{Cert: read(rr, certFile, pki.ParseCert), Key: read(rr, keyFile, pki.ParseKey)}
	_, hasChain := rr.stored[chainFile]
	isOwn := hasChain && name == pki.KubernetesCA
	if isOwn {
		pair.Chain = read(rr, chainFile, pki.ParseChain)
	}
	switch cert := pair.Cert; {
	case cert == nil || pair.Key == nil:
	case !pair.Matches():
		rr.lost(keyFile, "it is not the key of "+name.Cert())
	case pair.Chain != nil && !pair.Chain[0].Equal(cert):
		rr.lost(certFile, "it is not the first certificate of "+CAChain)
	case !isOwn && !bytes.Equal(cert.RawIssuer, cert.RawSubject) && name == pki.KubernetesCA:
		rr.lost(chainFile, "it is missing")
	case !isOwn && cert.CheckSignatureFrom(cert) != nil:
		rr.lost(certFile, "it is not an intact CA certificate")
	}
	return pair
}

func (rr *rootReader) checkExpiry(v *version, dir string, now time.Time) {
	if cert := v.ca.Cert; cert != nil && now.After(cert.NotAfter) {
		at := diag.Position{File: path.Join(rr.dir, dir, filesOf(v.root)[0])}
		expired := at.Errorf("this CA expired on %s", cert.NotAfter.Format(time.DateOnly))
		rr.diagnostics = append(rr.diagnostics, expired...)
	}
}

func read[T any](rr *rootReader, name string, parse func([]byte) (T, error)) (value T) {
	file, ok := rr.stored[name]
	if !ok {
		rr.lost(name, "it is missing")
		return value
	}
	value, err := parse(file.Data)
	if err != nil {
		rr.lost(name, err.Error())
	}
	return value
}

func (rr *rootReader) lost(name, why string) {
	rr.diagnostics = append(rr.diagnostics, diag.Position{File: path.Join(rr.dir, name)}.Errorf(
		"%s, and a new one would cut off the running cluster; "+
			"restore it from a backup or from a control-plane node", why)...)
}
