// Package lab boots real clusters on one Linux machine. A node is systemd, containerd,
// Docker and a real kubelet in namespaces, set up by Ignition's own applier.
package lab

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// Lab is one network of machines, in a sandbox.
type Lab struct {
	// Output is the cluster's output, once Render has run.
	Output rendered.Output
	// RendererImage is an archive of the renderer's image.
	RendererImage string

	t         testing.TB
	release   tools.Release
	root      string
	runtime   string // a layer over the root that has a newer containerd, or ""
	applier   string
	store     string
	sshDir    string
	downloads http.Handler
	boots     int
	// balancers has, by its address, the function that stops each load balancer.
	balancers map[string]context.CancelFunc
}

// New gets all that the lab needs, and runs the calling test again in a sandbox. It
// returns nil once that has ended, and a lab inside it. The later releases are those to upgrade to.
func New(t testing.TB, release tools.Release, later ...tools.Release) *Lab {
	tools.Debian(t, "iproute2", "debootstrap", "busybox-static", "gcc", "libc6-dev", "libblkid-dev", "openssh-client")
	l := &Lab{t: t, release: release, root: nodeRoot(t), applier: ignitionApplier(t)}
	releases := slices.Concat(later, []tools.Release{release})
	for _, r := range releases {
		podImages(t, r)
		// An upgrade leaves the OS alone, so a node has from the start what a later release wants.
		if r.Containerd != "" && l.runtime == "" {
			l.runtime = tools.Containerd(t, r.Containerd)
		}
	}
	sshRoot(t)
	tools.Renderer(t)
	if !sandbox.Enter(t) {
		return nil
	}
	l.sshDir = t.TempDir()
	l.balancers = map[string]context.CancelFunc{}
	l.makeNetwork()
	l.serveDownloads(releases)
	return l
}

// What the lab needs of a config, all through ordinary keys. Its kernel has no
// CAP_SYS_RESOURCE, may have swap and cgroup v1, shares its disk, and keeps
// nf_conntrack_max for the host.
const labKeys = `downloads: {mirror: "http://` + mirrorHost + `:8080"}
machineDefaults:
  containerd: {restrict_oom_score_adj: true}
  kubelet:
    failSwapOn: false
    failCgroupV1: false
    imageGCHighThresholdPercent: 100
    evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
network:
  kubeProxySettings: {conntrack: {maxPerCore: 0}}
`

// Render renders a cluster. Its cluster.yaml gets the lab's own keys appended, and then
// those in network, which are indented.
func (l *Lab) Render(files map[string]string, network string) {
	l.RenderWith(tools.Renderer(l.t), files, network)
}

// RenderWith is Render by another binary, which also goes into RendererImage.
func (l *Lab) RenderWith(program string, files map[string]string, network string) {
	files["cluster.yaml"] += labKeys + network
	l.Output = rendered.RenderWith(l.t, program, files)
	names := strings.Fields(string(l.Output.Read(l.t, "images.txt")))
	renderer := names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "renderer:") })]
	l.RendererImage = filepath.Join(l.t.TempDir(), "renderer.tar")
	// As the Dockerfile has it, which takes too long to build for each scenario.
	image := Image{
		Programs:   map[string]string{"/render": program},
		Entrypoint: []string{"/render"},
		WorkDir:    "/work",
	}
	image.Write(l.t, renderer, l.RendererImage)
	l.store = l.imageStore(names)
}

// RenderWithoutImages is Render for nodes that have to pull all that they run.
func (l *Lab) RenderWithoutImages(files map[string]string) {
	files["cluster.yaml"] += labKeys
	l.Output = rendered.Render(l.t, files)
}

// Logf prints progress.
func (l *Lab) Logf(format string, args ...any) {
	fmt.Printf("    lab: "+format+"\n", args...)
}

// LogDir returns where the journals of a failed test are kept.
func (l *Lab) LogDir() string {
	dir := filepath.Join(tools.Dir(l.t, "logs"), strings.ReplaceAll(l.t.Name(), "/", "-"))
	tools.Check(l.t, os.MkdirAll(dir, 0o755))
	return dir
}
