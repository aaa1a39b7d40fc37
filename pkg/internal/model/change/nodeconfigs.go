package change

import (
	"bytes"
	"maps"
	"path"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// NodeConfig is that of one machine or pool, as an output has it.
type NodeConfig struct {
	// Files are by their paths in the output: one, or in a review many.
	Files asset.Set
	// Model is nil if the config is missing or cannot be decoded.
	Model *machine.Machine
}

// nodeConfigs reads those of an output, one at a time. There may be thousands, so it keeps none.
type nodeConfigs struct {
	source asset.Source
	review bool
	// paths has those of each machine's files.
	paths map[string][]string
}

// indexNodeConfigs also returns the paths of the output's other files.
func indexNodeConfigs(source asset.Source, review bool) (configs nodeConfigs, others []string) {
	configs = nodeConfigs{source: source, review: review, paths: map[string][]string{}}
	for _, name := range source.Paths() {
		rest, isNodeConfig := strings.CutPrefix(name, asset.Machines+"/")
		if !isNodeConfig {
			others = append(others, name)
			continue
		}
		owner := strings.TrimSuffix(rest, path.Ext(rest))
		if review {
			owner, _, _ = strings.Cut(rest, "/")
		}
		configs.paths[owner] = append(configs.paths[owner], name)
	}
	return configs, others
}

func (c nodeConfigs) files(name string) (asset.Set, error) { return c.source.Read(c.paths[name]) }

func (c nodeConfigs) read(name string) (NodeConfig, error) {
	files, err := c.files(name)
	return c.decode(name, files), err
}

func (c nodeConfigs) decode(name string, files asset.Set) NodeConfig {
	config := NodeConfig{Files: files}
	if c.review {
		config.Model, _ = machine.FromReview(files.Below(path.Join(asset.Machines, name)))
	} else {
		config.Model, _ = machine.In(files, name)
	}
	return config
}

func sameFiles(a, b asset.Set) bool {
	return maps.EqualFunc(a, b, func(a, b asset.File) bool { return bytes.Equal(a.Data, b.Data) })
}
