package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// The disk grows a little after each failure, so it fills at every stage of a render.
func TestCoreFullDisk(t *testing.T) {
	tools.Debian(t, "iproute2")
	renderer := tools.Renderer(t)
	if !sandbox.Enter(t) {
		return
	}
	out := t.TempDir()
	sandbox.Run(t, "mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", out)
	t.Cleanup(func() { sandbox.Run(t, "umount", out) })
	sandbox.Run(t, renderer, "--config", "../examples/minimal/cluster.yaml", "--out", out)
	before := rendered.Files(t, out)
	var used int
	_, err := fmt.Sscan(sandbox.Run(t, "du", "-sk", out), &used)
	tools.Check(t, err)

	for failures := 0; ; failures++ {
		sandbox.Run(t, "mount", "-o", fmt.Sprintf("remount,size=%dk", used+32*failures), out)
		command := exec.Command(renderer, "--config", "../examples/metal/cluster.yaml", "--out", out,
			"--allow", "cluster-name,etcd-members")
		output, err := command.CombinedOutput()
		if err == nil && failures > 0 {
			t.Logf("the disk was full %d times", failures)
			break
		}
		if command.ProcessState.ExitCode() != 3 || !strings.Contains(string(output), "no space left on device") {
			t.Fatalf("got %v, want exit status 3 and the cause:\n%s", err, output)
		}
		if diff := cmp.Diff(before, rendered.Files(t, out)); diff != "" {
			t.Fatalf("the earlier output changed:\n%s", diff)
		}
	}
	sandbox.Run(t, "env", "-C", out, "sha256sum", "--check", "--quiet", "SHA256SUMS")
}
