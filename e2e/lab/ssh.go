package lab

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	ignition "github.com/coreos/ignition/v2/config/v3_4"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// A test is the operator's machine, so whatever it runs reaches the nodes over the lab's network:
//
//	operator := l.NewOperator()                          // a key, and an ssh config that uses it
//	bare := l.NewBareHost("m0", 10, operator.PublicKey)  // no node config, and no renderer image
//	node := l.NewNode("w0", 20, "machines/w0.ign")
//	node.EnableSSH(operator.PublicKey)                   // beside the config's own sshKeys
//	bare.PowerOn()
//	bare.AwaitSSH()
//	exec.Command(render, "deploy", "--ssh", operator.SSHCommand(), …)
//
// Host keys are checked. A machine is known by its name and its addresses, and its name resolves.
// The config names no user, so the caller has to ask for SSHUser.

// SSHUser is Flatcar's usual user, who may use sudo without a password.
const SSHUser = "core"

const sshUserID = 500 // as on Flatcar

// sshRoot returns a copy of the node root with sshd, sudo and SSHUser. The plain root stays
// without them, since it is also the base of some pods' images.
func sshRoot(t testing.TB) string {
	plain := nodeRoot(t)
	return tools.Cached(t, filepath.Base(plain)+"-ssh-1", func(root string) {
		sandbox.Run(t, "cp", "--archive", plain+"/.", root)
		tools.Copy(t, "/etc/resolv.conf", filepath.Join(root, "etc/resolv.conf"))
		sandbox.Run(t, "chroot", root, "sh", "-ec", fmt.Sprintf(`
			mkdir -p /var/lib/apt/lists/partial /var/cache/apt/archives/partial /var/cache/debconf
			apt-get update
			DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
				openssh-server openssh-client sudo
			useradd --create-home --uid %d --groups docker --shell /bin/bash --password '*' %s
			rm -rf /etc/ssh/ssh_host_* /etc/resolv.conf /var/lib/apt/lists /var/cache/* /usr/share/doc`,
			sshUserID, SSHUser))
		// With fqdn, sudo would warn at each use that the host's name does not resolve.
		sudoers := "Defaults !fqdn\n" + SSHUser + " ALL=(ALL) NOPASSWD: ALL\n"
		rendered.Write(t, filepath.Join(root, "etc/sudoers.d/lab"), []byte(sudoers), 0o440)
	})
}

// NewBareHost returns a machine, still off, as Flatcar is after a boot with nothing but SSH keys.
// It has the pods' images if Render has run, and never the renderer's.
func (l *Lab) NewBareHost(name string, number int, authorizedKeys ...string) *Node {
	n := l.newNode(name, number, l.root, flatcarLike)
	n.spec.Flatcar = true
	n.EnableSSH(authorizedKeys...)
	return n
}

// EnableSSH gives sshd to a Flatcar node that has not booted yet. SSHUser gets these keys, and those of
// the node's Ignition config, which the applier leaves out. A pointer's config is not looked into.
func (n *Node) EnableSSH(authorizedKeys ...string) {
	t := n.lab.t
	t.Helper()
	if !n.spec.Flatcar || n.boot != 0 {
		t.Fatalf("%s: only a Flatcar node that has never booted can get sshd", n.Name)
	}
	n.spec.Root = sshRoot(t)
	hostKey := generateKey(t, n.Path("upper/etc/ssh/ssh_host_ed25519_key"), n.Name)
	number := n.spec.Number
	appendTo(t, n.lab.knownHosts(), fmt.Sprintf("%s,%s,%s %s\n", n.Name, Address(number), Address6(number), hostKey))
	appendTo(t, n.lab.sshHosts(), fmt.Sprintf("Host %s\n  HostName %s\n", n.Name, Address(number)))

	// Ignition writes a fragment, and Flatcar gathers the fragments into the file that sshd reads.
	keys := []byte(strings.Join(slices.Concat(n.ignitionKeys(), authorizedKeys), "\n") + "\n")
	home := n.Path("upper/home/" + SSHUser)
	rendered.Write(t, home+"/.ssh/authorized_keys.d/ignition", keys, 0o600)
	rendered.Write(t, home+"/.ssh/authorized_keys", keys, 0o600)
	sandbox.Run(t, "chmod", "--recursive", "go=", home+"/.ssh")
	sandbox.Run(t, "chown", "--recursive", "--reference", filepath.Join(n.spec.Root, "home", SSHUser), home)
}

func (n *Node) ignitionKeys() []string {
	if n.spec.Ignition == "" {
		return nil
	}
	config, _, err := ignition.Parse(read(n.lab.t, n.spec.Ignition))
	tools.Check(n.lab.t, err)
	var keys []string
	for _, user := range config.Passwd.Users {
		if user.Name != SSHUser {
			continue
		}
		for _, key := range user.SSHAuthorizedKeys {
			keys = append(keys, string(key))
		}
	}
	return keys
}

// AwaitSSH returns once a running node's sshd listens, and the boot is far enough for a login.
func (n *Node) AwaitSSH() {
	n.lab.t.Helper()
	n.Must("systemctl", "start", "ssh", "systemd-user-sessions")
	// If something has dialled the address while the node was off, the kernel takes it for unreachable for a moment.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		connection, err := net.DialTimeout("tcp", net.JoinHostPort(Address(n.spec.Number), "22"), time.Minute)
		if err == nil {
			tools.Check(n.lab.t, connection.Close())
			return
		}
		if time.Now().After(deadline) {
			n.lab.t.Fatal(err)
		}
	}
}

// Operator is someone with a key of their own, and an ssh config that offers only that key.
type Operator struct {
	// PublicKey is a line for authorized_keys or sshKeys.
	PublicKey string
	// SSHConfig is the file for ssh -F.
	SSHConfig string
}

// NewOperator makes a new key. It may be called before or after the machines are made, and before Render.
func (l *Lab) NewOperator() Operator {
	dir := l.t.TempDir()
	key := filepath.Join(dir, "id_ed25519")
	operator := Operator{PublicKey: generateKey(l.t, key, "operator"), SSHConfig: filepath.Join(dir, "config")}
	config := fmt.Appendf(nil, `IdentityFile %s
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile %s
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
UpdateHostKeys no
Include %s
`, key, l.knownHosts(), l.sshHosts())
	rendered.Write(l.t, operator.SSHConfig, config, 0o600)
	return operator
}

// SSHCommand returns the operator's ssh as one string, for a flag or a shell.
func (o Operator) SSHCommand() string { return "ssh -F " + o.SSHConfig }

func (l *Lab) knownHosts() string { return filepath.Join(l.sshDir, "known_hosts") }

// sshHosts is the part of every operator's config that stands in for DNS.
func (l *Lab) sshHosts() string { return filepath.Join(l.sshDir, "hosts") }

// generateKey writes a new private key, and returns the public one.
func generateKey(t testing.TB, path, comment string) string {
	tools.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	sandbox.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", comment, "-f", path)
	return strings.TrimSpace(string(read(t, path+".pub")))
}

func appendTo(t testing.TB, path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	tools.Check(t, err)
	_, err = file.WriteString(text)
	tools.Check(t, err)
	tools.Check(t, file.Close())
}
