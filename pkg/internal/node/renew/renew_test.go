package renew_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/renew"
)

// installed returns a control-plane node with etcd, laid into a directory, and its cluster's record.
func installed(t *testing.T) (renew.Node, record.Record, func() string) {
	root, out := t.TempDir(), t.TempDir()
	run := func(args ...string) string {
		var messages bytes.Buffer
		if cli.Run(t.Context(), args, cli.Streams{Out: &messages, Err: &messages}) != 0 {
			t.Fatal(&messages)
		}
		return messages.String()
	}
	install := func() string { return run("install", "--from", out+"/machines/solo-1.ign", "--root", root) }
	run("--config", "../../../../examples/minimal/cluster.yaml", "--out", out)
	install()
	text, _ := os.ReadFile(root + paths.IdentityFile)
	identity, identityErr := record.ParseIdentity(text)
	text, _ = os.ReadFile(filepath.Join(out, asset.Record))
	rec, recordErr := record.InManifest(text)
	if err := errors.Join(identityErr, recordErr); err != nil {
		t.Fatal(err)
	}
	return renew.Node{Identity: identity, Root: root}, rec, install
}

func TestLeaves(t *testing.T) {
	node, rec, install := installed(t)
	const server = paths.Keys + "/kube-apiserver/apiserver"
	read := func(name string) []byte {
		text, _ := os.ReadFile(node.Root + name)
		return text
	}
	expect := func(what string, rec *record.Record, days time.Duration, want int) {
		t.Helper()
		if renewals, err := node.Leaves(rec, time.Now().Add(days*24*time.Hour)); err != nil || len(renewals) != want {
			t.Errorf("%s: got %v, %v; want %d", what, renewals, err, want)
		}
	}
	key, names := read(server+".key"), pki.Names(pki.CertsIn(read(server + ".crt"))[0])
	expect("as rendered, with no record", nil, 0, 0)
	expect("as rendered", &rec, 240, 0)

	if err := os.WriteFile(node.Root+paths.Keys+"/etcd/etcd-peer.key", []byte("cut off"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("a damaged key", &rec, 0, 1)
	if messages := install(); !strings.Contains(messages, " 0 files written") {
		t.Errorf("install replaced a newer leaf: %s", messages)
	}

	expect("in the last third", nil, 245, 10)
	if !bytes.Equal(key, read(server+".key")) || !slices.Equal(names, pki.Names(pki.CertsIn(read(server + ".crt"))[0])) {
		t.Error("a renewal changed the API server's key or names")
	}
	expect("long expired", &rec, 2000, 10)
	rec.ExtraSANs = []record.SAN{"new.test"}
	expect("a new name", &rec, 2000, 1)
	expect("and again", &rec, 2000, 0)
}
