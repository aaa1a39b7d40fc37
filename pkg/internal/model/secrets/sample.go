package secrets

import (
	"bytes"
	"path"
	"strings"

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
	b.roots = &roots{encryption: make([]byte, symmetricKeySize)}
	for name := range b.files {
		switch size, isPEM := leastSizes[algorithm][path.Ext(name)]; {
		case strings.HasSuffix(name, "/"+encryptionKey) || strings.HasSuffix(name, "/"+tokenKey):
			b.put(name, encodeSymmetric(b.roots.encryption))
		case isPEM:
			b.put(name, bytes.Repeat([]byte("x"), size))
		}
	}
	return b
}
