package flagcheck

import (
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// The flags that turn admission plugins on and off.
const (
	EnablePlugins  = "enable-admission-plugins"
	DisablePlugins = "disable-admission-plugins"
)

// pluginsThatNeedConfig have no defaults.
var pluginsThatNeedConfig = []string{"EventRateLimit", "ImagePolicyWebhook"}

func admission(line cmdline.Line) Problems {
	if old := line.Last("admission-control"); old != "" && line.Has(EnablePlugins) {
		return errorAt(old, "the API server refuses --admission-control beside --%s, which is built in; "+
			"list the plugins there", EnablePlugins)
	}
	var problems Problems
	for _, plugin := range line.Items(DisablePlugins) {
		if enabling := line.Listing(EnablePlugins, plugin); enabling != "" {
			problems = append(problems, errorAmong(cmdline.Line{line.Listing(DisablePlugins, plugin), enabling},
				"the admission plugin %s is both enabled and disabled; take it out of one list, "+
					"which for a built-in plugin means setting --%s", plugin, EnablePlugins)...)
		}
	}
	if flag := line.Listing(EnablePlugins, "AlwaysDeny"); flag != "" {
		problems = append(problems, errorAt(flag,
			"the admission plugin AlwaysDeny refuses every write, also those that start the cluster; take it out")...)
	}
	if flag := line.Listing(DisablePlugins, "ServiceAccount"); flag != "" {
		problems = append(problems, errorAt(flag, "without the admission plugin ServiceAccount no pod gets a token, "+
			"and CoreDNS and the pod network need theirs; leave it on")...)
	}
	if line.Value("admission-control-config-file") == "" {
		problems = append(problems, UnconfiguredPlugins(line, nil)...)
	}
	return problems
}

// UnconfiguredPlugins finds the enabled plugins that need settings, and are not among those that have some.
func UnconfiguredPlugins(line cmdline.Line, configured []string) Problems {
	var problems Problems
	for _, plugin := range pluginsThatNeedConfig {
		flag := line.Listing(EnablePlugins, plugin)
		if flag != "" && !slices.Contains(configured, plugin) {
			problems = append(problems, errorAt(flag, "the admission plugin %s does not start without settings; "+
				"give it an entry in an AdmissionConfiguration of your own, "+
				"and name that file with --admission-control-config-file", plugin)...)
		}
	}
	return problems
}
