package agefile

import (
	"bytes"
	"strings"

	"filippo.io/age"
	"filippo.io/age/plugin"

	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
)

// Keyring is the private keys of one run. It asks for a passphrase only when a file needs that key, and once.
// The zero Keyring has no key and no terminal.
type Keyring struct {
	terminal   Terminal
	files      []string
	identities []age.Identity
	public     []string
}

// NewKeyring returns one that has no key yet.
func NewKeyring(terminal Terminal) *Keyring { return &Keyring{terminal: terminal} }

// IsEmpty reports whether there is no key. A nil Keyring has none.
func (k *Keyring) IsEmpty() bool { return k == nil || len(k.identities) == 0 }

// Own returns the public halves of the keys, as far as they are known without a plugin or a passphrase.
func (k *Keyring) Own() Recipients {
	var own Recipients
	for _, line := range k.public {
		if recipient, err := k.parseRecipient(line); err == nil {
			own = own.With(recipient)
		}
	}
	return own
}

// Add takes the keys of an identity file: age keys and plugins' identities, with or without a passphrase, or
// an SSH key. name is what messages call the file.
func (k *Keyring) Add(name string, file []byte) error {
	k.files = append(k.files, name)
	if ciphertext.Detect(file) == ciphertext.Age {
		return k.addProtected(name, file)
	}
	text := bytes.TrimSpace(textfile.Decode(file))
	if bytes.HasPrefix(text, []byte("-----BEGIN")) {
		return k.addSSH(name, text)
	}
	identities, err := k.parseIdentities(name, file)
	for _, identity := range identities {
		switch identity := identity.(type) {
		case *age.X25519Identity:
			k.public = append(k.public, identity.Recipient().String())
		case *age.HybridIdentity:
			k.public = append(k.public, identity.Recipient().String())
		}
	}
	k.identities = append(k.identities, identities...)
	return err
}

func (k *Keyring) parseIdentities(name string, file []byte) ([]age.Identity, error) {
	var identities []age.Identity
	for number, line := range keyLines(file) {
		at := diag.Position{File: name, Line: number}
		if IsKey(line) && !isPrivateKey(line) {
			return nil, at.Errorf("this is a public key; an identity is the private one")
		}
		identity, err := k.parseIdentity(line)
		if err != nil {
			return nil, at.Errorf("expected an intact age key, a plugin's identity or an SSH private key")
		}
		identities = append(identities, identity)
	}
	if len(identities) == 0 {
		return nil, diag.Position{File: name}.Errorf("this holds no key")
	}
	return identities, nil
}

func (k *Keyring) parseIdentity(line string) (age.Identity, error) {
	switch {
	case strings.HasPrefix(line, "AGE-PLUGIN-"):
		identity, err := plugin.NewIdentity(line, k.terminal.Plugins)
		return pluginIdentity{identity}, err
	case strings.HasPrefix(line, "AGE-SECRET-KEY-PQ-"):
		return age.ParseHybridIdentity(line)
	}
	return age.ParseX25519Identity(line)
}
