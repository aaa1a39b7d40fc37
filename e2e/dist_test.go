package e2e

import (
	"bytes"
	"debug/buildinfo"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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

// checkFirstRender does what a new user would, in an empty directory and with an empty environment.
func checkFirstRender(t *testing.T, binary string) {
	const script = `"$0" init >cluster.yaml; "$0" --config cluster.yaml --out assets
		cd assets; sha256sum -c SHA256SUMS`
	command := exec.Command("sh", "-ec", script, binary)
	command.Dir = t.TempDir()
	command.Env = []string{"PATH=/usr/bin:/bin"}
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "machines/master-1.ign: OK") {
		t.Errorf("%v\n%s", err, output)
	}
}

// sourceID returns the id that every stamped build of a checkout has to have.
func sourceID(t *testing.T, checkout string) string {
	return strings.TrimSpace(string(tools.Go(t, checkout, nil, "run", "./cmd/sourceid")))
}

// buildID returns the id in the output of `render version`.
func buildID(t *testing.T, output string) string {
	t.Helper()
	_, id, found := strings.Cut(output, "\nbuild ")
	if !found {
		t.Fatalf("there is no build id in:\n%s", output)
	}
	return strings.TrimSpace(id)
}

// checkThirdPartyFiles holds the notices and the bill of materials in a directory against what a binary says is in it.
func checkThirdPartyFiles(t *testing.T, dir, binary string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	tools.Check(t, err)
	linked := []string{"stdlib v" + strings.TrimPrefix(info.GoVersion, "go")}
	for _, dependency := range info.Deps {
		linked = append(linked, dependency.Path+" "+dependency.Version)
	}

	text, err := os.ReadFile(dir + "/sbom.cdx.json")
	tools.Check(t, err)
	var bom struct {
		Components []struct{ Name, Version string }
	}
	tools.Check(t, json.Unmarshal(text, &bom))
	var listed []string
	for _, component := range bom.Components {
		listed = append(listed, component.Name+" "+component.Version)
	}
	if diff := cmp.Diff(linked, listed); diff != "" {
		t.Errorf("the bill of materials of %s (-linked +listed):\n%s", binary, diff)
	}

	notices, err := os.ReadFile(dir + "/THIRD-PARTY-NOTICES.txt")
	tools.Check(t, err)
	for _, want := range append(linked, "Apache License", "The Go Authors", ": NOTICE\n") {
		if !bytes.Contains(notices, []byte(want)) {
			t.Errorf("the notices of %s lack %q", binary, want)
		}
	}
}

// TestArchives builds for fewer platforms if PLATFORMS names them, as make does. It needs linux-amd64 among them.
func TestArchives(t *testing.T) {
	platforms := strings.Fields(os.Getenv("PLATFORMS"))
	if len(platforms) == 0 {
		platforms = []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"}
	}
	var sums []string
	var dir string
	for _, umask := range []string{"022", "077"} {
		dir = clone(t, umask)
		const script = `umask "$0"; cd "$1"; make dist VERSION=9.8.7 >/dev/null 2>&1; cat dist/SHA256SUMS`
		sums = append(sums, sandbox.Run(t, "sh", "-ec", script, umask, dir))
	}
	dist := dir + "/dist"
	id := sourceID(t, dir)
	if sums[0] != sums[1] || strings.Count(sums[0], "\n") != len(platforms) {
		t.Errorf("two builds give:\n%s\n%s", sums[0], sums[1])
	}
	const unpack = `cd "$0"; sha256sum -c SHA256SUMS; for archive in *.tar.gz; do tar -xf "$archive"; done`
	sandbox.Run(t, "sh", "-ec", unpack, dist)
	for _, platform := range platforms {
		unpacked := dist + "/render-9.8.7-" + platform
		checkThirdPartyFiles(t, unpacked, unpacked+"/render")
		binary, err := os.ReadFile(unpacked + "/render")
		tools.Check(t, err)
		if !bytes.Contains(binary, []byte(id)) {
			t.Errorf("the binary for %s lacks the id %s", platform, id)
		}
		info, err := buildinfo.Read(bytes.NewReader(binary))
		tools.Check(t, err)
		system, arch, _ := strings.Cut(platform, "-")
		words := strings.Fields(info.String())
		if !slices.Contains(words, "GOOS="+system) || !slices.Contains(words, "GOARCH="+arch) {
			t.Errorf("the binary for %s is:\n%s", platform, info)
		}
	}
	binary := dist + "/render-9.8.7-linux-amd64/render"
	tools.Check(t, contains(sandbox.Run(t, binary, "version"), "render 9.8.7\n"))
	checkFirstRender(t, binary)

	makeBuild := func() string {
		sandbox.Run(t, "make", "--directory", dir, "build")
		return buildID(t, sandbox.Run(t, dir+"/bin/render", "version"))
	}
	archived := buildID(t, sandbox.Run(t, binary, "version"))
	if built := makeBuild(); built != id || archived != id {
		t.Errorf("the source is %s, but make build gives %s and make dist %s", id, built, archived)
	}
	sandbox.Run(t, "sh", "-ec", `echo '// An edit.' >>"$0"/cmd/render/main.go`, dir)
	if makeBuild() == id {
		t.Error("an edit that is not committed leaves the id as it was")
	}
}

// TestGoInstall has git take the module's URL for a local one.
func TestGoInstall(t *testing.T) {
	source, bin := clone(t, "022"), t.TempDir()
	revision := strings.TrimSpace(sandbox.Run(t, "git", "-C", source, "rev-parse", "HEAD"))
	tools.Go(t, os.TempDir(), []string{
		"GOBIN=" + bin, "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + source + ".insteadOf",
		"GIT_CONFIG_VALUE_0=https://" + module,
	}, "install", module+"/cmd/render@"+revision)
	checkFirstRender(t, bin+"/render")
	tools.Check(t, contains(buildID(t, sandbox.Run(t, bin+"/render", "version")), "binary-"))
}
