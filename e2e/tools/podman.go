package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/sandbox"
)

// Podman is podman with a store of its own. It is for use inside a sandbox.
type Podman struct{ flags []string }

// RunFlags start a container with limits that need no CAP_SYS_RESOURCE.
var RunFlags = []string{"run", "--rm", "--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024"}

// NewPodman returns a podman whose store goes with the sandbox.
func NewPodman(t testing.TB) Podman {
	t.Helper()
	dir, err := os.MkdirTemp("", "p") // podman limits the length of its run directory's path
	Check(t, err)
	return Podman{[]string{
		"--root", dir + "/root", "--runroot", dir + "/run", "--tmpdir", dir + "/tmp", "--storage-driver", "vfs",
		"--runtime", "runc", "--cgroup-manager", "cgroupfs", "--events-backend", "none",
	}}
}

// Command returns a podman command.
func (p Podman) Command(args ...string) *exec.Cmd {
	return exec.Command("podman", slices.Concat(p.flags, args)...)
}

// Run runs podman, and fails the test if it fails.
func (p Podman) Run(t testing.TB, args ...string) {
	t.Helper()
	sandbox.Run(t, "podman", slices.Concat(p.flags, args)...)
}

// BuildRenderer runs `make image` with no registry. The builder image is empty,
// and gets this machine's Go, modules and build cache as mounts.
func (p Podman) BuildRenderer(t testing.TB, version string) {
	t.Helper()
	empty := t.TempDir()
	Check(t, os.Mkdir(filepath.Join(empty, "tmp"), 0o777))
	archive := filepath.Join(t.TempDir(), "builder.tar")
	sandbox.Run(t, "tar", "--create", "--file", archive, "--directory", empty, ".")
	p.Run(t, "import", "--change", "ENV PATH=/usr/local/go/bin", "--change", "ENV GOMODCACHE=/modules",
		"--change", "ENV GOCACHE=/cache", "--change", "ENV GOPROXY=off", archive, "localhost/builder")
	dirs := strings.Split(string(Go(t, ".", nil, "env", "GOROOT", "GOMODCACHE", "GOCACHE")), "\n")
	buildFlags := []string{
		"--pull=never --network none --build-arg BUILDER=localhost/builder",
		"--ulimit nofile=1024:1024 --ulimit nproc=1024:1024",
		"-v", dirs[0] + ":/usr/local/go:ro",
		"-v", dirs[1] + ":/modules:ro",
		"-v", dirs[2] + ":/cache",
	}
	sandbox.Run(t, "make", "--directory", "..", "image",
		"DOCKER=podman "+strings.Join(p.flags, " "),
		"BUILD_FLAGS="+strings.Join(buildFlags, " "),
		"VERSION="+version)
}
