package config

import (
	"errors"
	"strings"

	"golang.org/x/crypto/ssh"
)

// SSHKey is one line of an authorized_keys file.
type SSHKey string

func (k *SSHKey) UnmarshalText(text []byte) error {
	line := strings.TrimSpace(string(text))
	_, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	switch {
	case strings.Contains(line, "PRIVATE KEY"):
		return errors.New("this is a private key; give the line in its .pub file")
	case strings.ContainsAny(line, "\r\n"):
		return errors.New("a key is one line; give each key as an item of the list")
	case err != nil:
		return errors.New("not an SSH public key; " +
			"give the whole line in the .pub file, such as ssh-ed25519 AAAA... you@example.com")
	}
	*k = SSHKey(line)
	return nil
}
