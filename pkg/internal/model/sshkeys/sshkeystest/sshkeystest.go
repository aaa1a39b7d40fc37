// Package sshkeystest makes SSH keys for tests.
package sshkeystest

import (
	"crypto/sha256"
	"encoding/base64"
)

// Key returns a line of authorized_keys that has the name as its comment. One name always gives the same key.
func Key(name string) string {
	point := sha256.Sum256([]byte(name))
	blob := append([]byte("\x00\x00\x00\x0bssh-ed25519\x00\x00\x00\x20"), point[:]...)
	return "ssh-ed25519 " + base64.StdEncoding.EncodeToString(blob) + " " + name
}

// Keys returns the key of each letter.
func Keys(letters string) []string {
	var keys []string
	for _, letter := range letters {
		keys = append(keys, Key(string(letter)))
	}
	return keys
}

// File returns a file with the key of each letter.
func File(letters string) string {
	var text string
	for _, key := range Keys(letters) {
		text += key + "\n"
	}
	return text
}
