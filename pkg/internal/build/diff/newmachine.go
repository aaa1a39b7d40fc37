package diff

import (
	"bytes"
	"slices"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// sibling is a machine that both outputs have, and that new ones are shown against.
type sibling struct {
	name string
	// files reads its new config, once.
	files func() (asset.Set, error)
}

// newMachine shows a machine by how it differs from one like it.
func (c *comparison) newMachine(name string, files asset.Set) ([]*fileChange, error) {
	like := sibling{files: func() (asset.Set, error) { return nil, nil }}
	// A machine whose earlier config was edited by hand counts as new, although both outputs have it.
	if i := slices.IndexFunc(c.siblings[name], func(s sibling) bool { return s.name != name }); i >= 0 {
		like = c.siblings[name][i]
	}
	models, err := like.files()
	if err != nil {
		return nil, err
	}
	var changes []*fileChange
	for _, inner := range files.Paths() {
		model := fileIn(models, inner)
		if model != nil && bytes.Equal(model.Data, files[inner].Data) {
			continue
		}
		from := machineDir(like.name) + "/" + inner
		file, err := c.compareFile(from, model, machineDir(name)+"/"+inner, fileIn(files, inner))
		if err != nil {
			return nil, err
		}
		changes = append(changes, file)
	}
	return changes, nil
}

// findSiblings returns for each machine the first two of its role that are in both outputs. For a worker, those of its
// own pool come first.
func (c *comparison) findSiblings() map[string][]sibling {
	rec := c.After.Record
	siblings := map[string][]sibling{}
	assign := func(machines []string, candidates []sibling) {
		for _, name := range machines {
			if len(siblings[name]) == 0 {
				siblings[name] = candidates
			}
		}
	}
	controlPlane := namesOf(rec.ControlPlaneNodes)
	slices.Reverse(controlPlane) // the first is unlike the others
	assign(controlPlane, c.firstTwoInBoth(controlPlane))
	assign(namesOf(rec.Etcd), c.firstTwoInBoth(namesOf(rec.Etcd)))
	var pools []string
	for _, pool := range rec.Pools {
		pools = append(pools, pool.Name)
	}
	anyPool := c.firstTwoInBoth(pools)
	for _, pool := range rec.Pools {
		members := append(namesOf(pool.Nodes), pool.Name)
		assign(members, append(c.firstTwoInBoth(members), anyPool...))
	}
	return siblings
}

func (c *comparison) firstTwoInBoth(names []string) []sibling {
	var found []sibling
	for _, name := range names {
		if len(found) == 2 || !c.Before.HasNodeConfig(name) || !c.After.HasNodeConfig(name) {
			continue
		}
		found = append(found, sibling{name: name, files: sync.OnceValues(func() (asset.Set, error) {
			config, err := c.After.NodeConfig(name)
			return c.plainFiles(name, config), err
		})})
	}
	return found
}

func namesOf(nodes []record.Node) []string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}
