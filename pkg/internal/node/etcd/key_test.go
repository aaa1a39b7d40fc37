package etcd

import (
	"cmp"
	"encoding/json"
	"io"
	"testing"
)

func (g *gateway) serveKey(w io.Writer, verb string, body []byte) {
	var txn struct {
		Compare []map[string]string
		Success []map[string]map[string]string
	}
	_ = json.Unmarshal(body, &txn)
	revision := cmp.Or(g.key["mod_revision"], "0")
	switch {
	case verb == "range" && g.key != nil:
		_ = json.NewEncoder(w).Encode(map[string][]map[string]string{"kvs": {g.key}})
	case verb == "txn" && txn.Compare[0]["target"] == "MOD" && txn.Compare[0]["mod_revision"] == revision:
		g.key = txn.Success[0]["request_put"]
		g.key["mod_revision"] = revision + "1"
		_, _ = io.WriteString(w, `{"succeeded": true}`)
	default: // the gateway leaves out what is empty or false
		_, _ = io.WriteString(w, "{}")
	}
}

func TestAKeyIsSetOnlyFromItsPresentVersion(t *testing.T) {
	g := newGateway(t)
	key := Key{Host: g.Host, Endpoint: g.url, Name: "/render/test"}
	previous := ""
	for _, next := range []string{"e0 etcd", "", "e1 etcd"} {
		value, version, err := key.Load(t.Context())
		if err != nil || value != previous {
			t.Fatalf("got %q, %v; want %q", value, err, previous)
		}
		check(t, key.Swap(t.Context(), version, next))
		if key.Swap(t.Context(), version, "late") == nil {
			t.Fatal("an old version was accepted")
		}
		previous = next
	}
	for node, want := range map[string]bool{"e1": true, "e9": false} {
		if got, err := key.SharedWith(t.Context(), node); err != nil || got != want {
			t.Errorf("%s: got %t, %v", node, got, err)
		}
	}
}
