// Package agefile reads and writes files that are encrypted with age, and the keys for them, as the age command does.
//
// It writes ASCII armor. That survives git's conversion of line endings, and a merge leaves its conflict markers in
// it, where git would quietly keep one side of a binary file.
//
// An error is a diag.Diagnostics unless a plugin has failed, and never quotes a private key.
package agefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
)

// HasExtension reports whether a file is named as an age file.
func HasExtension(name string) bool { return strings.HasSuffix(name, ".age") }

// Encrypt returns a file that each of the recipients can decrypt. name is what messages call it.
func Encrypt(name string, plaintext []byte, to Recipients) ([]byte, error) {
	var keys []age.Recipient
	for _, recipient := range to {
		keys = append(keys, recipient.key)
	}
	var file bytes.Buffer
	armored := armor.NewWriter(&file)
	w, err := age.Encrypt(armored, keys...)
	if isPluginFailure(err) {
		return nil, fmt.Errorf("encrypting %s: %w", name, err)
	}
	if err != nil {
		return nil, diag.Position{File: name}.Errorf("%v", err)
	}
	_, err = w.Write(plaintext)
	err = errors.Join(err, w.Close(), armored.Close())
	return file.Bytes(), err
}

// Check finds what is wrong with a file as far as that takes no key.
func Check(name string, file []byte) error {
	_, err := dearmor(name, file)
	return err
}

// ErrNoMatch is among the errors of Decrypt if the file is not encrypted to any of the identities.
var ErrNoMatch = errors.New("no identity matches")

// Decrypt returns the plaintext, once all of it has proved intact.
func (k *Keyring) Decrypt(name string, file []byte) ([]byte, error) {
	at := diag.Position{File: name}
	binary, err := dearmor(name, file)
	if err != nil {
		return nil, err
	}
	if k.IsEmpty() {
		return nil, at.Errorf("this is encrypted; name your private key with --identity, " +
			"or use --review, which needs none")
	}
	plaintext, err := decrypt(binary, k.identities...)
	_, noMatch := errors.AsType[*age.NoIdentityMatchError](err)
	_, isBadKey := diag.As(err)
	switch {
	case err == nil || isBadKey:
		return plaintext, err
	case noMatch:
		return nil, errors.Join(ErrNoMatch, at.Errorf(
			"no key in %s opens this; use another --identity, or have someone who can open it add you as a recipient",
			strings.Join(k.files, " or ")))
	case isPluginFailure(err):
		return nil, fmt.Errorf("decrypting %s: %w", name, err)
	}
	return nil, damaged(name, err.Error())
}

func decrypt(binary []byte, identities ...age.Identity) ([]byte, error) {
	r, err := age.Decrypt(bytes.NewReader(binary), identities...)
	if err != nil {
		return nil, err
	}
	plaintext, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return plaintext, nil
}

// dearmor returns a file in age's binary form, with a well-formed header. It passes on no error of the parsers, since
// those quote the file, which may be a secret that was never encrypted.
func dearmor(name string, file []byte) ([]byte, error) {
	at := diag.Position{File: name}
	isBinary := bytes.HasPrefix(file, []byte("age-encryption.org/"))
	text := textfile.Decode(file)
	switch tool := ciphertext.Detect(file); {
	case bytes.HasPrefix(file, []byte("age-encryption.org/v1\r\n")):
		return nil, at.Errorf("the line endings of this binary file have been converted, " +
			"as git may do to a short one; encrypt it with `age --armor`")
	case isBinary:
	case regexp.MustCompile(`(?m)^(<{7}|>{7})`).Match(text):
		return nil, at.Errorf("this has a merge conflict, and encrypted files cannot be merged; " +
			"take one side whole with `git checkout --ours` or `--theirs`, and make the other's change again")
	case len(file) == 0:
		return nil, damaged(name, "it is empty")
	case tool == "":
		return nil, damaged(name, "it does not begin as an age file does")
	case tool != ciphertext.Age:
		return nil, at.Errorf("this is encrypted by %s, and an age file is expected", tool)
	default:
		binary, err := io.ReadAll(armor.NewReader(bytes.NewReader(text)))
		if err != nil {
			return nil, damaged(name, "its armor is cut short or malformed")
		}
		file = binary
	}
	if _, err := age.ExtractHeader(bytes.NewReader(file)); err != nil {
		return nil, damaged(name, "its header is malformed")
	}
	return file, nil
}

func damaged(name, why string) error {
	return diag.Position{File: name}.Errorf("this file is damaged: %s; restore it from git or a backup", why)
}
