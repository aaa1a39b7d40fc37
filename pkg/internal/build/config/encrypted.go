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
	plaintexts := map[string]string{} // by ciphertext, since a hardware key may want a touch for each
	for _, t := range c.texts {
		if !t.known {
			continue
		}
		name := files.Resolve(t.path)
		if t.secret && agefile.HasExtension(t.path) {
			if files.SkipEncrypted {
				c.unopened = append(c.unopened, name)
				if err := agefile.Check(name, []byte(t.value)); err != nil {
					return err
				}
				t.forget()
				continue
			}
			if _, done := plaintexts[t.value]; !done {
				plaintext, err := files.Keys.Decrypt(name, []byte(t.value))
				if err != nil {
					return err
				}
				plaintexts[t.value] = string(plaintext)
			}
			t.value = plaintexts[t.value]
			name = "what " + name + " decrypts to"
		}
		c.refuseCiphertext(t, name)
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
