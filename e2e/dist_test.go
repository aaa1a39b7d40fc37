package e2e

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

const module = "github.com/renderer/renderer"

// clone returns a copy of what is committed, made with a umask.
func clone(t *testing.T, umask string) string {
	dir := filepath.Join(t.TempDir(), "renderer")
	sandbox.Run(t, "sh", "-ec", `umask "$0"; git clone --quiet .. "$1"`, umask, dir)
	return dir
}

// checkFirstRender does what a new user would, in an empty directory and with nothing else in the environment.
func checkFirstRender(t *testing.T, binary string) {
	command := exec.Command("sh", "-ec", `"$0" init >cluster.yaml; "$0" --config cluster.yaml --out assets; cd assets; sha256sum -c SHA256SUMS`, binary)
	command.Dir, command.Env = t.TempDir(), []string{"PATH=/usr/bin:/bin"}
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "machines/master-1.ign: OK") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestArchives(t *testing.T) {
	var sums []string
	var dist string
	for _, umask := range []string{"022", "077"} {
		dir := clone(t, umask)
		sums, dist = append(sums, sandbox.Run(t, "sh", "-ec", `umask "$0"; cd "$1"; make dist VERSION=9.8.7 >/dev/null 2>&1; cat dist/SHA256SUMS`, umask, dir)), dir+"/dist"
	}
	if sums[0] != sums[1] || strings.Count(sums[0], "\n") != 4 {
		t.Errorf("two builds give:\n%s\n%s", sums[0], sums[1])
	}
	sandbox.Run(t, "sh", "-ec", `cd "$0"; sha256sum -c SHA256SUMS; for archive in *.tar.gz; do tar -xf "$archive"; done`, dist)
	for _, platform := range []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"} {
		info, err := buildinfo.ReadFile(dist + "/render-9.8.7-" + platform + "/render")
		tools.Check(t, err)
		system, arch, _ := strings.Cut(platform, "-")
		if lines := strings.Fields(info.String()); !slices.Contains(lines, "GOOS="+system) || !slices.Contains(lines, "GOARCH="+arch) {
			t.Errorf("the binary for %s is:\n%s", platform, info)
		}
	}
	binary := dist + "/render-9.8.7-linux-amd64/render"
	tools.Check(t, contains(sandbox.Run(t, binary, "version"), "render 9.8.7\n"))
	checkFirstRender(t, binary)
}

// TestGoInstall has git take the module's URL for a local one.
func TestGoInstall(t *testing.T) {
	source, bin := clone(t, "022"), t.TempDir()
	revision := strings.TrimSpace(sandbox.Run(t, "git", "-C", source, "rev-parse", "HEAD"))
	tools.Go(t, os.TempDir(), []string{
		"GOBIN=" + bin, "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + source + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "install", module+"/cmd/render@"+revision)
	checkFirstRender(t, bin+"/render")
}
