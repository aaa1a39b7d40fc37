package tools

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/renderer/renderer/e2e/sandbox"
)

// Release is a Kubernetes version that the lab can get, and the etcd of the same
// minor as the one that the renderer pairs with it.
type Release struct {
	Kubernetes, Etcd string
	// Containerd is the version that its nodes run, if Debian's 1.6 will not do.
	Containerd string
	fromSource bool // conda-forge has no build of it
}

// The releases that the lab runs.
var (
	Release133 = Release{Kubernetes: "1.33.4", Etcd: "3.5.36"}
	Release134 = Release{Kubernetes: "1.34.3", Etcd: "3.6.17"}
	Release135 = Release{Kubernetes: "1.35.12", Etcd: "3.6.17", fromSource: true}
	Release136 = Release{Kubernetes: "1.36.8", Etcd: "3.6.17", Containerd: "2.4.2", fromSource: true}
	Release137 = Release{Kubernetes: "1.37.2", Etcd: "3.7.4", Containerd: "2.4.2", fromSource: true}
)

// Supported has a release of each supported minor, oldest first.
var Supported = []Release{Release133, Release134, Release135, Release136, Release137}

// Program returns the path of one of etcd's programs, or of one of Kubernetes'.
func (r Release) Program(t testing.TB, name string) string {
	t.Helper()
	switch {
	case name == "etcd":
		return GoProgram(t, "etcd", "go.etcd.io/etcd/server/v3", r.Etcd, "", Build{})
	case name == "etcdutl":
		return GoProgram(t, "etcdutl", "go.etcd.io/etcd/etcdutl/v3", r.Etcd, "", Build{})
	case r.fromSource:
		dir := Cached(t, "kubernetes-"+r.Kubernetes, func(dir string) { buildKubernetes(t, dir, r.Kubernetes) })
		return filepath.Join(dir, "bin", name)
	}
	bin := Conda(t, "kubernetes-"+r.Kubernetes, "kubernetes-server="+r.Kubernetes, "kubernetes-client="+r.Kubernetes)
	return filepath.Join(bin, name)
}

// Conda installs packages from conda-forge under a name in the cache, and returns the directory of their programs.
func Conda(t testing.TB, name string, packages ...string) string {
	t.Helper()
	return filepath.Join(Cached(t, name, func(dir string) {
		Check(t, os.Remove(dir)) // micromamba wants to create it
		create := []string{"create", "--yes", "--quiet", "--prefix", dir, "--channel", "conda-forge"}
		sandbox.Run(t, "micromamba", append(create, packages...)...)
	}), "bin")
}

// Build is what a program needs beyond a plain static build.
type Build struct {
	Cgo       bool
	LinkFlags string
}

// GoProgram builds a package of a Go module, and returns the path of the binary.
func GoProgram(t testing.TB, name, module, version, pkg string, build Build) string {
	t.Helper()
	var env []string
	if build.Cgo {
		env = []string{"CGO_ENABLED=1"}
	}
	return filepath.Join(Cached(t, name+"-"+version, func(dir string) {
		Go(t, dir, nil, "mod", "init", "build")
		Go(t, dir, nil, "get", module+"@v"+version)
		Go(t, dir, env, "build", "-mod=mod", "-ldflags=-s -w "+build.LinkFlags, "-o", name, module+pkg)
	}), name)
}

// requireKubernetes makes dir a module that can build Kubernetes, by pointing each of the repository's staging
// modules at its published version. It returns the flag that tells the programs their version.
func requireKubernetes(t testing.TB, dir, version string) (linkFlags string) {
	module := "k8s.io/kubernetes@v" + version
	Go(t, dir, nil, "mod", "init", "build")
	var download struct{ GoMod string }
	Check(t, json.Unmarshal(Go(t, dir, nil, "mod", "download", "-json", module), &download))
	goMod, err := os.ReadFile(download.GoMod)
	Check(t, err)
	edit := []string{"mod", "edit", "-require", module}
	for _, staged := range regexp.MustCompile(`(\S+) => \./staging`).FindAllStringSubmatch(string(goMod), -1) {
		edit = append(edit, "-replace", staged[1]+"="+staged[1]+"@v0"+strings.TrimPrefix(version, "1"))
	}
	Go(t, dir, nil, edit...)
	return "-ldflags=-s -w -X k8s.io/component-base/version.gitVersion=v" + version
}

func buildKubernetes(t testing.TB, dir, version string) {
	build := []string{"build", "-mod=mod", "-o", "bin/", requireKubernetes(t, dir, version)}
	for _, name := range []string{
		"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet", "kubectl",
	} {
		build = append(build, "k8s.io/kubernetes/cmd/"+name)
	}
	Go(t, dir, nil, build...)
}

// Go runs the go command in dir, and returns its standard output.
func Go(t testing.TB, dir string, env []string, args ...string) []byte {
	t.Helper()
	command := exec.Command("go", args...)
	var messages strings.Builder
	command.Dir = dir
	command.Stderr = &messages
	command.Env = append(append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false"), env...)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &messages)
	}
	return output
}

// Renderer returns the path of the render binary, built from this checkout.
func Renderer(t testing.TB) string { return build(t, "..", "render", "./cmd/render") }

// firstRelease is the commit of 0.1.0.
const firstRelease = "fdf8787"

// FirstRelease returns the path of the binary of 0.1.0, built from this repository's history.
func FirstRelease(t testing.TB) string {
	return filepath.Join(Cached(t, "render-"+firstRelease, func(dir string) {
		source := t.TempDir()
		archive := filepath.Join(dir, "source.tar")
		sandbox.Run(t, "git", "-C", "..", "archive", "--output", archive, firstRelease)
		sandbox.Run(t, "tar", "--extract", "--file", archive, "--directory", source)
		Go(t, source, nil, "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "render"), "./cmd/render")
	}), "render")
}

// Own builds a package of the lab's own module, or of one that it requires.
func Own(t testing.TB, name, pkg string) string { return build(t, ".", name, pkg) }

var built sync.Map

// build runs once for each program, and not at all in a sandbox, which has it from outside.
func build(t testing.TB, dir, name, pkg string) string {
	t.Helper()
	binary := Dir(t, "checkout/"+name)
	if _, done := built.LoadOrStore(name, true); !done && !sandbox.Inside() {
		Go(t, dir, nil, "build", "-ldflags=-s -w", "-o", binary, pkg)
	}
	return binary
}

// Module returns the directory of a Go module, given as path@version.
func Module(t testing.TB, module string) string {
	t.Helper()
	var download struct{ Dir string }
	Check(t, json.Unmarshal(Go(t, os.TempDir(), nil, "mod", "download", "-json", module), &download))
	return download.Dir
}

// ClusterAPIModule holds Cluster API's core controller, its CRDs and its webhooks.
const ClusterAPIModule = "sigs.k8s.io/cluster-api@v1.14.2"

// ClusterAPI returns the path of that controller.
func ClusterAPI(t testing.TB) string {
	t.Helper()
	module, version, _ := strings.Cut(ClusterAPIModule, "@")
	return filepath.Join(Cached(t, "cluster-api-"+version, func(dir string) {
		Go(t, dir, nil, "mod", "init", "build")
		Go(t, dir, nil, "mod", "edit", "-require", ClusterAPIModule, "-replace", module+"/api="+module+"/api@"+version)
		buildManager(t, dir, module+"/core")
	}), "manager")
}
