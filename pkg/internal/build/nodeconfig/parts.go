package nodeconfig

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// partsListed is how many of a config's largest parts a message names.
const partsListed = 4

// largestParts names what takes the most bytes in a node config, after any compression. The copies of one add-on or
// overlay are one part, under the path that the user wrote.
func largestParts(cfg *config.Config, system machine.OS, model *machine.Machine) string {
	inputs := inputsByCopy(cfg)
	sizes := map[string]int{}
	for name, size := range system.StoredSizes(model) {
		part := name
		for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
			part = cmp.Or(inputs[dir], part)
		}
		sizes[part] += size
	}
	largestFirst := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b))
	})
	var parts []string
	for _, part := range largestFirst[:min(len(largestFirst), partsListed)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", part, sizes[part]))
	}
	return strings.Join(parts, ", ")
}

// inputsByCopy describes each add-on and overlay, by the directory of its copy on the first control-plane node.
func inputsByCopy(cfg *config.Config) map[string]string {
	inputs := map[string]string{}
	add := func(kind, parent string, written []string) {
		for i, name := range written {
			inputs[path.Join(paths.Own, parent, strconv.Itoa(i))] = kind + " " + name
		}
	}
	var addons []string
	for _, addon := range cfg.Addons {
		addons = append(addons, addon.Path)
	}
	add("the add-on", "addons", addons)
	add("the overlay", "overlays", cfg.Overlays)
	add("the pod network", "network", cfg.Network.Manifests)
	for _, pool := range cfg.Pools {
		add("the overlay", path.Join("pools", pool.Name), pool.Overlays)
	}
	return inputs
}
