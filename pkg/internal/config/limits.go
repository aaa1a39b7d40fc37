package config

// The limits on a config, each well above what a cluster of 5,000 nodes needs.
const (
	// MaxSize is in bytes.
	MaxSize = 4 << 20
	// maxValues and maxDepth also bound what aliases may expand to.
	maxValues = 1_000_000
	maxDepth  = 32
	maxNodes  = 50_000
	maxPools  = 5_000
)

// withinLimits comes before the other checks, whose work grows with these counts.
func (c *Config) withinLimits() bool {
	r := c.Source.At("pools")
	for _, p := range c.Pools {
		if least, most := c.Size(p); max(least, most) > maxNodes {
			p.Source.Errorf("this pool may have %d machines, and the limit for a whole cluster is %d", max(least, most), maxNodes)
			return false
		}
	}
	switch nodes := c.mostNodes() + len(c.Etcd.Nodes); {
	case len(c.Pools) > maxPools:
		r.Errorf("there are %d pools, and the limit is %d", len(c.Pools), maxPools)
	case nodes > maxNodes:
		r.Errorf("the cluster may have %d machines, and the limit is %d", nodes, maxNodes)
	default:
		return true
	}
	return false
}
