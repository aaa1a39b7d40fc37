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
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
	"github.com/renderer/renderer/pkg/internal/node/renew"
)

const apiServer = paths.Keys + "/kube-apiserver/apiserver"

// fixture is an installed control-plane node with etcd, and its cluster's record.
type fixture struct {
	*hosttest.Fake
	t    *testing.T
	out  string
	node renew.Node
	rec  record.Record
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Fake: hosttest.New(t), t: t, out: t.TempDir()}
	f.run("--config", "../../../../examples/minimal/cluster.yaml", "--out", f.out)
	f.install()
	identity, identityErr := f.Identity()
	manifest, readErr := os.ReadFile(filepath.Join(f.out, asset.Record))
	rec, recordErr := record.InManifest(manifest)
	if err := errors.Join(identityErr, readErr, recordErr); err != nil {
		t.Fatal(err)
	}
	f.node = renew.Node{Identity: identity, Host: f.Host}
	f.rec = rec
	return f
}

func (f *fixture) run(args ...string) string {
	var messages bytes.Buffer
	if cli.Run(f.t.Context(), args, cli.Streams{Out: &messages, Err: &messages}) != 0 {
		f.t.Fatal(&messages)
	}
	return messages.String()
}

func (f *fixture) install() string {
	return f.run("install", "--from", f.out+"/machines/solo-1.ign", "--root", f.Root)
}

func (f *fixture) passDays(days time.Duration) { f.Time.Advance(days * 24 * time.Hour) }

func (f *fixture) expect(what string, rec *record.Record, want int) {
	f.t.Helper()
	if renewals, err := f.node.Leaves(rec); err != nil || len(renewals) != want {
		f.t.Errorf("%s: got %v, %v; want %d renewals", what, renewals, err, want)
	}
}

func (f *fixture) apiServerNames() []string {
	cert, err := pki.ParseCert([]byte(f.Text(apiServer + ".crt")))
	if err != nil {
		f.t.Fatal(err)
	}
	return pki.Names(cert)
}

func TestLeavesAreRenewedWhenDue(t *testing.T) {
	f := newFixture(t)
	key := f.Text(apiServer + ".key")
	names := f.apiServerNames()
	f.expect("as rendered, with no record", nil, 0)
	f.passDays(240)
	f.expect("before the last third", &f.rec, 0)
	f.passDays(5)
	f.expect("in the last third", nil, 10)
	if key != f.Text(apiServer+".key") || !slices.Equal(names, f.apiServerNames()) {
		t.Error("a renewal changed the API server's key or names")
	}
	f.passDays(1800)
	f.expect("long expired", &f.rec, 10)
	f.rec.ExtraSANs = []record.SAN{"new.test"}
	f.expect("a new name", &f.rec, 1)
	f.expect("and again", &f.rec, 0)
	f.rec.CertLifetime /= 2
	f.expect("a new lifetime", &f.rec, 10)
}

func TestDamagedFilesAreReplaced(t *testing.T) {
	f := newFixture(t)
	f.Put(paths.Keys+"/etcd/etcd-peer.key", "cut off")
	f.expect("a damaged key", &f.rec, 1)
	if messages := f.install(); !strings.Contains(messages, " 0 files written") {
		t.Errorf("install replaced a newer leaf: %s", messages)
	}
	f.Put(apiServer+".crt", "cut off")
	f.expect("a damaged certificate, with no record", nil, 1)
	if names := f.apiServerNames(); !slices.Contains(names, "198.51.100.10") {
		t.Errorf("the API server's certificate has only %v", names)
	}
	f.expect("once the record is back", &f.rec, 1)
}

func TestOneFailedWriteHoldsUpNoOtherLeaf(t *testing.T) {
	f := newFixture(t)
	f.passDays(300)
	f.FailChange(1)
	if renewals, err := f.node.Leaves(&f.rec); !errors.Is(err, hosttest.ErrDisk) || len(renewals) != 9 {
		t.Errorf("got %d renewals, and %v", len(renewals), err)
	}
	f.expect("the next time", &f.rec, 1)
}
