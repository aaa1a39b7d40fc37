package config

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
)

// decryptTexts gives each secretFile that ends in .age its plaintext, and refuses any other ciphertext. The first
// control-plane node is given the plaintext under another name, and so needs no identity.
func (c *Config) decryptTexts(files Files) error {
	plaintexts := map[string][]byte{} // by file, since a hardware key may want a touch for each
	for _, t := range c.texts {
		name := files.Resolve(t.source, t.path)
		isEncrypted := t.secret && agefile.HasExtension(t.path)
		switch {
		case !t.known:
		case !isEncrypted:
			c.refuseCiphertext(t, name)
		case files.SkipEncrypted:
			if err := agefile.Check(name, []byte(t.value)); err != nil {
				return err
			}
			c.unopened = append(c.unopened, name)
			t.forget()
		default:
			if err := t.decrypt(name, files.Keys, plaintexts); err != nil {
				return err
			}
			c.refuseCiphertext(t, "what "+name+" decrypts to")
		}
	}
	return nil
}

func (t *Text) decrypt(name string, keys *agefile.Keyring, plaintexts map[string][]byte) error {
	if _, done := plaintexts[name]; !done {
		plaintext, err := keys.Decrypt(name, []byte(t.value))
		if err != nil {
			return err
		}
		plaintexts[name] = plaintext
	}
	t.value = string(plaintexts[name])
	if t.value == "" {
		t.source.Warnf("%s decrypts to nothing; was it encrypted from a command that failed?", name)
	}
	return nil
}

func (c *Config) refuseCiphertext(t *Text, name string) {
	err := ciphertext.Refuse([]byte(t.value))
	if err == nil || c.AllowsCiphertext() {
		return
	}
	message := fmt.Sprintf("%s %v", name, err)
	if ciphertext.Detect([]byte(t.value)) == ciphertext.Age {
		message += ", or make it a secretFile that ends in .age"
	}
	t.source.Reject(c.unlessWaived(EncryptedInputs, message))
	t.forget()
}

// forget leaves a value as a review has a secret one.
func (t *Text) forget() {
	t.value = ""
	t.known = false
}

// AllowsCiphertext reports whether encrypted files are to reach the cluster as they are.
func (c *Config) AllowsCiphertext() bool { return slices.Contains(c.Allow, EncryptedInputs) }

// Unopened returns the encrypted files whose contents were not checked, because of Files.SkipEncrypted.
func (c *Config) Unopened() []string { return slices.Compact(slices.Sorted(slices.Values(c.unopened))) }
