package install_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
)

func (n *node) receipt() receipt.Receipt {
	stored, err := receipt.Parse([]byte(n.Text(paths.Receipt)))
	check(n.t, err)
	return stored
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func TestTheReceiptHasEachFileAsRenderedAndAsWritten(t *testing.T) {
	m := config(t, member, mask("noisy.service"))
	n := newNode(t)
	n.Put(paths.ContainerdConfig, "root = '/data'\n")
	n.installer.Source = []byte("the config's file")
	n.install(m)
	want := receipt.Receipt{Config: digest(n.installer.Source), Files: map[string]receipt.Digests{}}
	for _, f := range m.AllFiles() {
		if f.Path != paths.Hostname {
			want.Files[f.Path] = receipt.Digests{Rendered: digest(f.Data), Written: digest([]byte(n.Text(f.Path)))}
		}
	}
	wantEqual(t, want, n.receipt())
	adapted := want.Files[paths.ContainerdConfig]
	wantEqual(t, false, adapted.Rendered == adapted.Written)
	wantIn(t, n.Snapshot()[paths.Receipt], "-rw------- config: "+want.Config+"\nfiles:\n")

	check(t, n.Remove(paths.Receipt))
	for _, source := range []string{"the config's file", "with other SSH keys"} {
		n.settle()
		n.installer.Source = []byte(source)
		wantEqual(t, false, n.preview(m).Changes())
		wantEqual(t, false, n.install(m).Pending)
		wantEqual(t, []string{paths.Receipt}, n.TakeChanges())
		wantEqual(t, digest([]byte(source)), n.receipt().Config)
	}

	n.installer.Only = "etcd"
	n.install(config(t, member, touchFile(etcdPod)))
	pod := digest([]byte(n.Text(etcdPod)))
	want.Config = ""
	want.Files[etcdPod] = receipt.Digests{Rendered: pod, Written: pod}
	wantEqual(t, want, n.receipt())
}
