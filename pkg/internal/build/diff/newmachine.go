package diff

import (
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// addMachine shows a new machine by how it differs from one like it.
func (c *comparison) addMachine(machine string) error {
	like := c.sibling(machine)
	for _, inner := range slices.Sorted(slices.Values(c.after.machines[machine])) {
		from := path.Join(asset.Machines, like, inner)
		to := path.Join(asset.Machines, machine, inner)
		var model *asset.File
		if like != "" {
			model = c.after.file(from)
		}
		if same(model, c.after.file(to)) {
			continue
		}
		if err := c.add(from, model, to, c.after.file(to)); err != nil {
			return err
		}
	}
	return nil
}

// sibling returns a machine of the same role that is in both outputs, or "".
func (c *comparison) sibling(machine string) string {
	rec := c.after.record
	controlPlane := namesOf(rec.ControlPlaneNodes)
	slices.Reverse(controlPlane) // the first is unlike the others
	var workers []string
	for _, pool := range rec.Pools {
		if members := append(namesOf(pool.Nodes), pool.Name); slices.Contains(members, machine) {
			workers = append(members, workers...)
		} else {
			workers = append(workers, pool.Name)
		}
	}
	for _, group := range [][]string{controlPlane, namesOf(rec.Etcd), workers} {
		i := slices.IndexFunc(group, func(name string) bool { return c.before.has(name) && c.after.has(name) })
		if i >= 0 && slices.Contains(group, machine) {
			return group[i]
		}
	}
	return ""
}

func namesOf(nodes []record.Node) []string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}
