package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// controlPlanePool is what --pool calls the control-plane and etcd nodes, together with the objects.
const controlPlanePool = string(change.ControlPlane)

func (r *run) selectsAll() bool { return len(r.Pools)+len(r.Nodes) == 0 }

func (r *run) selectsObjects() bool {
	return r.selectsAll() || slices.Contains(r.Pools, controlPlanePool)
}

func (r *run) selects(m *survey.Machine) bool {
	return r.selectsAll() || slices.Contains(r.Nodes, m.Name) || slices.Contains(r.Pools, poolOf(m))
}

func poolOf(m *survey.Machine) string {
	if m.Role == change.Worker {
		return m.Pool
	}
	return controlPlanePool
}

// machines returns those of the cluster that match, in its order.
func (r *run) machines(matches func(*survey.Machine) bool) []*survey.Machine {
	return slices.DeleteFunc(slices.Clone(r.cluster.Machines), func(m *survey.Machine) bool { return !matches(m) })
}

// checkSelection refuses a name that selects nothing, which is most likely misspelt. It dials no machine.
func (r *run) checkSelection(ctx context.Context) error {
	if r.selectsAll() {
		return nil
	}
	cluster, err := r.Surveyor.List(ctx)
	if err != nil {
		return err
	}
	pools := []string{controlPlanePool}
	for _, pool := range r.Surveyor.Assets.Record.Pools {
		pools = append(pools, pool.Name)
	}
	for _, m := range cluster.Machines {
		pools = append(pools, poolOf(m))
	}
	slices.Sort(pools)
	pools = slices.Compact(pools)

	var refused diag.Diagnostics
	for _, name := range r.Pools {
		if !slices.Contains(pools, name) {
			refused = refuse(refused, "--pool %s: there is no such pool; expected any of %s",
				name, strings.Join(pools, ", "))
		}
	}
	for _, name := range r.Nodes {
		if cluster.Machine(name) == nil {
			refused = refuse(refused, "--node %s: there is no such machine, or Cluster API runs it; "+
				"`render status` lists them", name)
		}
	}
	return refused.Err()
}

// skip leaves a worker out that does not answer.
func (r *run) skip(m *survey.Machine, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.skipped[m.Name] = err
}

func (r *run) unreached() error {
	if len(r.skipped) == 0 {
		return nil
	}
	lines := []string{"these workers did not answer, and were left out; run this again once they do"}
	for _, name := range slices.Sorted(maps.Keys(r.skipped)) {
		lines = append(lines, fmt.Sprintf("  %s: %v", name, r.skipped[name]))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func names(machines []*survey.Machine) []string {
	var all []string
	for _, m := range machines {
		all = append(all, m.Name)
	}
	return all
}
