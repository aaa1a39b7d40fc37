package controlplane

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

func TestProbeHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/ready" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	if err := probeHTTP(t.Context(), server.URL+"/ready"); err != nil {
		t.Errorf("a ready server: got %v", err)
	}
	if err := probeHTTP(t.Context(), server.URL+"/unready"); err == nil || NotListening(err) {
		t.Errorf("a server that is not ready: got %v", err)
	}
}

func TestAHostHasItsLoopbackAddress(t *testing.T) {
	if lacksAddress(netip.MustParseAddr("127.0.0.1")) {
		t.Error("127.0.0.1 is said to be missing")
	}
}

func TestEveryProgramHasAClient(t *testing.T) {
	node := record.Identity{Node: record.Node{Addresses: []netip.Addr{netip.MustParseAddr("2001:db8::10")}}}
	anonymous := kube.FromPEM(nil, nil, nil)
	clients, err := newClients(node, anonymous, anonymous)
	if err != nil {
		t.Fatal(err)
	}
	for _, program := range staticpod.Plane {
		if clients.Own[program] == nil {
			t.Errorf("%s has no client", program)
		}
	}
}
