package secrets

import (
	"bytes"
	"path"

	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// leastSizes are those of PEM files, by their extension.
var leastSizes = map[record.KeyAlgorithm]map[string]int{
	record.ECDSAP256: {".crt": 560, ".key": 241, ".pub": 178},
	record.RSA2048:   {".crt": 1095, ".key": 1700, ".pub": 451},
	record.RSA4096:   {".crt": 1785, ".key": 3268, ".pub": 800},
}

// Sample returns a bundle of filler in which each file is nearly as long as the real one, and
// no longer. With it a node config can be measured without the secrets.
func Sample(leaves []pki.Leaf, algorithm record.KeyAlgorithm) *Bundle {
	b := Placeholders(leaves)
	filler := func(name string) []byte { return bytes.Repeat([]byte("x"), leastSizes[algorithm][path.Ext(name)]) }
	for name := range b.files {
		b.put(name, filler(name))
	}
	b.roots = &roots{keyrings: map[record.Root]*keyring{}}
	for _, root := range record.Roots {
		for _, name := range filesOf(root) {
			b.putRoot(root, name, filler(name))
		}
	}
	for _, root := range []record.Root{record.EncryptionRoot, record.TokensRoot} {
		v := &version{root: root, symmetric: make([]byte, symmetricKeySize)}
		b.roots.keyrings[root] = onlyVersion(v)
		b.putRoot(root, filesOf(root)[0], v.public())
	}
	return b
}
