package renew_test

import (
	"crypto/x509"
	"io"
	"path"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

func (f *fixture) nextPhase() {
	f.run("rotate", "all", "--secrets", f.out+"/secrets")
	f.run("--config", "../../../../examples/minimal/cluster.yaml", "--out", f.out)
}

func (f *fixture) wantTrusted(when string) {
	f.t.Helper()
	for _, leaf := range pki.NodeLeaves(f.node.Identity) {
		stem := path.Join(paths.Keys, string(leaf.Holder), leaf.Name)
		options := x509.VerifyOptions{
			Roots:       x509.NewCertPool(),
			CurrentTime: f.Time.Now(),
			KeyUsages:   []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
		}
		options.Roots.AppendCertsFromPEM([]byte(f.Text(paths.Keys + "/kube-apiserver/" + leaf.CA.Cert())))
		cert, _ := pki.ParseCert([]byte(f.Text(stem + ".crt")))
		key, _ := pki.ParseKey([]byte(f.Text(stem + ".key")))
		if _, err := cert.Verify(options); err != nil || !(pki.Pair{Cert: cert, Key: key}).Matches() {
			f.t.Errorf("%s: %s is not trusted, or has another key: %v", when, leaf.Name, err)
		}
	}
}

func TestANodeFollowsARotation(t *testing.T) {
	f := newFixture(t)
	stolenKey := f.Text(apiServer + ".key")
	stolenCert := f.Text(apiServer + ".crt")
	f.nextPhase()
	f.install()
	f.expect("at the add", &f.rec, 0)

	f.nextPhase()
	f.install()
	f.expect("at the switch", &f.rec, 0)
	// As a power cut in the middle of the install would leave it.
	f.Put(apiServer+".key", stolenKey)
	f.Put(apiServer+".crt", stolenCert)
	f.expect("with a certificate of the old CA", &f.rec, 1)
	if f.Text(apiServer+".key") == stolenKey || len(pki.CertsIn([]byte(f.Text(apiServer+".crt")))) != 2 {
		t.Error("the new CA has certified the old key, or is not cross-signed")
	}
	f.wantTrusted("at the switch")

	f.nextPhase()
	install := []string{"install", "--from", f.out + "/machines/solo-1.ign", "--root", f.Root}
	if cli.Run(t.Context(), install, cli.Streams{Out: io.Discard, Err: io.Discard}) != 2 {
		t.Error("an install by hand drops a version unasked")
	}
	f.run(append(install, "--allow", "rotation")...)
	f.expect("at the drop, for the cross certificate", &f.rec, 1)
	f.wantTrusted("at the drop")
	if cert := f.Text(apiServer + ".crt"); strings.Count(cert, "BEGIN") != 1 {
		t.Errorf("the API server presents:\n%s", cert)
	}
}
