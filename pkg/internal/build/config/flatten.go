package config

import (
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
)

// hiddenFile is the secretFile that stands for a secret which is written in the config. Unlike a placeholder for
// the text, it fails a render.
const hiddenFile = "<hidden>"

// Flat is a config and its bases as one file.
type Flat struct {
	Text []byte
	// Hidden has a warning for each secret that Text leaves out.
	Hidden diag.Diagnostics
}

// Flatten returns the config as one file that means the same in the config's directory, dir. Unlike the canonical
// form it has only what was written, and names the original files.
func (c *Config) Flatten(dir string) (Flat, error) {
	// The paths and secrets are changed in a copy of the nodes, which is decoded to find where they are.
	root := without(newDecoder().Expand(c.Source, c.Source.Node()), extendsKey)
	written := &Config{Source: c.Source.On(root)}
	if !newDecoder().decodeConfig(written) || c.Source.HasErrors() {
		return Flat{}, c.Source.Diagnostics()
	}
	for _, at := range written.pathFields() {
		if err := rebase(at, dir); err != nil {
			return Flat{}, fmt.Errorf("finding the path of %s: %w", at.Path(), err)
		}
	}
	var flat Flat
	for _, secret := range written.inlineSecrets() {
		flat.Hidden = append(flat.Hidden, hide(secret.source))
	}
	text, err := yamldoc.Format(root)
	if err != nil {
		return Flat{}, fmt.Errorf("writing the config as one file: %w", err)
	}
	flat.Text = text
	return flat, nil
}

// pathFields returns each field that names a file or a directory on this machine.
func (c *Config) pathFields() []diag.Report {
	var fields []diag.Report
	addList := func(list diag.Report, paths []string) {
		for i := range paths {
			fields = append(fields, list.Index(i))
		}
	}
	addList(c.Source.At("overlays"), c.Overlays)
	addList(c.Source.At("network", "manifests"), c.Network.Manifests)
	for _, pool := range c.Pools {
		addList(pool.Source.At("overlays"), pool.Overlays)
	}
	for i := range c.Addons {
		at := c.Source.At("addons").Index(i)
		if at.At("path").Written() {
			at = at.At("path")
		}
		fields = append(fields, at)
	}
	for _, t := range c.texts {
		if t.secret {
			fields = append(fields, t.source.At(secretFileKey))
		} else {
			fields = append(fields, t.source.At(fileKey))
		}
	}
	return fields
}

// rebase makes a base's relative path start at dir.
func rebase(at diag.Report, dir string) error {
	base := at.IncludedFrom()
	node := at.Node()
	if base == "" || filepath.IsAbs(node.Value) {
		return nil
	}
	way, err := RelativePath(filepath.Clean(dir), filepath.Dir(base))
	if err != nil {
		return err
	}
	node.SetString(filepath.Join(way, node.Value))
	return nil
}

// inlineSecrets returns the values that a review would not show, of those that are written in the config itself.
func (c *Config) inlineSecrets() []*Text {
	var secrets []*Text
	add := func(t *Text) {
		if t != nil && t.path == "" {
			secrets = append(secrets, t)
		}
	}
	for _, account := range c.Images.Credentials {
		add(account.Password)
	}
	for _, proxy := range []*Text{c.Proxy.HTTP, c.Proxy.HTTPS} {
		if ProxyURL(proxy, true) != ProxyURL(proxy, false) {
			add(proxy)
		}
	}
	if ca := c.PKI.CA; ca != nil {
		add(ca.Key)
	}
	if external := c.Etcd.External; external != nil {
		add(external.Key)
	}
	for _, l := range c.layers() {
		for _, merged := range l.Merge {
			merged.check()
			if merged.Fragment != nil && merged.Fragment.HoldsSecret() {
				add(&merged.Text)
			}
		}
	}
	return secrets
}

// hide replaces a field's value, and returns the warning that says so.
func hide(at diag.Report) diag.Diagnostic {
	warning := diag.Diagnostic{
		Position: at.Position(),
		Warning:  true,
		Path:     at.Path(),
		Message:  "this secret is not printed, so what is printed does not render; move it to a secretFile",
	}
	node := at.Node()
	node.Kind = yaml.MappingNode
	node.Tag = ""
	node.Value = ""
	node.Content = []*yaml.Node{
		{Kind: yaml.ScalarNode, Value: secretFileKey},
		{Kind: yaml.ScalarNode, Value: hiddenFile},
	}
	return warning
}
