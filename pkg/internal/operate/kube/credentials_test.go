package kube_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// serveTLS starts an API server on loopback whose certificate has one name. It also returns the CA's certificate.
func serveTLS(t *testing.T, name string) (*httptest.Server, []byte) {
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: time.Hour, Now: time.Now()}
	ca, err := issuer.NewCA(pki.KubernetesCA)
	check(t, err)
	leaf, err := issuer.Issue(pki.Leaf{User: "server", Serves: []string{name}}, ca)
	check(t, err)
	server := httptest.NewUnstartedServer(kubetest.New(t))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // some handshakes are meant to fail
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Cert.Raw}, PrivateKey: leaf.Key}},
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, pki.EncodeCerts(ca.Cert)
}

func TestDialTakesTheURLsNameOrKubernetes(t *testing.T) {
	for name, trusted := range map[string]bool{"127.0.0.1": true, "kubernetes": true, "other.example.com": false} {
		server, ca := serveTLS(t, name)
		client, err := kube.FromPEM(ca, nil, nil).Dial(t.Context(), server.URL)
		check(t, err)
		wantEqual(t, "a certificate for "+name+" is trusted", client.Probe(t.Context(), "/readyz") == nil, trusted)
	}
}

func TestDialFindsTheNameAfterAFailedRequest(t *testing.T) {
	server, ca := serveTLS(t, "kubernetes")
	over, cancel := context.WithCancel(t.Context())
	cancel()
	client, err := kube.FromPEM(ca, nil, nil).Dial(over, server.URL)
	check(t, err)
	check(t, client.Apply(t.Context(), parse(t, settings, "a: b")))
}

func TestOnlyConnectLoopbackTakesAnotherCA(t *testing.T) {
	server, _ := serveTLS(t, "127.0.0.1")
	_, otherCA := serveTLS(t, "127.0.0.1")
	credentials := kube.FromPEM(otherCA, nil, nil)
	local, err := credentials.ConnectLoopback(int(netip.MustParseAddrPort(server.Listener.Addr().String()).Port()))
	check(t, err)
	check(t, local.Probe(t.Context(), "/healthz"))

	dialled, err := credentials.Dial(t.Context(), server.URL)
	check(t, err)
	connected, err := credentials.Connect(server.URL)
	check(t, err)
	for _, client := range []*kube.Client{dialled, connected} {
		_, err := client.Text(t.Context(), "/version")
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); !unknown {
			t.Errorf("got %v, want an unknown authority", err)
		}
	}
}

// hosts is a transport that notes where each request would go, and sends none.
type hosts []string

func (h *hosts) RoundTrip(r *http.Request) (*http.Response, error) {
	*h = append(*h, r.URL.Host)
	return nil, errors.New("not sent")
}

func TestConnectWildcardDialsAnAddressThatNoServerBinds(t *testing.T) {
	var dialled hosts
	client, err := kube.FromTransport(&dialled).ConnectWildcard(6443)
	check(t, err)
	_, _ = client.Text(t.Context(), "/version")
	wantEqual(t, "the hosts", dialled, hosts{"127.0.0.2:6443"})
}

func TestLoadTakesTheCAOfAKubeconfig(t *testing.T) {
	server, ca := serveTLS(t, "127.0.0.1")
	file := filepath.Join(t.TempDir(), "kubeconfig")
	if _, err := kube.Load(file); !strings.Contains(fmt.Sprint(err), "reading "+file) {
		t.Errorf("with no file: got %v", err)
	}
	const kubeconfig = `
current-context: a
contexts: [{name: a, context: {cluster: a}}]
clusters: [{name: a, cluster: {server: "https://unused.invalid", certificate-authority-data: %s}}]
`
	check(t, os.WriteFile(file, fmt.Appendf(nil, kubeconfig, base64.StdEncoding.EncodeToString(ca)), 0o600))
	credentials, err := kube.Load(file)
	check(t, err)
	client, err := credentials.Connect(server.URL)
	check(t, err)
	check(t, client.Probe(t.Context(), "/readyz"))
}
