package config

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Downloads is where machines get the kubelet and the CNI plugins.
type Downloads struct {
	Mirror BaseURL   `json:"mirror,omitzero" doc:"A URL that replaces https://dl.k8s.io and https://github.com"`
	SHA256 Checksums `json:"sha256,omitzero" doc:"Checksums. Default: a machine verifies against the .sha256 file beside each download"`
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
}
