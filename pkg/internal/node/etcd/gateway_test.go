package etcd

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
)

// gatewayMember is a member in the words of etcd's JSON gateway, which has its 64-bit ids as strings.
type gatewayMember struct {
	ID         string   `json:"ID"`
	Name       string   `json:"name,omitempty"`
	PeerURLs   []string `json:"peerURLs"`
	ClientURLs []string `json:"clientURLs,omitempty"`
	IsLearner  bool     `json:"isLearner,omitempty"`
}

// gateway is a fake of etcd on loopback. Like the real one, it answers only a client with a certificate of its CA.
// It has the members e0, on whose host the client runs, and e1.
type gateway struct {
	*hosttest.Fake
	client *Client
	url    string
	log    string

	mutex   sync.Mutex
	members []gatewayMember
	// changes are the requests to add, promote or remove a member, each as its verb and its body.
	changes []string
	// refusals has, by verb, the messages with which its next requests fail.
	refusals map[string][]string
	// onList runs before each list of the members.
	onList   func()
	snapshot string
	// key is the only one stored, in the gateway's words. It is nil until it is set.
	key map[string]string
}

func newGateway(t *testing.T) *gateway {
	g := &gateway{Fake: hosttest.New(t), refusals: map[string][]string{}, onList: func() {}}
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: time.Hour, Now: time.Now()}
	ca, err := issuer.NewCA(pki.EtcdCA)
	check(t, err)
	self := record.Node{Name: "e0", Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.10")}}
	pair, err := issuer.Issue(pki.EtcdLeaves(self)[0], ca)
	check(t, err)
	cert, key, err := pair.Encode()
	check(t, err)
	g.Put(paths.IdentityFile, "{name: e0, etcd: true}")
	g.Put(paths.Keys+"/etcd/etcd-server.crt", string(cert))
	g.Put(paths.Keys+"/etcd/etcd-server.key", string(key))
	g.Put(paths.Keys+"/etcd/etcd-ca.crt", string(pki.EncodeCerts(ca.Cert)))

	server := httptest.NewUnstartedServer(g)
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{pair.Cert.Raw}, PrivateKey: pair.Key}},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    x509.NewCertPool(),
	}
	server.TLS.ClientCAs.AddCert(ca.Cert)
	server.StartTLS()
	t.Cleanup(server.Close)
	g.url = server.URL
	g.members = []gatewayMember{
		{ID: "18446744073709551611", Name: "e1", PeerURLs: peer("192.0.2.11"), ClientURLs: []string{g.url}},
		{ID: "10", Name: "e0", PeerURLs: peer("192.0.2.10"), ClientURLs: []string{g.url}},
	}
	g.client, err = Connect(g.Host, g.url)
	check(t, err)
	return g
}

func peer(host string) []string { return []string{"https://" + host + ":2380"} }

// down returns the client URLs of a member that does not answer.
func (g *gateway) down() []string { return []string{g.url + "/down"} }

func (g *gateway) say(format string, args ...any) { g.log += fmt.Sprintf(format+"\n", args...) }

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	body, _ := io.ReadAll(r.Body)
	var request gatewayMember
	_ = json.Unmarshal(body, &request)
	reply := func(value any) { _ = json.NewEncoder(w).Encode(value) }
	named := func(m gatewayMember) bool { return m.ID == request.ID }

	verb := path.Base(r.URL.Path)
	if slices.Contains([]string{"add", "promote", "remove"}, verb) {
		g.changes = append(g.changes, verb+" "+string(body))
	}
	if messages := g.refusals[verb]; len(messages) > 0 {
		g.refusals[verb] = messages[1:]
		w.WriteHeader(http.StatusServiceUnavailable)
		reply(map[string]any{"code": 14, "message": messages[0]})
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "POST /v3/cluster/member/list":
		if string(body) != `{"linearizable":true}` {
			http.Error(w, "this list might be stale", http.StatusBadRequest)
			return
		}
		g.onList()
	case "POST /v3/cluster/member/add":
		request.ID = "12"
		g.members = append(g.members, request)
	case "POST /v3/cluster/member/promote":
		g.members[slices.IndexFunc(g.members, named)].IsLearner = false
	case "POST /v3/cluster/member/remove":
		g.members = slices.DeleteFunc(g.members, named)
	case "POST /v3/maintenance/status":
		reply(map[string]string{"version": "3.6.4"})
		return
	case "POST /v3/maintenance/snapshot":
		_, _ = io.WriteString(w, g.snapshot)
		return
	case "POST /v3/kv/range", "POST /v3/kv/txn":
		g.serveKey(w, verb, body)
		return
	default:
		http.NotFound(w, r)
		return
	}
	reply(map[string]any{"members": g.members})
}

// with reads or changes the gateway's state, between two requests.
func (g *gateway) with(access func()) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	access()
}

func (g *gateway) add(m gatewayMember) { g.with(func() { g.members = append(g.members, m) }) }

func (g *gateway) refuse(verb string, messages ...string) {
	g.with(func() { g.refusals[verb] = messages })
}

func (g *gateway) wantChanges(t *testing.T, want ...string) {
	t.Helper()
	g.with(func() { wantEqual(t, want, g.changes) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got the error %v, want %q", err, message)
	}
}
