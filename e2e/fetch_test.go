package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/tools"
)

// The script that nodes fetch the kubelet with, against a server on loopback.
func TestCoreDownloadsAreVerified(t *testing.T) {
	tools.Debian(t, "curl")
	config, err := os.ReadFile("../examples/minimal/cluster.yaml")
	tools.Check(t, err)
	assets := rendered.Render(t, map[string]string{"cluster.yaml": string(config)})
	script := filepath.Join(assets.Unpack(t, "solo-1"), "opt/bin/render-fetch")

	served := t.TempDir()
	target := filepath.Join(t.TempDir(), "kubelet")
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	serve := func(name, text string) { rendered.Write(t, filepath.Join(served, name), []byte(text), 0o644) }
	fetch := func(what, want string, wantOK bool, pin ...string) {
		t.Helper()
		command := exec.Command(script, append([]string{target, server.URL + "/kubelet"}, pin...)...)
		command.Env = []string{"PATH=" + os.Getenv("PATH")}
		output, err := command.CombinedOutput()
		got, _ := os.ReadFile(target) // a missing file reads as ""
		if (err == nil) != wantOK || string(got) != want {
			t.Errorf("%s: the file holds %q, want %q; %v\n%s", what, got, want, err, output)
		}
	}

	serve("kubelet", "tampered")
	fetch("with no checksum to be had", "", false)
	serve("kubelet.sha256", "<html>a captive portal</html>")
	fetch("with a checksum that is none", "", false)
	serve("kubelet.sha256", sum("good")+"  kubelet\n")
	fetch("with other contents", "", false)
	serve("kubelet", "good")
	fetch("against another pin", "", false, sum("other"))
	fetch("as published", "good", true)
	server.Close()
	fetch("at a reboot with no network", "good", true)
	rendered.Write(t, target, []byte("rotted"), 0o755)
	fetch("after damage on disk", "", false)
}
