package change

import (
	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
)

// Between returns what going from one output to another does. Both are real outputs, or both are reviews.
func Between(before, after asset.Source, review bool) (Plan, error) {
	c, err := NewComparison(before, after, review)
	if err != nil {
		return Plan{}, err
	}
	return c.Plan(func(string, NodeConfig, NodeConfig) error { return nil })
}

// Comparison is Between in two steps, for a caller that also looks at the outputs.
type Comparison struct{ Before, After State }

// NewComparison reads all of two outputs but their node configs.
func NewComparison(before, after asset.Source, review bool) (Comparison, error) {
	states, err := parallel.Map([]asset.Source{before, after}, func(source asset.Source) (State, error) {
		return readState(source, review)
	})
	return Comparison{Before: states[0], After: states[1]}, err
}

// Observer is shown each node config that differs, so that none has to be read and decoded twice. It is called from
// several goroutines at once.
type Observer func(name string, before, after NodeConfig) error

// Plan returns what going from the first output to the second does.
func (c Comparison) Plan(observe Observer) (Plan, error) {
	wasObjects, isObjects := c.objects()
	wasDeployed := deploymentsByPool(wasObjects)
	isDeployed := deploymentsByPool(isObjects)
	machines, err := c.machines(keysOfBoth(wasDeployed, isDeployed), observe)
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Breaks: []Breakage{}, Workloads: []Object{}, Reissues: []string{}, Warnings: []string{}}
	p.Machines = machines
	p.Pools = comparePools(wasDeployed, isDeployed, c.After.Record)
	p.addObjects(compareObjects(wasObjects, isObjects, p.handedOver()))
	if !c.Before.isEmpty() {
		p.compareRecords(c.Before.Record, c.After.Record)
		if err := p.compareEtcd(c); err != nil {
			return Plan{}, err
		}
	}
	p.warnOfMachines()
	p.Steps = p.order(c.Before.isEmpty())
	if deploy, isEnough := p.AsDeploy(); isEnough && len(p.Rotations) > 0 {
		p.Steps = []Step{deploy} // steps by hand would neither check a phase nor finish it
	}
	p.Effect = p.worst()
	return p, nil
}

func (p *Plan) addObjects(objects []Object) {
	p.Objects = objects
	for _, o := range objects {
		if o.restarts {
			p.Workloads = append(p.Workloads, o)
		}
		if o.Action == Keep && o.Effect > None {
			p.warn("%s stays in the cluster: %s", o, o.Reasons[0])
		}
	}
}

func (p *Plan) compareEtcd(c Comparison) error {
	before, err := c.Before.configs.etcdVersion(c.Before.Record.Etcd)
	if err != nil {
		return err
	}
	after, err := c.After.configs.etcdVersion(c.After.Record.Etcd)
	if err != nil {
		return err
	}
	p.compareEtcdVersions(before, after)
	return nil
}
