package secrets

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Rotation asks for some roots to be moved by one phase.
//
// The secrets cannot know which phase a cluster has reached, so no version of a root is ever deleted: whatever has
// been asked for, there is a way back to what is running.
type Rotation struct {
	Roots []record.Root
	// Back takes the last phase back.
	Back bool
	// Resume has the IDs of versions whose add was taken back. Such a version is added again, in place of a new one.
	Resume []string
	// Issuer makes the new versions. With no Algorithm, there is no config: each is made like the one before.
	Issuer pki.Issuer
}

// Move is what a Rotation does to one root.
type Move struct {
	Root     record.Root
	From, To record.Stage
}

// Stages returns where the roots stand.
func (s Stored) Stages() (record.Stages, error) {
	r, err := readRoots(s.dir, s.files, time.Time{})
	if err != nil {
		return nil, err
	}
	b, err := r.bundle()
	if err != nil {
		return nil, err
	}
	return b.Stages(), nil
}

// Rotate moves all the roots or none.
func (s *Store) Rotate(rotation Rotation) ([]Move, error) {
	files, err := s.Files()
	if err != nil {
		return nil, err
	}
	files, moves, err := rotation.apply(s.dir, files)
	if err != nil {
		return nil, err
	}
	return moves, s.Replace(files)
}

// rotator is one Rotation at work on the files of a store.
type rotator struct {
	Rotation
	reader *rootReader
	files  asset.Set
	// resumed are those of Resume that have been used.
	resumed []string
}

func (rotation Rotation) apply(dir string, stored asset.Set) (asset.Set, []Move, error) {
	reader, err := newRootReader(dir, stored)
	if err != nil {
		return nil, nil, err
	}
	before, err := reader.roots(time.Time{}) // the way out of an expired CA is a rotation too
	if err != nil {
		return nil, nil, err
	}
	r := &rotator{Rotation: rotation, reader: reader, files: maps.Clone(stored)}
	next := rotations{Identity: before.fingerprints(), Roots: map[record.Root]lineage{}}
	maps.Copy(next.Roots, reader.rotations.Roots)
	for _, root := range rotation.Roots {
		next.Roots[root], err = r.move(root, before.keyrings[root])
		if err != nil {
			return nil, nil, err
		}
	}
	for _, id := range rotation.Resume {
		if !slices.Contains(r.resumed, id) {
			return nil, nil, r.errorf("--resume %s: no root that is being added has such a version to add again", id)
		}
	}
	next.putIn(r.files)

	after, err := readRoots(dir, r.files, time.Time{})
	if err != nil {
		return nil, nil, err
	}
	var moves []Move
	for _, root := range rotation.Roots {
		moves = append(moves, Move{Root: root, From: before.keyrings[root].stage(), To: after.keyrings[root].stage()})
		if err := r.makeCurrent(after.keyrings[root].signer); err != nil {
			return nil, nil, err
		}
	}
	return r.files, moves, nil
}

func (r *rotator) errorf(format string, args ...any) error {
	return diag.Position{File: r.reader.dir}.Errorf(format, args...)
}

// move stores the versions that the root's next lineage names.
func (r *rotator) move(root record.Root, k *keyring) (lineage, error) {
	next := lineage{Step: k.Step + 1, Versions: slices.Clone(k.Versions)}
	switch {
	case r.Back && k.Step == 0:
		return next, r.errorf("no rotation of %s has begun, so there is none to take back", root)
	case r.Back:
		next.Step = k.Step - 1
		next.Versions = next.Versions[:next.versionCount()]
		return next, nil
	case k.stage().Rotating():
		return next, nil
	}
	if len(next.Versions) == 0 {
		next.Versions = []string{k.signer.id()}
	}
	added, err := r.successor(k, len(next.Versions))
	if err != nil {
		return next, err
	}
	if slices.Contains(next.Versions, added.id()) {
		return next, r.errorf("the cluster has or has had the CA that is in pki.ca; put the new one there first")
	}
	next.Versions = append(next.Versions, added.id())
	if root == record.CARoot {
		added.cross, err = pki.CrossSign(added.ca.Cert, k.signer.ca)
		delete(r.files, path.Join(versionDir(root, added.id()), crossCert))
	}
	return next, cmp.Or(err,
		putVersion(r.files, versionDir(root, k.signer.id()), k.signer),
		putVersion(r.files, versionDir(root, added.id()), added))
}

// successor makes a new version unless told otherwise: one that has lain in the store may have been stolen with it.
func (r *rotator) successor(k *keyring, rotations int) (*version, error) {
	old := k.signer
	for _, id := range r.Resume {
		if r.reader.has(old.root, id) && !slices.Contains(k.Versions, id) {
			r.resumed = append(r.resumed, id)
			return r.reader.versionByID(old.root, id), r.reader.diagnostics.Err()
		}
	}
	issuer := r.Issuer
	switch {
	case issuer.Algorithm != "":
	case old.ca.Chain != nil:
		return nil, r.errorf("the cluster has a CA of your own; put the new one in pki.ca, " +
			"or take pki.ca out to have one made, and add --config")
	case old.ca.Key != nil:
		issuer.Algorithm = pki.AlgorithmOf(old.ca.Key.Public())
	case old.serviceAccount != nil:
		issuer.Algorithm = pki.AlgorithmOf(old.serviceAccount.Public())
	}
	return newVersion(old.root, rotations, issuer)
}

// makeCurrent keeps roots/current/ true for people and scripts. No render reads a rotated root from there.
func (r *rotator) makeCurrent(signer *version) error {
	if signer.root == record.CARoot {
		delete(r.files, rootPath(CAChain))
		delete(r.files, rootPath(crossCert))
	}
	return putVersion(r.files, currentDir, signer)
}
