package apply_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

func TestTheRevisionFollowsTheObjectsAndTheKey(t *testing.T) {
	revisionWith := func(name, text string) string {
		files := render(t, metal, configMap("a", "1"))
		files[name] = asset.File{Data: []byte(text)}
		assets, err := apply.NewAssets("out", files)
		check(t, err)
		return assets.Revision
	}
	base := revisionWith("images.txt", "")
	for name, changes := range map[string]bool{
		"addons/00.yaml":                         true,
		"pools/new.yaml":                         true,
		"tls/kube-apiserver/service-account.key": true,
		"addons/README.md":                       false,
		"machines/w0.yaml":                       false,
	} {
		wantEqual(t, "a new revision for "+name, revisionWith(name, configMap("b", "2")) != base, changes)
	}
}

func TestFilesThatRenderDidNotWriteAreRefused(t *testing.T) {
	_, err := apply.NewAssets("out", asset.Set{})
	wantIn(t, fmt.Sprint(err), "not an output that render wrote")
	_, err = apply.NewAssets("out", render(t, metal, "{unclosed"))
	wantIn(t, fmt.Sprint(err), "out/addons/00.yaml")

	files := render(t, metal)
	delete(files, "tls/kube-controller-manager/ca.key")
	assets, err := apply.NewAssets("out", files)
	check(t, err)
	_, err = assets.AdminCredentials(time.Now(), time.Minute)
	wantIn(t, fmt.Sprint(err), "has no CA")
}

func TestAdminCredentialsOpenTheOutputsOwnAPIServer(t *testing.T) {
	files := render(t, metal)
	file := func(name string) []byte { return files["tls/kube-apiserver/"+name].Data }
	serving, err := tls.X509KeyPair(file("apiserver.crt"), file("apiserver.key"))
	check(t, err)
	ca := x509.NewCertPool()
	ca.AppendCertsFromPEM(file("ca.crt"))
	now := time.Now()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peer := r.TLS.PeerCertificates[0]
		_, _ = fmt.Fprint(w, peer.Subject, " ", peer.NotAfter.Sub(now).Round(time.Hour))
	}))
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{serving},
		ClientCAs:    ca,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
	server.StartTLS()
	defer server.Close()

	assets, err := apply.NewAssets("out", files)
	check(t, err)
	credentials, err := assets.AdminCredentials(now, 2*time.Hour)
	check(t, err)
	client, err := credentials.Connect(server.URL)
	check(t, err)
	identity, err := client.Text(t.Context(), "/")
	check(t, err)
	wantEqual(t, "the identity and its lifetime", string(identity), "CN=render,O=system:masters 3h0m0s")
}
