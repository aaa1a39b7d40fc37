// Package receipt is what a node's last finished installation wrote, so that a node which is behind its config can
// be told from one that was edited by hand. It is a stored format, and only ever gains keys.
package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// Receipt is the contents of paths.Receipt. A node that only its first boot, or release 0.1.0, has set up has none.
type Receipt struct {
	// Config is the Digest of the node config's file. It is empty while only a part of that is installed.
	Config string `json:"config"`
	// Files has the regular files that the node has from it, by path.
	Files map[string]Digests `json:"files"`
}

// Digests are those of one file. They differ if the installation adapted it to the host.
type Digests struct {
	Rendered string `json:"rendered"`
	Written  string `json:"written"`
}

// Digest returns the SHA-256 of data, in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Parse reads the text of paths.Receipt.
func Parse(text []byte) (Receipt, error) {
	var receipt Receipt
	if err := yaml.Unmarshal(text, &receipt); err != nil {
		return Receipt{}, fmt.Errorf("%s is damaged; install again: %w", paths.Receipt, err)
	}
	return receipt, nil
}
