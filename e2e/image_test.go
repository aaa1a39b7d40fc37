package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

func TestCoreImage(t *testing.T) {
	tools.Debian(t, "podman", "runc", "iproute2")
	renderer := tools.Renderer(t)
	tools.Go(t, "..", nil, "list", "-deps", "./cmd/thirdparty") // downloads its modules, which the builder cannot
	if !sandbox.Enter(t) {
		return
	}
	podman := tools.NewPodman(t)
	version := strings.Fields(sandbox.Run(t, renderer, "version"))[1]
	podman.BuildRenderer(t, version)
	inspected, err := podman.Command("image", "inspect", "renderer:"+version).Output()
	tools.Check(t, err)
	var images []struct {
		Size   int
		Labels map[string]string
	}
	tools.Check(t, json.Unmarshal(inspected, &images))
	t.Logf("FIGURE the image has %d bytes", images[0].Size)
	if images[0].Size >= 60e6 || images[0].Labels["org.opencontainers.image.version"] != version {
		t.Errorf("want less than 60 MB, and the version as a label; got %+v", images[0])
	}

	// TestArchives holds make build and make dist to the same id.
	printVersion := slices.Concat(tools.RunFlags, []string{"--network", "none", "renderer", "version"})
	printed, err := podman.Command(printVersion...).Output()
	tools.Check(t, err)
	if got, want := buildID(t, string(printed)), sourceID(t, ".."); got != want {
		t.Errorf("the image is the build %s, and its source is %s", got, want)
	}

	contents := t.TempDir()
	podman.Run(t, "create", "--name", "contents", "--network", "none", "renderer")
	podman.Run(t, "export", "--output", contents+"/image.tar", "contents")
	sandbox.Run(t, "tar", "--extract", "--file", contents+"/image.tar", "--directory", contents)
	checkThirdPartyFiles(t, contents+"/usr/share/doc/render", contents+"/render")

	example, err := filepath.Abs("../examples/dual-stack")
	tools.Check(t, err)
	work := t.TempDir()
	secrets, byBinary := filepath.Join(work, "secrets"), filepath.Join(work, "binary")
	sandbox.Run(t, renderer, "--config", filepath.Join(example, "cluster.yaml"),
		"--out", byBinary, "--secrets", secrets, "--new-secrets")

	const user = "4242:4242"
	sandbox.Run(t, "chown", "-R", user, secrets)
	renderInto := func(out string) *exec.Cmd {
		tools.Check(t, os.Mkdir(out, 0o755))
		return podman.Command(slices.Concat(tools.RunFlags, []string{
			"--network", "none", "--read-only", "--read-only-tmpfs=false", "--user", user,
			"-v", example + ":/work:ro", "-v", secrets + ":/secrets:ro", "-v", out + ":/assets",
			"renderer", "--config", "cluster.yaml", "--out", "/assets", "--secrets", "/secrets",
		})...)
	}

	byImage := filepath.Join(work, "image")
	command := renderInto(byImage)
	sandbox.Run(t, "chown", user, byImage)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	want := rendered.Files(t, byBinary)
	if diff := cmp.Diff(want, rendered.Files(t, byImage)); diff != "" || want["SHA256SUMS"] == "" {
		t.Errorf("the image's output differs from the binary's:\n%s", diff)
	}

	output, err := renderInto(filepath.Join(work, "owned-by-root")).CombinedOutput()
	exit, exited := errors.AsType[*exec.ExitError](err)
	explained := exited && exit.ExitCode() == 3 && strings.Contains(string(output), "--user")
	if !explained {
		t.Errorf("into another user's directory: got %v, want exit status 3 and a word on --user:\n%s", err, output)
	}
}
