package install_test

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/node/install"
)

func TestAFreshHostGetsTheWholeConfig(t *testing.T) {
	for _, file := range []string{controlPlane, member, worker, ubuntuWorker} {
		t.Run(file, func(t *testing.T) {
			m := config(t, file)
			n := newNode(t)
			n.Put(paths.Hostname, "the host's own")
			result := n.install(m)
			wantEqual(t, config(t, file), m)

			onDisk := n.Snapshot()
			files := slices.DeleteFunc(m.AllFiles(), func(f machine.File) bool { return f.Path == paths.Hostname })
			for _, f := range files {
				wantEqual(t, f.Mode.String()+" "+string(f.Data), onDisk[f.Path])
			}
			for _, dir := range m.Dirs {
				wantIn(t, onDisk[dir.Path], (dir.Mode | fs.ModeDir).String()[:4])
			}
			wantEqual(t, "the host's own", n.Text(paths.Hostname))
			wantEqual(t, file[:2], result.Node.Name)
			wantEqual(t, len(files), result.Written)
			wantEqual(t, true, result.Pending)
			wantEqual(t, true, n.LinksTo(activationLink, activationPath))
			wantEqual(t, true, n.LinksTo(units+"multi-user.target.wants/kubelet.service", units+"kubelet.service"))
			wantEqual(t, false, n.Exists(replaced))
			wantIn(t, n.Text(activationPath), "restart systemd-sysctl.service", "restart containerd.service")

			// The CA claims the host, and the inventory says that the files are all there.
			written := slices.DeleteFunc(n.TakeChanges(), func(name string) bool { return m.File(name) == nil })
			wantEqual(t, paths.ClusterCA, written[0])
			wantEqual(t, paths.Inventory, written[len(written)-1])

			wantEqual(t, true, n.install(m).Pending)
			wantEqual(t, nil, n.TakeChanges())
			n.settle()
			again := n.install(m)
			wantEqual(t, 0, again.Written)
			wantEqual(t, false, again.Pending)
			wantEqual(t, nil, n.TakeChanges())
		})
	}
}

func TestDriftIsPutRight(t *testing.T) {
	m := config(t, worker, mask("noisy.service"))
	n := runningNode(t, m)
	want := n.Snapshot()
	for _, drift := range []func() error{
		func() error { return n.WriteFile(paths.ClusterCA, m.File(paths.ClusterCA), 0o666) },
		func() error { return n.WriteFile(paths.IdentityFile, []byte("{damaged"), 0o644) },
		func() error { return n.Remove(paths.KubeletConfig) },
		func() error { return n.Remove(units + "multi-user.target.wants/kubelet.service") },
		func() error { return n.WriteFile(units+"noisy.service", []byte("[Unit]\n"), 0o644) },
	} {
		check(t, drift())
		wantEqual(t, true, n.install(m).Pending)
		n.settle()
		got := n.Snapshot()
		got[activationPath] = want[activationPath]
		wantEqual(t, want, got)
	}
}

func TestTheHostsOwnFileIsKeptAndComesBack(t *testing.T) {
	n := newNode(t)
	check(t, n.WriteFile("/etc/motd", []byte("the host's own"), 0o640))
	n.Put(paths.IdentityFile, "left over")
	for _, text := range []string{"first", "second"} {
		n.install(config(t, worker, setFile("/etc/motd", text), setFile("/etc/new", text)))
		wantEqual(t, text, n.Text("/etc/motd"))
		wantEqual(t, "-rw-r----- the host's own", n.Snapshot()[replaced+"/etc/motd"])
	}
	wantEqual(t, false, n.Exists(replaced+"/etc/new"))
	wantEqual(t, false, n.Exists(replaced+paths.IdentityFile))

	n.install(config(t, worker))
	wantEqual(t, "-rw-r----- the host's own", n.Snapshot()["/etc/motd"])
	wantEqual(t, false, n.Exists("/etc/new"))
	wantIn(t, n.log, "replacing /etc/motd", "restoring the host's own /etc/motd", "removing /etc/new")
}

func TestTheHostNameAndTheAccountsAreLeftAlone(t *testing.T) {
	n := runningNode(t, config(t, worker))
	n.Put(paths.Hostname, "the host's own")
	m := config(t, worker, dropFile(paths.Hostname))
	m.Users = []machine.User{{Name: "core", SSHKeys: []string{"ssh-ed25519 AAAA"}}}
	n.install(m)
	wantEqual(t, "the host's own", n.Text(paths.Hostname))
	wantEqual(t, false, n.Exists("/home"))
	wantIn(t, n.log, "sshKeys are not installed")
}

func TestContainerdKeepsItsDirectories(t *testing.T) {
	const own = "version = 2\n  root = '/data'\nstate='/run/own'\n[plugins.x]\nroot = '/plugin'\n"
	for configured, carried := range map[string]string{
		"version = 2\n":                  "root = '/data'\nstate='/run/own'\n",
		"version = 2\nroot='/ours'\n":    "state='/run/own'\n",
		"[plugins.y]\nstate = '/ours'\n": "root = '/data'\nstate='/run/own'\n",
	} {
		n := newNode(t)
		n.Put(paths.ContainerdConfig, own)
		m := config(t, worker, setFile(paths.ContainerdConfig, configured))
		n.install(m)
		wantEqual(t, carried+configured, n.Text(paths.ContainerdConfig))
		wantEqual(t, 0, n.install(m).Written)
	}
}

func TestARenewedCertificateStays(t *testing.T) {
	const stem = paths.Keys + "/etcd/etcd-server"
	m := config(t, member)
	caCert, err := pki.ParseCert(m.File(paths.Secrets + "/roots/current/etcd-ca.crt"))
	check(t, err)
	caKey, err := pki.ParseKey(m.File(paths.Secrets + "/roots/current/etcd-ca.key"))
	check(t, err)
	identity, err := record.ParseIdentity(m.File(paths.IdentityFile))
	check(t, err)
	const year = 365 * 24 * time.Hour

	for name, test := range map[string]struct {
		user  string
		later time.Duration
		stays bool
	}{
		"renewed":             {"e0", year, true},
		"for another name":    {"e1", year, false},
		"not yet valid there": {"e0", 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			n := runningNode(t, m)
			leaf := pki.EtcdLeaves(identity.Node)[0]
			leaf.User = test.user
			issuer := pki.Issuer{Algorithm: identity.KeyAlgorithm, Lifetime: year, Now: n.Time.Now().Add(year / 2)}
			pair, err := issuer.Issue(leaf, pki.Pair{Cert: caCert, Key: caKey})
			check(t, err)
			cert, key, err := pair.Encode()
			check(t, err)
			n.Put(stem+".crt", string(cert))
			n.Put(stem+".key", string(key))

			n.Time.Advance(test.later)
			n.install(m)
			if !test.stays {
				cert = m.File(stem + ".crt")
				key = m.File(stem + ".key")
			}
			wantEqual(t, string(cert), n.Text(stem+".crt"))
			wantEqual(t, string(key), n.Text(stem+".key"))
		})
	}
}

func TestOnlyReplacesStaticPodsAndNothingElse(t *testing.T) {
	n := runningNode(t, config(t, member))
	n.Put("/usr/local/bin/render-"+n.installer.Build.Version, program("source-old", amd64))
	n.installer.Only = "etcd"
	m := config(t, member, touchFile(etcdPod), touchFile(paths.KubeletConfig))
	result := n.install(m)
	wantEqual(t, []string{etcdPod, paths.Receipt}, n.TakeChanges())
	wantEqual(t, string(m.File(etcdPod)), n.Text(etcdPod))
	wantEqual(t, false, result.Pending)
	wantEqual(t, 0, n.install(m).Written)

	n.installer.Only = "control-plane"
	n.wantRefusal(m, badInput, "no static pod kube-apiserver")
	fresh := newNode(t)
	fresh.installer.Only = "etcd"
	fresh.wantRefusal(m, badInput, "no static pod etcd")
}

func TestActivateReloadsAndThenStartsTheUnit(t *testing.T) {
	n := newNode(t)
	check(t, n.installer.Activate(t.Context()))
	wantEqual(t, []string{"daemon-reload", "start " + install.ActivationUnit}, n.SystemctlCalls())

	n.installer.Host.Systemctl = func(_ context.Context, args ...string) error {
		return errors.New(strings.Join(args, " "))
	}
	if err := n.installer.Activate(t.Context()); err == nil || err.Error() != "daemon-reload" {
		t.Errorf("when the reload fails: %v", err)
	}
}
