package config

import (
	_ "crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/distribution/reference"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Images is where container images come from.
type Images struct {
	Mirror      Mirror       `json:"mirror,omitzero" doc:"A registry, with an optional path, to pull every image from. With example.com/k8s, registry.k8s.io/pause becomes example.com/k8s/pause"`
	Renderer    Image        `json:"renderer,omitzero" doc:"The image of render itself, which must have the version that you render with. Control-plane nodes run it, so push it to a registry, preload it, or set downloads.renderer. Default: renderer:<version>"`
	Bootkube    Image        `json:"bootkube,omitzero" doc:"The image that the bootkube unit runs. Default: quay.io/coreos/bootkube:v0.14.0"`
	Credentials []Credential `json:"credentials,omitzero" doc:"Logins for private registries. They are stored on every node"`
}

// DefaultRendererImage returns the default of images.renderer.
func DefaultRendererImage() Image { return Image("renderer:" + buildinfo.Version) }

// Credential is an account at a registry.
type Credential struct {
	Registry string `json:"registry" need:"" doc:"The registry's host and port"`
	Username *Text  `json:"username" need:"" doc:"The user"`
	Password *Text  `json:"password" need:"" doc:"The password"`
}

// versionTag finds a tag that is plainly a version. Any other may be a scheme of the user's own.
var versionTag = regexp.MustCompile(`:v?(\d+\.\d+\.\d+)(@|$)`)

func (i Images) check(r diag.Report) {
	tag := versionTag.FindStringSubmatch(string(i.Renderer))
	if tag != nil && tag[1] != strings.TrimPrefix(buildinfo.Version, "v") {
		r.At("renderer").Warnf("this tag says %s, and control-plane nodes refuse an image of any version but this "+
			"renderer's, %s", tag[1], buildinfo.Version)
	}
	r = r.At("credentials")
	checkUnique(r, i.Credentials, func(c Credential) string { return c.Registry })
	for index, c := range i.Credentials {
		at := r.Index(index)
		named, err := reference.ParseNamed(c.Registry + "/any/image")
		if err != nil || reference.Domain(named) != c.Registry {
			at.At("registry").Errorf("got %q, expected a registry's host and port alone, "+
				"such as registry.example.com:5000", c.Registry)
		}
		at.At("username").Reject(c.Username.checkIntact())
		at.At("password").Reject(c.Password.checkIntact())
		if name := c.Username.Line(); name == "" || strings.Contains(name, ":") {
			at.At("username").Errorf("required, and without a colon")
		}
		if c.Password.Line() == "" {
			at.At("password").Add(errRequired)
		}
	}
}

// Image is the name of a container image.
type Image string

func (i *Image) UnmarshalText(text []byte) error {
	if _, err := reference.ParseNormalizedNamed(string(text)); err != nil {
		return fmt.Errorf("%q is not an image name: %w", text, err)
	}
	*i = Image(text)
	return nil
}

// Mirror is a registry, with an optional path, that holds a copy of every image.
type Mirror string

func (m *Mirror) UnmarshalText(text []byte) error {
	name := strings.TrimSuffix(string(text), "/")
	if _, rest, isURL := strings.Cut(name, "://"); isURL {
		return fmt.Errorf("an image's name has no scheme; write %s", rest)
	}
	if _, err := reference.ParseNamed(name + "/any/image"); err != nil {
		return fmt.Errorf("%q is not a registry with an optional path, such as registry.example.com:5000/k8s", text)
	}
	*m = Mirror(name)
	return nil
}

// Of returns an image's name in the mirror: its registry is replaced and its path
// kept. With no mirror, or for an image that is under it already, nothing changes.
func (m Mirror) Of(image string) string {
	if m == "" || strings.HasPrefix(image, string(m)+"/") {
		return image
	}
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image // refused where objects are checked
	}
	return string(m) + strings.TrimPrefix(named.String(), reference.Domain(named))
}
