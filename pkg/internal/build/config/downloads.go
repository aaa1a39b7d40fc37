package config

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Downloads is where machines get the kubelet, the CNI plugins and the renderer's image.
type Downloads struct {
	Mirror   BaseURL          `json:"mirror,omitzero" doc:"The URL of a mirror, which replaces https://dl.k8s.io and https://github.com in each download's URL"`
	SHA256   Checksums        `json:"sha256,omitzero" doc:"The checksums that the downloads must have. Default: those in the .sha256 file beside each download"`
	Renderer map[Arch]Archive `json:"renderer,omitzero" doc:"The renderer's image as an archive on a web server, made with render extract --format image. Give its url and sha256 under amd64 or arm64. Control-plane nodes and etcd nodes then need no registry for it. Default: they pull images.renderer"`
}

// Archive is the renderer's image on a web server.
type Archive struct {
	URL    FileURL  `json:"url" need:"" doc:"Where the archive is. downloads.mirror does not change it"`
	SHA256 Checksum `json:"sha256" need:"" doc:"The SHA-256 of the archive"`
}

// Checksums pin each download by architecture, in place of the .sha256 file beside it.
type Checksums struct {
	Kubelet    map[Arch]Checksum `json:"kubelet,omitzero" doc:"The SHA-256 of the kubelet, by architecture"`
	CNIPlugins map[Arch]Checksum `json:"cniPlugins,omitzero" doc:"The SHA-256 of the CNI plugins' archive, by architecture"`
}

// Checksum is a SHA-256 in lower-case hex.
type Checksum string

func (c *Checksum) UnmarshalText(text []byte) error {
	sum, err := hex.DecodeString(strings.TrimPrefix(string(text), "sha256:"))
	if err != nil || len(sum) != 32 {
		return fmt.Errorf("%q is not a SHA-256, which has 64 hex digits", text)
	}
	*c = Checksum(hex.EncodeToString(sum))
	return nil
}

// BaseURL is an http or https URL that paths are appended to.
type BaseURL string

func (b *BaseURL) UnmarshalText(text []byte) error {
	// The library's own errors would repeat a password.
	u, err := url.Parse(string(text))
	switch {
	case err != nil || !isHTTP(u):
		return errors.New("expected an http or https URL, such as https://files.example.com/k8s")
	case u.User != nil:
		return errors.New("the URL may not hold a user or password: every machine and review output shows it")
	case u.RawQuery+u.Fragment != "" || u.ForceQuery:
		return errors.New("the URL may not have a query or fragment, since paths are appended to it")
	}
	*b = BaseURL(strings.TrimRight(u.String(), "/"))
	return nil
}

// FileURL is the http or https URL of one file.
type FileURL string

func (f *FileURL) UnmarshalText(text []byte) error {
	// The library's own errors would repeat a password.
	u, err := url.Parse(string(text))
	switch {
	case err != nil || !isHTTP(u):
		return errors.New("expected an http or https URL, such as https://files.example.com/renderer.tar")
	case u.User != nil:
		return errors.New("the URL may not hold a user or password: the machines' logs and a review output show it")
	case u.Fragment != "":
		return errors.New("the URL may not have a fragment; write # as %23")
	case strings.ContainsFunc(string(text), unicode.IsSpace):
		return errors.New("the URL may not have a space; write one as %20")
	case u.RawQuery == "" && (u.Path == "" || strings.HasSuffix(u.Path, "/")):
		return errors.New("expected the URL of the file itself, such as https://files.example.com/renderer.tar")
	}
	*f = FileURL(u.String())
	return nil
}

// isHTTP reports whether a URL has a host, and the scheme http or https.
func isHTTP(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Parsed returns the URL's parts. They are empty if the URL is not set.
func (b BaseURL) Parsed() *url.URL {
	if u, err := url.Parse(string(b)); err == nil {
		return u
	}
	return &url.URL{}
}

func (d Downloads) check(r diag.Report, c *Config) {
	patchMayChange := c.Kubernetes.known() && c.Kubernetes.minorOnly
	if len(d.SHA256.Kubelet) > 0 && patchMayChange {
		r.At("sha256", "kubelet").Errorf("a checksum pins one patch, so kubernetes must be a full version, such as %s",
			c.Kubernetes)
	}
	if len(d.Renderer) > 0 {
		d.checkRenderer(r.At("renderer"), c)
	}
}

func (d Downloads) checkRenderer(r diag.Report, c *Config) {
	for _, name := range AMD64.Choices() {
		archive, given := d.Renderer[Arch(name)]
		if !given {
			if node := c.firstToRunRenderer(Arch(name)); node != "" {
				r.Errorf("%s runs the renderer's image, and is %s; add the url and sha256 of an archive under %[2]s",
					node, name)
			}
			continue
		}
		if archive.URL == "" {
			r.At(name, "url").Add(errRequired)
		}
		if archive.SHA256 == "" {
			r.At(name, "sha256").Errorf("required; sha256sum prints it")
		}
	}
	if sum := d.Renderer[AMD64].SHA256; sum != "" && sum == d.Renderer[ARM64].SHA256 {
		r.At(string(ARM64), "sha256").Errorf("this is also the archive for amd64; each architecture has its own, " +
			"made with --node-binary")
	}
	if strings.Contains(string(c.Images.Renderer), "@") {
		r.Errorf("images.renderer has a digest, which an image from an archive lacks; " +
			"give it a tag alone, since sha256 pins the archive")
	}
}

// firstToRunRenderer returns the name of a node of that architecture which needs the renderer's image, or "".
func (c *Config) firstToRunRenderer(arch Arch) string {
	first := func(nodes []Node, group Machine) string {
		for _, node := range nodes {
			if Layered(c.MachineDefaults, group, node.Machine).Arch == arch {
				return node.Name
			}
		}
		return ""
	}
	return cmp.Or(first(c.ControlPlane.Nodes, c.ControlPlane.Machine), first(c.Etcd.Nodes, c.Etcd.Machine))
}

// RendererImage returns the name by which machines run the renderer. An image from an archive is in no mirror.
func (c *Config) RendererImage() string {
	if len(c.Downloads.Renderer) > 0 {
		return string(c.Images.Renderer)
	}
	return c.Images.Mirror.Of(string(c.Images.Renderer))
}
