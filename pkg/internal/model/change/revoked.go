package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Revivals returns the revoked credentials that a record would make good again.
func Revivals(history record.History, after record.Record) []Breakage {
	var b breakages
	if after.AdminGeneration < history.Admin {
		b.add(Revoked, "pki.adminGeneration",
			"the cluster is at the admin generation %d, and going back to %d makes a replaced kubeconfig good again; "+
				"only ever raise it", history.Admin, after.AdminGeneration)
	}
	pointers := after.PointerGenerations()
	for _, pool := range after.Pools {
		least := history.PoolTokens[pool.Name]
		if pool.TokenGeneration >= least {
			continue
		}
		b.add(Revoked, "pools",
			"the pool %s has had a higher tokenGeneration or was removed once, so %d makes a revoked token "+
				"good again; set it to %d, and only ever raise it", pool.Name, pool.TokenGeneration, least)
		for _, node := range pool.Nodes {
			delete(pointers, node.Name) // the line above covers it
		}
	}
	var moved []string
	var least uint
	for _, name := range slices.Sorted(maps.Keys(pointers)) {
		if pointers[name] < history.Pointers[name] {
			moved = append(moved, name)
			least = max(least, history.Pointers[name])
		}
	}
	if len(moved) > 0 {
		b.add(Revoked, "pools",
			"a revoked pointer would open the config of %s again, after a move out of a pool with a higher "+
				"tokenGeneration; give the node a new name, or its pool the tokenGeneration %d",
			strings.Join(moved, ", "), least)
	}
	return b
}

// checkPromotions notices a worker's name that goes to a node which holds roots. A pointer's token is derived from
// the name and the generation, so the worker's would open that node's config.
func (b *breakages) checkPromotions(before, after record.Record) {
	was := before.PointerGenerations()
	is := after.PointerGenerations()
	roleNow := machinesOf(after)
	for _, pool := range before.Pools {
		for _, node := range pool.Nodes {
			earlier, hadPointer := was[node.Name]
			now, hasPointer := is[node.Name]
			if hadPointer && hasPointer && earlier == now && roleNow[node.Name].Role != Worker {
				b.add(Revoked, "controlPlane.nodes",
					"%s was a worker, and its old pointer would open the new config, which has a CA's key; "+
						"give the node a new name", node.Name)
			}
		}
	}
}
