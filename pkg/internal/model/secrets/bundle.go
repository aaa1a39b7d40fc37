// Package secrets is a cluster's identity, the only state that a render keeps.
//
//	roots/format         the version of this layout
//	roots/current/       the CAs and keys that sign and encrypt
//	roots/rotation.json  where each root stands that has been rotated
//	roots/<root>-<ID>/   each version of such a root
//	leaves/              certificates, a cache that keeps the output's bytes stable
//	history.json         the cluster's name, and which credentials it has revoked
//
// A root changes only by a Rotation. A render never replaces one.
package secrets

import (
	"encoding/base64"
	"fmt"
	"path"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Bundle is all the secrets that a render needs, or placeholders for them. It does not change once it is filled,
// and the same bundle always gives the same bytes.
type Bundle struct {
	files asset.Set // by path in the secrets directory
	// stored has each root's part of files.
	stored map[record.Root]asset.Set
	// trust has, by the name of a root's public file, that file of every version that is trusted.
	trust  map[string][]byte
	stages record.Stages
	roots  *roots // nil for placeholders
}

// Placeholders returns a bundle that holds no secret. A certificate's placeholder
// says what it would certify, so that a review shows a change of names.
func Placeholders(leaves []pki.Leaf) *Bundle {
	b := &Bundle{files: asset.Set{}, stored: map[record.Root]asset.Set{}}
	for _, root := range record.Roots {
		for _, name := range filesOf(root) {
			b.putRoot(root, name, fmt.Appendf(nil, "<%s>\n", name))
		}
	}
	for _, leaf := range leaves {
		subject := strings.Join(append([]string{leaf.User}, leaf.Groups...), " in ")
		text := fmt.Sprintf("<certificate of %s, signed by %s>\n", subject, leaf.CA.Cert())
		for _, name := range leaf.Serves {
			text += fmt.Sprintf("<serves %s>\n", name)
		}
		b.put(leafPath(leaf)+".crt", []byte(text))
		b.put(leafPath(leaf)+".key", fmt.Appendf(nil, "<%s.key>\n", leaf.Name))
	}
	return b
}

func (b *Bundle) put(name string, data []byte) { b.files[name] = fileAt(name, data) }

func (b *Bundle) putRoot(root record.Root, name string, data []byte) {
	if b.stored[root] == nil {
		b.stored[root] = asset.Set{}
	}
	b.put(rootPath(name), data)
	b.stored[root][rootPath(name)] = b.files[rootPath(name)]
}

func (b *Bundle) addStage(root record.Root, stage record.Stage) {
	if b.stages == nil {
		b.stages = record.Stages{}
	}
	b.stages[root] = stage
}

func (b *Bundle) addTrust(v *version) {
	if v.symmetric != nil {
		return
	}
	name := filesOf(v.root)[0]
	b.trust[name] = append(b.trust[name], v.public()...)
	if v.root == record.CARoot {
		b.trust[CAChain] = append(b.trust[CAChain], pki.EncodeCerts(v.ca.CAs()...)...)
	}
}

// IsPlaceholders reports whether the bundle is for a review.
func (b *Bundle) IsPlaceholders() bool { return b.roots == nil }

// Stages returns where the roots stand that have been rotated. A review knows of none.
func (b *Bundle) Stages() record.Stages { return b.stages }

// Signer returns a file, such as ca.key, of the version of a root that signs.
func (b *Bundle) Signer(name string) asset.File { return b.files[rootPath(name)] }

// Trusted returns a public file, such as ca.crt, with every version of its root that is trusted. The older comes first,
// so the file is the same from the add to the drop, and nothing has to restart for it at the switch.
func (b *Bundle) Trusted(name string) asset.File {
	if text, isReal := b.trust[name]; isReal {
		return asset.File{Data: text}
	}
	if name == CAChain {
		name = pki.KubernetesCA.Cert()
	}
	return b.Signer(name)
}

// Roots returns a secrets directory that holds these roots alone.
func (b *Bundle) Roots(names ...record.Root) asset.Set {
	files := asset.Set{}
	rotated := rotations{Roots: map[record.Root]lineage{}}
	for _, root := range names {
		files.Add("", b.stored[root])
		if b.stages[root].Step > 0 {
			rotated.Identity = b.Identity()
			rotated.Roots[root] = b.roots.keyrings[root].lineage
		}
	}
	rotated.putIn(files)
	return files
}

// Leaf returns the files of one of the leaves that the bundle was filled for.
func (b *Bundle) Leaf(leaf pki.Leaf) (cert, key asset.File) {
	return b.files[leafPath(leaf)+".crt"], b.files[leafPath(leaf)+".key"]
}

// Inline returns a file as a kubeconfig holds it: in base64, unless it is a placeholder.
func (b *Bundle) Inline(file asset.File) string {
	if b.IsPlaceholders() {
		return strings.TrimSpace(string(file.Data))
	}
	return base64.StdEncoding.EncodeToString(file.Data)
}

// EncryptionKey is a key for the objects in etcd, each of which names the key that it needs.
type EncryptionKey struct {
	Name string
	// Secret is in base64.
	Secret string
}

const firstKeyName = "key-1"

// EncryptionKeys returns the keys that decrypt, of which the first also encrypts, and those that have been dropped.
func (b *Bundle) EncryptionKeys() (trusted, retired []EncryptionKey) {
	if b.IsPlaceholders() {
		return []EncryptionKey{{Name: firstKeyName, Secret: b.Inline(b.Signer(encryptionKey))}}, nil
	}
	k := b.roots.keyrings[record.EncryptionRoot]
	return k.encryptionKeys(k.signerFirst()), k.encryptionKeys(k.retired)
}

func (k *keyring) encryptionKeys(versions []*version) []EncryptionKey {
	var keys []EncryptionKey
	for _, v := range versions {
		key := EncryptionKey{Name: "key-" + v.id(), Secret: base64.StdEncoding.EncodeToString(v.symmetric)}
		if k.isFirst(v) {
			key.Name = firstKeyName
		}
		keys = append(keys, key)
	}
	return keys
}

// Identity returns a fingerprint of each root that the cluster was made with, by which an output knows its own secrets.
func (b *Bundle) Identity() map[string]string {
	if b.IsPlaceholders() {
		return nil
	}
	return b.roots.fingerprints()
}

func (r *roots) fingerprints() map[string]string {
	if r.identity != nil {
		return r.identity
	}
	identity := map[string]string{}
	for root, k := range r.keyrings {
		files, _ := k.signer.encode() // a render fails if that does
		for _, name := range filesOf(root) {
			identity[name] = pki.Fingerprint(files[name])
		}
	}
	return identity
}

func leafPath(leaf pki.Leaf) string {
	if leaf.Node == "" {
		return path.Join(leavesDir, leaf.Name)
	}
	return path.Join(leavesDir, "nodes", leaf.Node, leaf.Name)
}
