package cri

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/renderer/renderer/pkg/internal/model/settings"
)

const pluginName = "io.containerd.grpc.v1.cri"

// CheckFile returns the errors in a whole file of containerd's. One about its syntax quotes nothing of it.
func CheckFile(contents string) []Problem {
	var file map[string]any
	if _, err := toml.Decode(contents, &file); err != nil {
		parseError, _ := errors.AsType[toml.ParseError](err)
		const message = "containerd cannot read this as TOML; " +
			"text goes in quotes, a table's name in [ ], and each table and key is given once"
		return []Problem{{Line: max(parseError.Position.Line, 1), Message: message}}
	}
	disabled, _ := file["disabled_plugins"].([]any)
	if slices.Contains(disabled, any("cri")) || slices.Contains(disabled, any(pluginName)) {
		return []Problem{{Message: "disabled_plugins has the CRI plugin, which the kubelet talks to; remove it"}}
	}
	plugins, _ := file["plugins"].(map[string]any)
	encoded, err := json.Marshal(plugins[pluginName])
	if err != nil || file["version"] != int64(2) { // another version has other keys
		return nil
	}
	values, _ := settings.Table(encoded)
	var problems []Problem
	for _, p := range CheckSettings(values, Host{HasMoreConfig: true, HasFile: func(string) bool { return true }}) {
		if !p.Warning {
			problems = append(problems, Problem{Message: strings.Join(p.Keys, ".") + ": " + p.Message})
		}
	}
	return problems
}
