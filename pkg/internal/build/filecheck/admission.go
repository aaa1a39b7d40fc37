package filecheck

import (
	"slices"

	"k8s.io/apiserver/pkg/apis/apiserver"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/flagcheck"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// plugin is an admission plugin that reads settings.
type plugin struct {
	onByDefault bool
	format      Format // nil if its settings go unchecked
}

var plugins = map[string]plugin{
	"EventRateLimit":             {format: eventRateLimit},
	"ImagePolicyWebhook":         {format: imagePolicy},
	"MutatingAdmissionWebhook":   {onByDefault: true, format: webhookAdmission},
	"PodNodeSelector":            {},
	"PodSecurity":                {onByDefault: true, format: podSecurity},
	"PodTolerationRestriction":   {},
	"ResourceQuota":              {onByDefault: true},
	"ValidatingAdmissionWebhook": {onByDefault: true, format: webhookAdmission},
}

func admission(c *check, r diag.Report, data []byte) {
	if isUnversionedAdmission(data) {
		if c.runs("ImagePolicyWebhook") {
			imagePolicy(c, r, data)
		}
		c.FlagProblems = flagcheck.UnconfiguredPlugins(c.Flags, []string{"ImagePolicyWebhook"})
		return
	}
	want := kind{name: "AdmissionConfiguration", apiVersion: apiServerV1}
	config, ok := decode[*apiserver.AdmissionConfiguration](c, r, data, want)
	if !ok {
		return
	}
	var seen, configured []string
	for i, entry := range config.Plugins {
		at := r.At("plugins").Index(i)
		if slices.Contains(seen, entry.Name) {
			at.Warnf("the API server reads only the first entry of a plugin; merge this one into that")
			continue
		}
		seen = append(seen, entry.Name)
		if entry.Configuration != nil || entry.Path != "" {
			configured = append(configured, entry.Name)
		}
		c.checkPlugin(at, entry)
	}
	c.FlagProblems = flagcheck.UnconfiguredPlugins(c.Flags, configured)
}

// isUnversionedAdmission recognises the older form of the file, which is the settings of two plugins and no more.
func isUnversionedAdmission(data []byte) bool {
	var keys map[string]any
	if yaml.Unmarshal(data, &keys) != nil {
		return false
	}
	_, hasImagePolicy := keys["imagePolicy"]
	_, hasNodeSelector := keys["podNodeSelectorPluginConfig"]
	return (hasImagePolicy || hasNodeSelector) && keys["kind"] != "AdmissionConfiguration"
}

func (c *check) runs(name string) bool {
	isEnabled := c.Flags.Listing(flagcheck.EnablePlugins, name) != ""
	isDisabled := c.Flags.Listing(flagcheck.DisablePlugins, name) != ""
	return isEnabled || plugins[name].onByDefault && !isDisabled
}

func (c *check) checkPlugin(r diag.Report, entry apiserver.AdmissionPluginConfiguration) {
	known, readsSettings := plugins[entry.Name]
	switch {
	case !c.Release.Options(staticpod.APIServer).HasPlugin(entry.Name):
		r.At("name").Warnf("got %s, which is no admission plugin of Kubernetes %s, so nothing reads this entry",
			c.quote(entry.Name), c.Release.MinorName())
	case !c.runs(entry.Name):
		if readsSettings && !known.onByDefault {
			r.At("name").Warnf("nothing reads this entry until --%s lists the plugin", flagcheck.EnablePlugins)
		}
	case entry.Configuration == nil:
		c.refer(r.At("path"), c.dir(), entry.Path, known.format)
	case known.format != nil:
		known.format(c, r.At("configuration"), entry.Configuration.Raw)
	}
}
