package deploy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/renderer/renderer/pkg/internal/operate/remote"
)

// fakeSSH takes ssh's arguments, and runs the command with the local sh in the host's directory. A host that has no
// directory is off. Like many a login shell, it prints something first.
const fakeSSH = `cd "${0%/*}" || exit
printf '%s\n' "$@" >>command-lines
case "$*" in *"-S none"*) [ ! -e no-new-logins ] || { echo "Permission denied" >&2; exit 255; } ;; esac
shift $(($# - 2))
cd "$1" 2>/dev/null || { echo "No route to host" >&2; exit 255; }
printf 'Welcome\nand no newline'
PATH=$PWD/bin:$PATH exec sh -c "$2"
`

// network is a directory that has the fake ssh, and a directory for each host.
type network struct {
	t   *testing.T
	dir string
	ssh remote.SSH
}

func newNetwork(t *testing.T, hosts ...string) network {
	n := network{t: t, dir: t.TempDir()}
	n.ssh.Command = "sh '" + n.path("ssh") + "'"
	n.write("ssh", fakeSSH)
	for _, host := range hosts {
		check(t, os.MkdirAll(n.path(host+"/bin"), 0o700))
	}
	return n
}

func root(host string) remote.Target { return remote.Target{Host: host, User: "root"} }

func (n network) path(name string) string { return filepath.Join(n.dir, name) }

func (n network) write(name, contents string) {
	n.t.Helper()
	check(n.t, os.WriteFile(n.path(name), []byte(contents), 0o700))
}

func (n network) read(name string) string {
	n.t.Helper()
	contents, err := os.ReadFile(n.path(name))
	check(n.t, err)
	return string(contents)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %q", parts)
	}
	wantText(t, err.Error(), parts...)
}
