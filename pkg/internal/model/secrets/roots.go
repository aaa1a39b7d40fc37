package secrets

import (
	"crypto/x509"
	"encoding/json"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

const (
	format = "1"
	// rotatedFormat keeps a release that knows no rotations from taking roots/current/ for all that is trusted.
	rotatedFormat = "2"

	rootsDir     = "roots"
	leavesDir    = "leaves"
	currentDir   = rootsDir + "/current"
	formatFile   = rootsDir + "/format"
	rotationFile = rootsDir + "/rotation.json"
)

func rootPath(name string) string { return path.Join(currentDir, name) }

// versionDir is where a version of a root that has been rotated is read from. Its files never change, so a node that
// gets a new phase one file at a time has a whole set at every moment.
func versionDir(root record.Root, id string) string { return path.Join(rootsDir, string(root)+"-"+id) }

// rotations is the contents of rotationFile. It is a stored format.
type rotations struct {
	// Identity is what Bundle.Identity returned before the first rotation.
	Identity map[string]string       `json:"identity"`
	Roots    map[record.Root]lineage `json:"roots"`
}

// lineage is the rotations of one root.
type lineage struct {
	// Step is as in record.Stage.
	Step int `json:"step"`
	// Versions are IDs, the oldest first.
	Versions []string `json:"versions"`
}

// signerIndex returns the place in Versions of the one that signs.
func (l lineage) signerIndex() int { return (l.Step + 1) / record.PhasesPerRotation }

// oldestTrusted returns the place in Versions from which on all are trusted.
func (l lineage) oldestTrusted() int { return l.Step / record.PhasesPerRotation }

// versionCount returns how many versions a root has at this step.
func (l lineage) versionCount() int { return 1 + (l.Step+2)/record.PhasesPerRotation }

// keyring is the versions of one root that a render uses.
type keyring struct {
	lineage
	signer *version
	// trusted has the signer, and during a rotation the other version. The older comes first.
	trusted []*version
	// retired are the encryption keys that have been dropped.
	retired []*version
}

func onlyVersion(v *version) *keyring { return &keyring{signer: v, trusted: []*version{v}} }

// signerFirst returns trusted in another order.
func (k *keyring) signerFirst() []*version {
	others := slices.DeleteFunc(slices.Clone(k.trusted), func(v *version) bool { return v == k.signer })
	return append([]*version{k.signer}, others...)
}

// isFirst reports whether the cluster was made with this version.
func (k *keyring) isFirst(v *version) bool { return k.Step == 0 || v.id() == k.Versions[0] }

func (k *keyring) stage() record.Stage {
	if k.Step == 0 {
		return record.Stage{}
	}
	stage := record.Stage{Step: k.Step, First: k.Versions[0], Signer: k.signer.id()}
	if len(k.trusted) > 1 {
		stage.Other = k.signerFirst()[1].id()
		stage.CrossSigned = k.trusted[1].cross != nil
	}
	return stage
}

// signingCA returns the CA that signs. From the switch to the drop, its servers also present the cross certificate.
func (k *keyring) signingCA() pki.Pair {
	ca := k.signer.ca
	if k.stage().Phase() == record.Switch && k.signer.cross != nil {
		ca.Chain = slices.Concat(ca.Chain, []*x509.Certificate{k.signer.cross}, k.trusted[0].ca.Chain)
	}
	return ca
}

// roots are what makes a cluster that cluster.
type roots struct {
	keyrings map[record.Root]*keyring
	// identity is nil until the first rotation.
	identity map[string]string
}

func newRoots(issuer pki.Issuer) (*roots, error) {
	versions, err := parallel.Map(record.Roots, func(root record.Root) (*version, error) {
		return newVersion(root, 0, issuer)
	})
	r := &roots{keyrings: map[record.Root]*keyring{}}
	for _, v := range versions {
		r.keyrings[v.root] = onlyVersion(v)
	}
	return r, err
}

func (r *roots) bundle() (*Bundle, error) {
	b := &Bundle{roots: r, files: asset.Set{}, stored: map[record.Root]asset.Set{}, trust: map[string][]byte{}}
	for root, k := range r.keyrings {
		files, err := k.files()
		if err != nil {
			return nil, err
		}
		b.stored[root] = files
		b.files.Add("", files)
		if stage := k.stage(); stage.Step > 0 {
			b.addStage(root, stage)
		}
		for _, v := range k.trusted {
			b.addTrust(v)
		}
	}
	return b, nil
}

// files returns a root's part of a secrets directory.
func (k *keyring) files() (asset.Set, error) {
	files := asset.Set{}
	if err := putVersion(files, currentDir, k.signer); err != nil || k.Step == 0 {
		return files, err
	}
	for _, v := range slices.Concat(k.retired, k.trusted) {
		if err := putVersion(files, versionDir(v.root, v.id()), v); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func putVersion(files asset.Set, dir string, v *version) error {
	encoded, err := v.encode()
	for name, data := range encoded {
		files[path.Join(dir, name)] = fileAt(name, data)
	}
	return err
}

func fileAt(name string, data []byte) asset.File {
	return asset.File{Data: data, Secret: path.Ext(name) == ".key"}
}

// putIn adds the files that say which format a secrets directory has, and where its rotations stand.
func (r rotations) putIn(files asset.Set) {
	if len(r.Roots) == 0 {
		files[formatFile] = asset.File{Data: []byte(format + "\n")}
		return
	}
	text, _ := json.MarshalIndent(r, "", "  ") // strings and numbers always marshal
	files[rotationFile] = asset.File{Data: append(text, '\n')}
	files[formatFile] = asset.File{Data: []byte(rotatedFormat + "\n")}
}
