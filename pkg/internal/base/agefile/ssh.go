package agefile

import (
	"errors"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

func (k *Keyring) addSSH(name string, text []byte) error {
	identity, public, err := k.parseSSH(name, text)
	if err != nil {
		return diag.Position{File: name}.Errorf("expected an SSH key of the type Ed25519 or RSA: %v", err)
	}
	k.identities = append(k.identities, identity)
	k.public = append(k.public, string(ssh.MarshalAuthorizedKey(public)))
	return nil
}

func (k *Keyring) parseSSH(name string, text []byte) (age.Identity, ssh.PublicKey, error) {
	signer, err := ssh.ParsePrivateKey(text)
	if missing, isProtected := errors.AsType[*ssh.PassphraseMissingError](err); isProtected {
		identity, err := k.parseProtectedSSH(name, text, missing.PublicKey)
		return identity, missing.PublicKey, err
	}
	if err != nil {
		return nil, nil, err
	}
	identity, err := agessh.ParseIdentity(text)
	return identity, signer.PublicKey(), err
}

// protectedSSH tells a failure of the key from one of the file, which agessh reports alike.
type protectedSSH struct {
	key *agessh.EncryptedSSHIdentity
	// failure is what an error means, if the passphrase was asked for.
	failure error
}

func (p *protectedSSH) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	p.failure = nil
	fileKey, err := p.key.Unwrap(stanzas)
	if err != nil && p.failure != nil {
		return nil, p.failure
	}
	return fileKey, err
}

func (k *Keyring) parseProtectedSSH(name string, text []byte, public ssh.PublicKey) (age.Identity, error) {
	if public == nil {
		return nil, errors.New("this one has a passphrase in the old PEM format; `ssh-keygen -p -f FILE` converts it")
	}
	p := &protectedSSH{}
	ask := func() ([]byte, error) {
		passphrase, err := k.askPassphrase(name)
		p.failure = err
		if err == nil {
			p.failure = wrongPassphrase(name)
		}
		return []byte(passphrase), err
	}
	var err error
	p.key, err = agessh.NewEncryptedSSHIdentity(public, text, ask)
	return p, err
}
