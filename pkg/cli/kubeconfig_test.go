package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func (p project) issueKubeconfig(wantStatus int, args ...string) (out, messages string) {
	p.t.Helper()
	return p.run(wantStatus, "", append([]string{"kubeconfig", "--assets", p.path("out")}, args...)...)
}

// client returns what client-go makes of a kubeconfig, and its certificate, which the API server has to accept.
func (p project) client(kubeconfig string) (*rest.Config, *x509.Certificate) {
	p.t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	p.check(err)
	pair, err := tls.X509KeyPair(config.CertData, config.KeyData)
	p.check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(p.read("out/tls/kube-apiserver/ca.crt")))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	p.check(err)
	return config, pair.Leaf
}

func TestAKubeconfigForOnePerson(t *testing.T) {
	p := newProject(t, several)
	p.render(0)
	before := p.files("out")
	admin, _ := p.client(p.read("out/auth/kubeconfig"))
	for lifetime, flags := range map[time.Duration][]string{8 * time.Hour: nil, 48 * time.Hour: {"--for", "2d"}} {
		out, said := p.issueKubeconfig(0, append(flags, "--user", "Zoë: #1", "--group", "ops", "--group", "a, b")...)
		wantIn(t, said, "cannot be revoked")
		config, cert := p.client(out)
		if config.Host != admin.Host || !slices.Equal(config.CAData, admin.CAData) || slices.Equal(config.KeyData, admin.KeyData) {
			t.Errorf("want the admin's cluster and a key of its own, got:\n%s", out)
		}
		groups := slices.Sorted(slices.Values(cert.Subject.Organization))
		if cert.Subject.CommonName != "Zoë: #1" || !slices.Equal(groups, []string{"a, b", "ops"}) {
			t.Errorf("the subject is %s", cert.Subject)
		}
		if left := time.Until(cert.NotAfter); left > lifetime || left < lifetime-time.Hour {
			t.Errorf("it is valid for %s, want %s", left, lifetime)
		}
	}
	if names := changed(before, p.files("out")); names != nil {
		t.Errorf("changed %v", names)
	}
	_, said := p.issueKubeconfig(0, "--user", "a", "--for", "9000d")
	wantIn(t, said, "the cluster's CA expires sooner")
}

func TestWhatKubeconfigRefuses(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	for want, args := range map[string]string{
		`"user" not set`:         "--group a",
		"the name is empty":      "--user a --group=",
		"at least a minute":      "--user a --for 0s",
		"--allow system-masters": "--user a --group b --group system:masters",
	} {
		out, said := p.issueKubeconfig(2, strings.Fields(args)...)
		wantIn(t, said, want)
		if out != "" {
			t.Errorf("%s printed %q", args, out)
		}
	}
	out, _ := p.issueKubeconfig(0, "--user", "a", "--group", "system:masters", "--allow", "system-masters")
	if _, cert := p.client(out); !slices.Equal(cert.Subject.Organization, []string{"system:masters"}) {
		t.Errorf("the subject is %s", cert.Subject)
	}

	review := newProject(t, single)
	review.render(0, "--review")
	_, said := review.issueKubeconfig(2, "--user", "a")
	wantIn(t, said, "this is a review output")
}
