// Package secrets is a cluster's identity, the only state that a render keeps.
//
//	roots/format      the version of this layout
//	roots/current/    the CAs and keys, which are never replaced
//	leaves/           certificates, a cache that keeps the output's bytes stable
//	history.json      the cluster's name, and which credentials it has revoked
//
// Other directories in roots/ are reserved for a second set during a rotation.
package secrets

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/big"
	"path"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// Bundle is all the secrets that a render needs, or placeholders for them. It does not change once it is filled,
// and the same bundle always gives the same bytes.
type Bundle struct {
	files asset.Set // by path in the secrets directory
	roots *roots    // nil for placeholders
}

// Placeholders returns a bundle that holds no secret. A certificate's placeholder
// says what it would certify, so that a review shows a change of names.
func Placeholders(leaves []pki.Leaf) *Bundle {
	b := &Bundle{files: asset.Set{formatFile: {Data: []byte(format + "\n")}}}
	for _, name := range rootNames() {
		b.put(rootPath(name), fmt.Appendf(nil, "<%s>\n", name))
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

func (b *Bundle) put(name string, data []byte) {
	b.files[name] = asset.File{Data: data, Secret: path.Ext(name) == ".key"}
}

// IsPlaceholders reports whether the bundle is for a review.
func (b *Bundle) IsPlaceholders() bool { return b.roots == nil }

// Root returns one of the root files by name, such as ca.crt.
func (b *Bundle) Root(name string) asset.File {
	file, present := b.files[rootPath(name)]
	if !present && name == CAChain { // a self-signed CA is its own chain
		return b.Root(pki.KubernetesCA.Cert())
	}
	return file
}

// Roots returns a secrets directory that holds the roots alone.
func (b *Bundle) Roots() asset.Set {
	if _, isOwn := b.files[rootPath(CAChain)]; isOwn {
		return b.SomeRoots(append(rootNames(), CAChain)...)
	}
	return b.SomeRoots(rootNames()...)
}

// SomeRoots returns a part of such a directory.
func (b *Bundle) SomeRoots(names ...string) asset.Set {
	files := asset.Set{formatFile: b.files[formatFile]}
	for _, name := range names {
		files[rootPath(name)] = b.Root(name)
	}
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

// EncryptionKey returns, in base64, the key that encrypts Secrets in etcd.
func (b *Bundle) EncryptionKey() string {
	if b.IsPlaceholders() {
		return b.Inline(b.Root(encryptionKey))
	}
	return base64.StdEncoding.EncodeToString(b.roots.encryption)
}

// Token is a bootstrap token. Its ID is public.
type Token struct{ ID, Secret string }

func (t Token) String() string { return t.ID + "." + t.Secret }

// JoinToken returns a pool's token. It is derived rather than stored, so that a
// new pool needs no new state and every holder of the roots arrives at the same one.
func (b *Bundle) JoinToken(pool string, generation uint) Token {
	pool = inGeneration(pool, generation)
	token := Token{ID: derive(nil, "join-token-id/"+pool, 6), Secret: "<join-token>"}
	if !b.IsPlaceholders() {
		token.Secret = derive(b.roots.token, "join-token/"+pool, 16)
	}
	return token
}

func inGeneration(name string, generation uint) string {
	if generation == 0 {
		return name
	}
	return fmt.Sprint(name, "/", generation)
}

// DeliveryKey returns what the tokens of pointers are derived from. `render serve` gets
// it, so that it can tell a machine that is not rendered yet from a stranger.
func (b *Bundle) DeliveryKey() string {
	if b.IsPlaceholders() {
		return "<delivery-key>"
	}
	return derive(b.roots.token, "delivery-key", 48)
}

// DeliveryToken returns the token that opens the config of one node or pool.
func DeliveryToken(deliveryKey, machine string, generation uint) string {
	return derive([]byte(deliveryKey), "delivery-token/"+inGeneration(machine, generation), 40)
}

// Seal returns what changes with a secret of the user's, yet does not help to guess it.
func (b *Bundle) Seal(secret string) string {
	if b.IsPlaceholders() {
		return ""
	}
	return derive(b.roots.token, "seal/"+secret, 32)
}

// derive returns lower-case letters and digits, the alphabet of bootstrap tokens.
func derive(key []byte, purpose string, length int) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(purpose))
	digits := strings.Repeat("0", length) + new(big.Int).SetBytes(mac.Sum(nil)).Text(36)
	return digits[len(digits)-length:]
}

// Identity returns a fingerprint of each root, by which an output knows its own secrets.
func (b *Bundle) Identity() map[string]string {
	if b.IsPlaceholders() {
		return nil
	}
	identity := map[string]string{}
	for _, name := range rootNames() {
		identity[name] = fingerprint(b.Root(name).Data)
	}
	return identity
}

func fingerprint(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}

func leafPath(leaf pki.Leaf) string {
	if leaf.Node == "" {
		return path.Join(leavesDir, leaf.Name)
	}
	return path.Join(leavesDir, "nodes", leaf.Node, leaf.Name)
}
