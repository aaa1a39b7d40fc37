package record

import (
	"maps"
	"slices"
)

// History is what a cluster's secrets remember of the configs that they were rendered with: whose they are, and
// what has been revoked. Tokens are derived from names and generations, so an old config would bring old ones back.
// It is a stored format. No output depends on it, and no method changes it.
type History struct {
	Cluster string `json:"cluster"`
	// Pools are those of the last config, in order of name.
	Pools []string `json:"pools,omitempty"`

	// Each of these is the least generation that is not revoked. One of 0 is left out.
	Admin      uint            `json:"adminGeneration,omitempty"`
	PoolTokens map[string]uint `json:"poolGenerations,omitempty"`
	Pointers   map[string]uint `json:"pointerGenerations,omitempty"`
}

// HasRevoked reports whether any credential has been revoked.
func (h History) HasRevoked() bool { return h.Admin > 0 || len(h.PoolTokens)+len(h.Pointers) > 0 }

// After returns the history once the cluster has this record. Removing a pool revokes its token.
func (h History) After(r Record) History {
	next := History{
		Cluster:    r.Name,
		Admin:      max(h.Admin, r.AdminGeneration),
		PoolTokens: map[string]uint{},
		Pointers:   map[string]uint{},
	}
	maps.Copy(next.PoolTokens, h.PoolTokens)
	maps.Copy(next.Pointers, h.Pointers)
	for _, pool := range r.Pools {
		next.Pools = append(next.Pools, pool.Name)
		raise(next.PoolTokens, pool.Name, pool.TokenGeneration)
	}
	slices.Sort(next.Pools)
	for _, name := range h.Pools {
		if _, stays := slices.BinarySearch(next.Pools, name); !stays {
			next.PoolTokens[name]++
		}
	}
	for name, generation := range r.PointerGenerations() {
		raise(next.Pointers, name, generation)
	}
	return next
}

func raise(generations map[string]uint, name string, to uint) {
	if to > generations[name] {
		generations[name] = to
	}
}

// Accepting is After for a user who has agreed that the record's credentials are good, revoked or not.
func (h History) Accepting(r Record) History {
	h.Admin = 0
	h.PoolTokens = maps.Clone(h.PoolTokens)
	h.Pointers = maps.Clone(h.Pointers)
	for _, pool := range r.Pools {
		delete(h.PoolTokens, pool.Name)
	}
	for name := range r.PointerGenerations() {
		delete(h.Pointers, name)
	}
	return h.After(r)
}

// PointerGenerations returns the generation of each named node's token for the config server, if there is a server.
func (r Record) PointerGenerations() map[string]uint {
	generations := map[string]uint{}
	if r.ConfigServer == "" {
		return generations
	}
	for _, node := range slices.Concat(r.ControlPlaneNodes, r.Etcd) {
		generations[node.Name] = 0
	}
	for _, pool := range r.Pools {
		for _, node := range pool.Nodes {
			generations[node.Name] = pool.TokenGeneration
		}
	}
	return generations
}
