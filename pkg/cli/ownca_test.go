package cli_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

const withOwnCA = single + "pki: {ca: {cert: {file: ca.crt}, key: {secretFile: ca.key}}}\n"

type authority struct {
	cert *x509.Certificate
	key  crypto.Signer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newECDSA() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// newAuthority is self-signed if parent is nil.
func newAuthority(name string, key crypto.Signer, parent *authority, change func(*x509.Certificate)) *authority {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-48 * time.Hour),
		NotAfter:              time.Now().AddDate(5, 0, 0),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	if change != nil {
		change(template)
	}
	if parent == nil {
		parent = &authority{template, key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, parent.cert, key.Public(), parent.key))
	return &authority{must(x509.ParseCertificate(der)), key}
}

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func (a *authority) certPEM() string { return asPEM("CERTIFICATE", a.cert.Raw) }
func (a *authority) keyPEM() string {
	return asPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(a.key)))
}

func asWindowsSavesIt(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(text, "\n", "\r\n"))) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestOwnCAInEveryForm(t *testing.T) {
	ecKey, rsaKey := newECDSA(), must(rsa.GenerateKey(rand.Reader, 2048))
	root := newAuthority("root", rsaKey, nil, nil)
	upper := newAuthority("upper", newECDSA(), root, nil)
	own := newAuthority("own", ecKey, upper, nil)
	sec1 := asPEM("EC PARAMETERS", []byte{6}) + asPEM("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(ecKey)))
	for name, test := range map[string]struct {
		cert, key   string
		ca, trusted *authority
	}{
		"PKCS #1":       {root.certPEM(), asPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)), root, root},
		"PKCS #8, RSA":  {asWindowsSavesIt(root.certPEM()), asWindowsSavesIt(root.keyPEM()), root, root},
		"SEC 1, upward": {own.certPEM() + upper.certPEM() + root.certPEM(), sec1, own, root},
		"downward":      {root.certPEM() + upper.certPEM() + own.certPEM(), own.keyPEM(), own, root},
		"no chain":      {own.certPEM(), own.keyPEM(), own, upper},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, withOwnCA)
			p.write("ca.crt", test.cert)
			p.write("ca.key", test.key)
			p.render(0)
			// With more than this, any certificate from the chain's other CAs would be a client's.
			if p.read("out/tls/kube-apiserver/ca.crt") != test.ca.certPEM() {
				t.Error("the API server trusts something other than the CA alone")
			}
			for _, trusted := range []*authority{test.ca, test.trusted} {
				files := p.files("out/tls/kube-apiserver")
				server := endpoint{cert: files["apiserver.crt"], key: files["apiserver.key"]}
				p.check(handshake(endpoint{ca: trusted.certPEM()}, server, "https://kubernetes.default.svc"))
			}
			wantIn(t, p.render(0), "is up to date")
			p.write("cluster.yaml", single) // the secrets keep it
			p.render(0)
			if p.read("out/tls/kube-apiserver/ca.crt") != test.ca.certPEM() {
				t.Error("the CA changed when pki.ca was removed")
			}
		})
	}
}

func TestOwnCAErrors(t *testing.T) {
	type files struct{ cert, key string }
	with := func(change func(*x509.Certificate)) files {
		a := newAuthority("own", newECDSA(), nil, change)
		return files{a.certPEM(), a.keyPEM()}
	}
	root := newAuthority("root", newECDSA(), nil, nil)
	intermediate := newAuthority("own", newECDSA(), root, nil)
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	edwards := newAuthority("ed", edKey, nil, nil)
	legacy := pem.EncodeToMemory(&pem.Block{
		Type:    "RSA PRIVATE KEY",
		Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"},
		Bytes:   []byte{1},
	})
	serverOnly := []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	for _, test := range []struct {
		files
		want string
	}{
		{files{root.certPEM(), asPEM("ENCRYPTED PRIVATE KEY", []byte{1})}, "pki.ca.key: the key is encrypted"},
		{files{root.certPEM(), string(legacy)}, "pki.ca.key: the key is encrypted"},
		{files{root.certPEM(), asPEM("PRIVATE KEY", []byte{1})}, "pki.ca.key: the key is damaged"},
		{files{root.certPEM(), asWindowsSavesIt(root.keyPEM())[2:]}, "UTF-16 with no byte order mark"},
		{files{root.certPEM(), with(nil).key}, "the key of another certificate: it does not match"},
		{files{root.certPEM() + intermediate.certPEM(), root.keyPEM()}, "higher in the chain"},
		{files{root.certPEM() + with(nil).cert, root.keyPEM()}, "not one chain"},
		{files{root.certPEM() + root.keyPEM(), root.keyPEM()}, "holds a private key"},
		{files{root.certPEM(), root.certPEM()}, "expected a private key"},
		{files{edwards.certPEM(), edwards.keyPEM()}, "expected RSA"},
		{with(func(c *x509.Certificate) { c.IsCA = false }), "is not a CA"},
		{with(func(c *x509.Certificate) { c.KeyUsage = x509.KeyUsageCRLSign }), "lacks keyCertSign"},
		{with(func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }), "expired on"},
		{with(func(c *x509.Certificate) { c.NotBefore = time.Now().Add(time.Hour) }), "is not valid before"},
		{with(func(c *x509.Certificate) { c.PermittedDNSDomains = []string{"example.com"} }), "rule out kubernetes, "},
		{with(func(c *x509.Certificate) { c.ExtKeyUsage = serverOnly }), "serverAuth or clientAuth"},
	} {
		p := newProject(t, withOwnCA)
		p.write("ca.crt", test.cert)
		p.write("ca.key", test.key)
		wantIn(t, p.render(2), "cluster.yaml:8:", test.want)
	}

	p := newProject(t, single)
	p.render(0)
	p.write("cluster.yaml", withOwnCA)
	p.write("ca.crt", root.certPEM())
	p.write("ca.key", root.keyPEM())
	wantIn(t, p.render(2, "--new-secrets"), "another CA than pki.ca")
}
