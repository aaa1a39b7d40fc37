package ciphertext

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	value   = "ENC[AES256_GCM,data:Tr7o,iv:1=,tag:k=,type:str]"
	armored = "-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n-----END AGE ENCRYPTED FILE-----\n"
	vault   = "$ANSIBLE_VAULT;1.1;AES256\n3962\n"
	inYAML  = "password: " + value + "\nsops:\n  mac: " + value + "\n"
)

func quoted(text string) string { return "data: |\n  " + strings.ReplaceAll(text, "\n", "\n  ") }

func TestDetect(t *testing.T) {
	for text, want := range map[string]Tool{
		"age-encryption.org/v1\n-> X25519 a\n": Age,
		armored:                                Age,
		"\n" + armored:                         Age,
		"\x00GITCRYPT\x00abc":                  GitCrypt,
		vault:                                  AnsibleVault,
		"a:\n- b: !vault |\n    $ANSIBLE_VAULT;1.2;AES256;dev\n    3962\n": AnsibleVault,
		inYAML:                    SOPS,
		"kind: A\n---\n" + inYAML: SOPS,
		"{\n\t\"data\": \"" + value + "\",\n\t\"sops\": {}\n}": SOPS,
		"A=" + value + "\nsops_mac=" + value + "\n":            SOPS,
		"[a]\nb = " + value + "\n\n[sops]\nmac = " + value:     SOPS,

		"":                                 "",
		"-----BEGIN CERTIFICATE-----\n":    "",
		"sops:\n  version: 3\n":            "",
		"# a value looks like " + value:    "",
		`{"a": {"sops": "` + value + `"}}`: "",
		quoted(inYAML):                     "",
		quoted(armored):                    "",
		quoted("a: !vault |\n  " + vault):  "",
	} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), "\ufeff" + text, utf16} {
			if got := Detect([]byte(saved)); got != want {
				t.Errorf("%q: got %q, want %q", saved, got, want)
			}
			if err := Refuse([]byte(saved)); (err == nil) != (want == "") {
				t.Errorf("%q: got the error %v", saved, err)
			}
		}
	}
}
