// Package ciphertext recognises the files of the tools with which people encrypt a repository. It goes by a file's own
// structure, so a document that only quotes such a file is plaintext.
package ciphertext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// Tool is a program that encrypts files.
type Tool string

// The tools that are recognised.
const (
	Age          Tool = "age"
	AnsibleVault Tool = "Ansible Vault"
	GitCrypt     Tool = "git-crypt"
	SOPS         Tool = "SOPS"
)

const (
	sopsValue   = "ENC[AES256_GCM,"
	vaultHeader = "$ANSIBLE_VAULT;"
)

// formats has how each tool's files begin, and the command that decrypts one.
var formats = []struct {
	tool    Tool
	headers []string
	command string
}{
	{Age, []string{"age-encryption.org/v", "-----BEGIN AGE ENCRYPTED FILE-----"}, "age --decrypt"},
	{AnsibleVault, []string{vaultHeader}, "ansible-vault decrypt"},
	{GitCrypt, []string{"\x00GITCRYPT\x00"}, "git-crypt unlock"},
	{SOPS, []string{sopsValue}, "sops decrypt"},
}

// Detect returns the tool that has encrypted a file or some of its values, or "" for plaintext.
func Detect(data []byte) Tool {
	if hasByteOrderMark(data) {
		data = textfile.Decode(data)
	}
	start := bytes.TrimLeft(data, " \t\r\n")
	for _, format := range formats {
		if slices.ContainsFunc(format.headers, func(h string) bool { return bytes.HasPrefix(start, []byte(h)) }) {
			return format.tool
		}
	}
	switch {
	case bytes.Contains(data, []byte(sopsValue)) && hasSOPSMetadata(data):
		return SOPS
	case bytes.Contains(data, []byte(vaultHeader)) && hasVaultValue(data):
		return AnsibleVault
	}
	return ""
}

// Refuse returns an error if a file is encrypted. Its text follows the file's name, or "this file".
func Refuse(data []byte) error {
	tool := Detect(data)
	for _, format := range formats {
		if format.tool == tool {
			return fmt.Errorf("is encrypted by %s, and plaintext is expected; decrypt it with `%s`",
				tool, format.command)
		}
	}
	return nil
}

func hasByteOrderMark(data []byte) bool {
	marks := []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) })
}

// hasSOPSMetadata looks at the top level of YAML, dotenv, INI and JSON. SOPS stores any other file as JSON.
func hasSOPSMetadata(data []byte) bool {
	if regexp.MustCompile(`(?m)^(sops:|sops_\w+=|\[sops\])`).Match(data) {
		return true
	}
	var top map[string]json.RawMessage
	return json.Unmarshal(data, &top) == nil && top["sops"] != nil
}

// hasVaultValue finds what `ansible-vault encrypt_string` prints.
func hasVaultValue(data []byte) bool {
	documents, _ := yamldoc.Parse(data) // what is not YAML has no tags
	return slices.ContainsFunc(documents, hasVaultTag)
}

func hasVaultTag(node *yaml.Node) bool {
	return node.Tag == "!vault" || slices.ContainsFunc(node.Content, hasVaultTag)
}
