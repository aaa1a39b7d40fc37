package agefile

import (
	"errors"
	"sync"

	"filippo.io/age"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

func (k *Keyring) askPassphrase(name string) (string, error) {
	passphrase, err := k.terminal.Passphrase("Enter the passphrase of " + name + ":")
	if err != nil {
		return "", diag.Position{File: name}.Errorf(
			"this key needs its passphrase, which only a terminal can give: %v", err)
	}
	return passphrase, nil
}

func wrongPassphrase(name string) error {
	return diag.Position{File: name}.Errorf("the passphrase is wrong, or this key is damaged")
}

// protectedKeys is an identity file that `age --passphrase` has encrypted. Calling it opens the file.
type protectedKeys func() ([]age.Identity, error)

func (open protectedKeys) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	identities, err := open()
	if err != nil {
		return nil, err
	}
	for _, identity := range identities {
		fileKey, err := identity.Unwrap(stanzas)
		if !errors.Is(err, age.ErrIncorrectIdentity) {
			return fileKey, err
		}
	}
	return nil, age.ErrIncorrectIdentity
}

func (k *Keyring) addProtected(name string, file []byte) error {
	binary, err := dearmor(name, file)
	if err != nil {
		return err
	}
	open := sync.OnceValues(func() ([]age.Identity, error) { return k.openProtected(name, binary) })
	k.identities = append(k.identities, protectedKeys(open))
	return nil
}

func (k *Keyring) openProtected(name string, binary []byte) ([]age.Identity, error) {
	passphrase, err := k.askPassphrase(name)
	if err != nil {
		return nil, err
	}
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return nil, wrongPassphrase(name)
	}
	text, err := decrypt(binary, identity)
	if err != nil {
		return nil, wrongPassphrase(name)
	}
	return k.parseIdentities(name, text)
}
