package cluster

import (
	"github.com/renderer/renderer/pkg/internal/build/config"
)

// Deployment is a pool's machines in one zone, or all of them if it has no zones.
type Deployment struct {
	Name, Zone string
	// Least and Most are equal unless the pool has Autoscale.
	Least, Most int
	Autoscale   *config.Autoscale
}

func deployments(cfg *config.Config, pool config.Pool) []Deployment {
	least, most := cfg.Size(pool)
	var all []Deployment
	for i, zone := range pool.Spread {
		// The first zones take the remainder.
		share := func(total int) int { return (total + len(pool.Spread) - 1 - i) / len(pool.Spread) }
		all = append(all, Deployment{
			Name:      cfg.DeploymentName(pool, zone),
			Zone:      zone,
			Least:     share(least),
			Most:      share(most),
			Autoscale: pool.Autoscale,
		})
	}
	return all
}
