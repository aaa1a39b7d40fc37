package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cri"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// checkContainerd refuses the old registry keys. containerd does not start with mirrors or TLS
// settings beside config_path, and credentials would show in a review.
func checkContainerd(r diag.Report, values settings.Values) {
	registry, _ := settings.Table(values["registry"])
	for _, key := range []string{"mirrors", "configs", "auths"} {
		if _, set := registry[key]; set {
			r.At("registry", key).Errorf("cannot be set here; use images.mirror and images.credentials, " +
				"or put /etc/containerd/certs.d/<registry>/hosts.toml in files")
		}
	}
	// containerd 1 does not know this key, and containerd 2 makes it from bin_dir.
	cni, _ := settings.Table(values["cni"])
	if _, set := cni["bin_dirs"]; set {
		r.At("cni", "bin_dirs").Warnf("containerd ignores this beside the built-in bin_dir; " +
			"for containerd 2, set it in a file in /etc/containerd/conf.d")
	}
}

// checkCRI validates a machine's merged containerd settings.
func (c *Config) checkCRI(layers layerStack, m Machine) {
	host := cri.Host{
		HasMoreConfig: m.hasOwnContainerdConfig(),
		Flannel:       c.Network.Provider == Flannel,
		HasFile: func(name string) bool {
			return slices.ContainsFunc(m.Files, func(f File) bool { return f.Path == name })
		},
	}
	for _, p := range cri.CheckSettings(m.Containerd, host) {
		at := layers.sourceOf(append([]string{"containerd"}, p.Keys...)...)
		if p.Warning {
			at.Warnf("%s", p.Message)
		} else {
			at.Errorf("%s", p.Message)
		}
	}
}

// hasOwnContainerdConfig reports whether containerd may read more than the renderer's config.
func (m Machine) hasOwnContainerdConfig() bool {
	dir := path.Dir(paths.ContainerdConfig)
	isConfig := func(f File) bool {
		return f.Path == paths.ContainerdConfig && f.Contents != nil || path.Dir(f.Path) == dir+"/conf.d"
	}
	mayHoldOne := func(c *Merged) bool { return c.mayMention(dir + "/conf.d") }
	return slices.ContainsFunc(m.Files, isConfig) || slices.ContainsFunc(m.Merge, mayHoldOne)
}

// runcUsesSystemd reports whether pods are sure to get their cgroups through systemd.
func (m Machine) runcUsesSystemd() bool {
	ownRuntime := m.Kubelet.Text("containerRuntimeEndpoint", "container-runtime-endpoint", "containerd.sock")
	usesContainerd := path.Base(ownRuntime) == "containerd.sock"
	return usesContainerd && !m.hasOwnContainerdConfig() && cri.UsesSystemdCgroups(m.Containerd)
}

// checkContainerdFile validates a file of the user's that containerd reads.
func checkContainerdFile(r diag.Report, f File) {
	dir := path.Dir(paths.ContainerdConfig)
	isHosts := strings.HasPrefix(f.Path, dir+"/certs.d/") && path.Base(f.Path) == "hosts.toml"
	isDropin := path.Dir(f.Path) == dir+"/conf.d" && path.Ext(f.Path) == ".toml"
	if !f.HasKnownContents() || !isHosts && !isDropin && f.Path != paths.ContainerdConfig {
		return
	}
	for _, p := range cri.CheckFile(f.Contents.String()) {
		message := p.Message
		if f.Contents.IsSecret() && p.Line == 0 {
			message = "containerd would not load its CRI plugin with this; to see why, give it as {file: PATH}"
		}
		if p.Line > 0 {
			message = fmt.Sprintf("line %d of %s: %s", p.Line, path.Base(f.Path), message)
		}
		r.AddWithin(diag.Diagnostic{Position: diag.Position{Line: p.Line}, Message: message})
	}
}
