package e2e

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

const archiveServer = lab.Endpoint + ":8081"

// A node with no renderer image boots while the web server has another archive than the config names.
// It has to refuse that one, and to make the cluster by itself once the right one is there.
func TestRendererImageIsDownloaded(t *testing.T) {
	tools.Debian(t, "podman", "runc")
	c := newCluster(t, shape{cpNodes: 1, noRenderer: true})
	if c == nil {
		return
	}
	node := c.cpNodes[0]
	image := "renderer:" + strings.Fields(sandbox.Run(t, tools.Renderer(t), "version"))[1]
	right := extractImage(t)
	wrong := extractImage(t, "--tag", image, "--tag", "other") // it would work, were it loaded
	served := filepath.Join(t.TempDir(), "renderer.tar")
	tools.Check(t, os.Link(wrong, served))
	listener, err := net.Listen("tcp", archiveServer)
	tools.Check(t, err)
	server := http.Server{Handler: http.FileServer(http.Dir(filepath.Dir(served)))}
	go func() { _ = server.Serve(listener) }()
	sum := c.pinArchive(right)

	refusal := "http://" + archiveServer + "/renderer.tar does not have the SHA-256 '" + sum + "'"
	refusals := func() int {
		return strings.Count(node.Must("journalctl", "--no-pager", "--output=cat", "--unit", "render-image"), refusal)
	}
	awaitRefusals := func(more int) {
		want := refusals() + more
		eventually(t, patience, "the node refuses the archive, and tries again", func() error {
			if got := refusals(); got < want {
				return fmt.Errorf("%d of %d refusals", got, want)
			}
			return nil
		})
	}
	node.PowerOn()
	awaitRefusals(2)
	if images := node.Must("docker", "images", "--quiet"); images != "" {
		t.Fatalf("a refused archive was loaded: %s", images)
	}

	// An image that only has the right name is not run either.
	tools.Copy(t, wrong, node.Path("/var/wrong.tar"))
	node.Must("docker", "load", "--input", "/var/wrong.tar")
	awaitRefusals(4)
	node.Must("test", "!", "-e", "/opt/bin/render", "-a", "!", "-e", "/var/lib/render/assets/SHA256SUMS")
	node.Must("docker", "rmi", image, "other")

	tools.Check(t, os.Rename(right, served))
	c.awaitWorking()

	// The verified copy brings back a pruned image, with no server.
	tools.Check(t, server.Close())
	node.Must("docker", "rmi", image)
	node.Must("systemctl", "start", "render-image")
	tools.Check(t, contains(node.Must("docker", "run", "--rm", "--network", "none", image, "version"), "render "))

	// containerd and podman take the same archive.
	imported := node.Must("ctr", "images", "import", "/var/cache/render/renderer.tar")
	tools.Check(t, contains(imported, "docker.io/library/"+image))
	podman := tools.NewPodman(t)
	podman.Run(t, "load", "--input", served)
	podman.Run(t, slices.Concat(tools.RunFlags, []string{"--network", "none", "--read-only", image, "version"})...)
}

// extractImage returns the path of an archive that the renderer wrote of itself.
func extractImage(t *testing.T, flags ...string) string {
	archive := filepath.Join(t.TempDir(), "renderer.tar")
	sandbox.Run(t, tools.Renderer(t), append([]string{"extract", "--format", "image", "--to", archive}, flags...)...)
	return archive
}

// pinArchive renders again with downloads.renderer, and returns the archive's checksum.
func (c *cluster) pinArchive(archive string) string {
	data, err := os.ReadFile(archive)
	tools.Check(c.t, err)
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	config := filepath.Join(c.Output.Source, "cluster.yaml")
	text, err := os.ReadFile(config)
	tools.Check(c.t, err)
	const format = "downloads: {renderer: {amd64: {url: 'http://%s/renderer.tar', sha256: %q}}, "
	key := fmt.Sprintf(format, archiveServer, sum)
	rendered.Write(c.t, config, []byte(strings.Replace(string(text), "downloads: {", key, 1)), 0o644)
	sandbox.Run(c.t, tools.Renderer(c.t), "--config", config, "--out", c.Output.Dir)
	return sum
}
