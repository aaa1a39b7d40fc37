package flagcheck

import (
	"maps"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// gates are the feature gates that a program is given.
type gates map[string]bool

// gatesOf lays the flag's gates over those of a config file.
func gatesOf(line cmdline.Line, settings map[string]bool) gates {
	set := gates{}
	maps.Copy(set, settings)
	for _, pair := range line.Items("feature-gates") {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.TrimPrefix(strings.TrimSpace(name), "kube:")
		set[name], _ = strconv.ParseBool(strings.TrimSpace(value)) // release.Options has checked it
	}
	return set
}

func (g gates) isOn(name string, byDefault bool) bool {
	if on, isSet := g[name]; isSet {
		return on
	}
	return byDefault
}
