package serve

import (
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock/clocktest"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

const tokenKey = "the key"

func tokenOf(name string) string { return secrets.DeliveryToken(tokenKey, name, 0) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a handler on a directory that is empty at first. pkg/cli tests the server on real renders.
type site struct {
	*Handler
	t     *testing.T
	dir   string
	time  *clocktest.Clock
	roots *x509.CertPool
	files map[string]string // what render writes

	mutex  sync.Mutex
	logged string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir(), time: clocktest.New(time.Hour), roots: x509.NewCertPool()}
	s.Handler = NewHandler(s.dir, s.time, func(format string, args ...any) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.logged += fmt.Sprintf(format+"\n", args...)
	})
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: time.Hour, Now: time.Now()}
	ca, err := issuer.NewCA(pki.KubernetesCA)
	check(t, err)
	s.roots.AddCert(ca.Cert)
	leaf, err := issuer.Issue(pki.Leaf{User: "server", Serves: []string{"127.0.0.1"}}, ca)
	check(t, err)
	cert, key, err := leaf.Encode()
	check(t, err)
	s.files = map[string]string{
		asset.ServerCert:     string(cert),
		asset.ServerKey:      string(key),
		asset.DeliveryKey:    tokenKey + "\n",
		asset.EtcdMembers:    "e0\ne1\n",
		"machines/e0.ign":    "config of e0",
		"machines/e1.ign":    "config of e1",
		"machines/w0.ign":    "config of w0",
		"machines/pool.yaml": "config of pool",
	}
	return s
}

func (s *site) write(name, text string) {
	file := filepath.Join(s.dir, name)
	check(s.t, os.MkdirAll(filepath.Dir(file), 0o700))
	check(s.t, os.WriteFile(file+".new", []byte(text), 0o600))
	check(s.t, os.Rename(file+".new", file))
}

// render writes the files, and then their checksums.
func (s *site) render() *site {
	var sums strings.Builder
	for name, text := range s.files {
		s.write(name, text)
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(text)), name)
	}
	s.write(asset.Checksums, sums.String())
	return s
}

// takeLog returns what was logged since its last call.
func (s *site) takeLog() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	text := s.logged
	s.logged = ""
	return text
}

func (s *site) request(method, path, authorization, accept string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, nil)
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Accept", accept)
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, request)
	return answer
}

// wantW0 asks for the config w0 with a token, and checks the status and the start of the body.
func (s *site) wantW0(token string, status int, body string) {
	s.t.Helper()
	answer := s.request(http.MethodGet, "/config/w0", "Bearer "+token, "")
	if answer.Code != status || !strings.HasPrefix(answer.Body.String(), body) {
		s.t.Errorf("got %d %q, want %d %q", answer.Code, answer.Body, status, body)
	}
}
