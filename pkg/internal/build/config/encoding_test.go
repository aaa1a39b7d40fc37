package config

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/renderer/renderer/pkg/internal/model/pki"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// loadWithFile loads a config that may name the file f.
func loadWithFile(t *testing.T, config, contents string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f"), []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("c.yaml", []byte(base+config), Files{Dir: dir, OpenSecrets: true})
}

func newCertPEM(t *testing.T) string {
	t.Helper()
	ca, err := pki.Issuer{Now: time.Now()}.NewCA(pki.KubernetesCA)
	if err != nil {
		t.Fatal(err)
	}
	return string(pki.EncodeCerts(ca.Cert))
}

const (
	withPassword = "images: {credentials: [{registry: a.test, username: u, password: {secretFile: f}}]}\n"
	withProxy    = "proxy: {https: {secretFile: f}}\n"
	withCA       = "trustedCAs: [{file: f}]\n"
	withPolicy   = "  apiServer: {audit: {enabled: true, policy: {file: f}}}\n"
	policy       = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: None}]\n"
)

func TestFilesUsedAsTextInEveryEncoding(t *testing.T) {
	cert := newCertPEM(t)
	for name, save := range map[string]func(string) string{
		"UTF-8":            func(s string) string { return s },
		"UTF-8 with mark":  func(s string) string { return "\ufeff" + s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16 LE":        func(s string) string { return inUTF16(binary.LittleEndian, "\ufeff"+s) },
		"UTF-16 BE":        func(s string) string { return inUTF16(binary.BigEndian, "\ufeff"+s) },
		"Latin-1 comments": func(s string) string { return strings.ReplaceAll(s, "# café", "# caf\xe9") },
	} {
		t.Run(name, func(t *testing.T) {
			c, err := loadWithFile(t, withPassword, save("pä\ufffdss\n"))
			if err != nil || c.Images.Credentials[0].Password.Line() != "pä\ufffdss" {
				t.Errorf("the password was misread: %v", err)
			}
			c, err = loadWithFile(t, withCA, save("# café\n# -----BEGIN an old one\n"+cert))
			if err != nil || strings.Join(Certificates(c.TrustedCAs[0]), "") != cert {
				t.Errorf("the certificate was misread: %v", err)
			}
			c, err = loadWithFile(t, withPolicy, save("# café\n"+policy))
			if err != nil || !bytes.HasSuffix(c.ControlPlane.APIServer.Audit.Policy.Decoded(), []byte(policy)) {
				t.Errorf("the policy was misread: %v", err)
			}
		})
	}
}

func TestFilesThatCannotBeReadAsText(t *testing.T) {
	cert := newCertPEM(t)
	const noMark = "f:1: this file holds NUL bytes, so it is in UTF-16 with no byte order mark"
	const staticPod = "  files: [{path: /etc/kubernetes/manifests/a.yaml, contents: {file: f}}]\n"
	for _, test := range []struct{ config, contents, want string }{
		{withPassword, "hunter\xe9", "password: f:1: this line is not UTF-8"},
		{withPassword, inUTF16(binary.LittleEndian, "hunter"), noMark},
		{withProxy, "http://u:hunter\xe9@a.test", "https: f:1: this line is not UTF-8"},
		{withCA, inUTF16(binary.BigEndian, cert), noMark},
		{withCA, cert + strings.Replace(cert, "\nMI", "\n\xa0I", 1), "this line is not UTF-8"},
		{withCA, cert + cert[:100], "a certificate in this is damaged"},
		{withPolicy, policy + "omitStages: [caf\xe9]\n", "f:4: this line is not UTF-8"},
		{staticPod, "kind: Pod\n# caf\xe9\n", "f:2: this line is not UTF-8"},
	} {
		_, err := loadWithFile(t, test.config, test.contents)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestFilesForMachinesStayBytes(t *testing.T) {
	const contents = "\xff\xfe\x00caf\xe9\r\n"
	c, err := loadWithFile(t, "  files: [{path: /etc/a, contents: {file: f}}]\n", contents)
	if err != nil || c.ControlPlane.Files[0].Contents.String() != contents {
		t.Errorf("the file was refused or changed: %v", err)
	}
}

func TestTypographyIsKeptWhereAnyTextIsValid(t *testing.T) {
	for text, wantWarning := range map[string]bool{
		"– the spare rack":     false,
		"—":                    false,
		"“Blue” is the spare":  false,
		"’t Hooft":             false,
		"“hunter”":             true,
		"\u00a0indented":       true,
		"with a space\u200b":   true,
		"with\u00a0a space in": false,
	} {
		c, err := loadWithFile(t, "  files:\n    - path: /etc/a\n      contents: "+text+"\n", "")
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if got := c.ControlPlane.Files[0].Contents.String(); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
		if warnings := c.Source.Diagnostics(); (len(warnings) > 0) != wantWarning {
			t.Errorf("%q: want a warning: %v, got: %v", text, wantWarning, warnings)
		}
	}
}

func TestTypographyIsNamedWhereItIsWrong(t *testing.T) {
	for config, want := range map[string]string{
		"  labels: {a: “b”}\n":         "curly quote",
		"  labels: {“a”: b}\n":         "curly quote",
		"  kubelet: {maxPods: −1}\n":   "typographic dash",
		"pools:\n  – name: a\n":        "typographic dash",
		"network:\n  mtu:\u00a01400\n": "no-break",
		"overlays:\n  – a\n":           "warning: overlays: this starts with a typo",
	} {
		c, err := loadWithFile(t, config, "")
		if err == nil {
			err = c.Source.Diagnostics()
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q, for:\n%s", err, want, config)
		}
	}
}
