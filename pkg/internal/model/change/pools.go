package change

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Pool is what happens to the machines of a pool that Cluster API runs.
type Pool struct {
	Name string `json:"name"`
	Outcome
	// Destroyed counts the machines that are deleted. For a pool that scales by itself it is the most there may be.
	Destroyed int `json:"destroyed"`
	// Rolls is true if Cluster API replaces the machines that stay, one after the other.
	Rolls   bool `json:"rolls"`
	Resizes bool `json:"resizes"`
	// HandedOver is true if the pool stays, and its machines are left to someone else.
	HandedOver bool `json:"handedOver"`
}

// Size is how many machines a MachineDeployment has. Least and Most differ only if it scales by itself.
type Size struct{ Least, Most int }

func (s Size) String() string {
	if s.Least == s.Most {
		return strconv.Itoa(s.Most)
	}
	return fmt.Sprintf("%d to %d", s.Least, s.Most)
}

func (s Size) plus(other Size) Size { return Size{s.Least + other.Least, s.Most + other.Most} }

// SizeOf returns that of a rendered MachineDeployment.
func SizeOf(deployment object.Object) Size {
	content := deployment.Unstructured()
	if replicas, fixed, _ := unstructured.NestedInt64(content.Object, "spec", "replicas"); fixed {
		return Size{int(replicas), int(replicas)}
	}
	return BoundsOf(content)
}

// BoundsOf returns the size within which the autoscaler keeps a MachineDeployment. It is zero if there is none.
func BoundsOf(content *unstructured.Unstructured) Size {
	const bound = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
	least, _ := strconv.Atoi(content.GetAnnotations()[bound+"min-size"])
	most, _ := strconv.Atoi(content.GetAnnotations()[bound+"max-size"])
	return Size{least, most}
}

// IsMachineDeployment reports whether deleting the object deletes machines.
func IsMachineDeployment(id object.ID) bool {
	return id.Group == "cluster.x-k8s.io" && id.Kind == "MachineDeployment"
}

// IsInfrastructureCluster reports whether the object is a provider's side of Cluster API's Cluster.
func IsInfrastructureCluster(id object.ID) bool {
	return id.Group == "infrastructure.cluster.x-k8s.io" && strings.HasSuffix(id.Kind, "Cluster")
}

// IsHandedOver reports whether a pool that Cluster API ran is now left to someone else: the output still has
// the pool, and no MachineDeployment of it. Its objects must then stay, since deleting them deletes its machines.
func IsHandedOver(pool string, after record.Record, deployedPools []string) bool {
	stays := slices.ContainsFunc(after.Pools, func(p record.Pool) bool { return p.Name == pool })
	return stays && !slices.Contains(deployedPools, pool)
}

// deployments are a pool's MachineDeployments by name: one for each of its zones.
type deployments map[string]Rendered

func deploymentsByPool(objects map[object.ID]Rendered) map[string]deployments {
	pools := map[string]deployments{}
	for id, o := range objects {
		if o.Dir != asset.Pools || !IsMachineDeployment(id) {
			continue
		}
		if pools[o.pool()] == nil {
			pools[o.pool()] = deployments{}
		}
		pools[o.pool()][id.Name] = o
	}
	return pools
}

func (d deployments) size() Size {
	var total Size
	for _, o := range d {
		total = total.plus(SizeOf(o.Object))
	}
	return total
}

func comparePools(before, after map[string]deployments, rec record.Record) []Pool {
	pools := []Pool{}
	deployed := slices.Collect(maps.Keys(after))
	for _, name := range keysOfBoth(before, after) {
		pool := Pool{Name: name}
		switch {
		case before[name] == nil:
			pool.Resizes = true
			pool.note(Apply, "it is new, with %s machines", after[name].size())
		case IsHandedOver(name, rec, deployed):
			pool.HandedOver = true
			pool.note(Apply, "it is handed over: its machines and their objects stay as they are")
		default:
			pool.compare(before[name], after[name])
		}
		if len(pool.Reasons) > 0 {
			pools = append(pools, pool)
		}
	}
	return pools
}

func (p *Pool) compare(before, after deployments) {
	for name, earlier := range before {
		was := SizeOf(earlier.Object)
		now, stays := after[name]
		if !stays {
			p.Destroyed += was.Most
			continue
		}
		is := SizeOf(now.Object)
		p.Destroyed += max(was.Most-is.Most, 0)
		p.Resizes = p.Resizes || was != is
		keepsMachines := min(was.Most, is.Most) > 0
		if keepsMachines && differ(earlier.Unstructured(), now.Unstructured(), "spec", "template", "spec") {
			p.Rolls = true
		}
	}
	was := before.size()
	is := after.size()
	p.Resizes = after != nil && (p.Resizes || was != is)
	if p.Resizes && was != is {
		p.note(Apply, "its size goes from %s to %s", was, is)
	} else if p.Resizes {
		p.note(Apply, "its machines are spread over other zones")
	}
	if p.Rolls {
		p.note(Replace, "Cluster API replaces its machines, one after the other")
	}
	if p.Destroyed == 0 {
		return
	}
	count := CountOf(p.Destroyed, "machine")
	if was.Least != was.Most {
		count = "up to " + count
	}
	switch {
	case after == nil:
		p.note(Destroy, "%s deleted, since the config no longer has the pool", count)
	case was.Most-is.Most == p.Destroyed:
		p.note(Destroy, "%s deleted, since the pool shrinks", count)
	default:
		p.note(Destroy, "%s deleted, since the pool is spread over other zones", count)
	}
}

// CountOf returns a count with its noun, such as "2 machines".
func CountOf(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
