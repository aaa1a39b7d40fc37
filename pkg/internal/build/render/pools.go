package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/overlay"
	"github.com/renderer/renderer/pkg/internal/build/platform"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// poolValues is what the templates of pools/, and a cloud's for Cluster API, see.
type poolValues struct {
	record.Record
	platform.Site
	Namespace, Account, Kind string
	SSHKeys                  []string

	// These are set for a pool's own objects.
	Pool       cluster.Machine
	Deployment cluster.Deployment
	UserData   string
}

func newPoolValues(c *cluster.Cluster, pool cluster.Machine) poolValues {
	v := poolValues{
		Record: c.Record, Site: c.Config.Platform.Site, Pool: pool,
		Namespace: record.PoolNamespace, Account: record.PoolAccount, Kind: c.Config.Platform.Traits().Kind,
	}
	for _, key := range c.Config.SSHKeys {
		v.SSHKeys = append(v.SSHKeys, string(key))
	}
	return v
}

func (v poolValues) Machine() platform.Machine { return v.Pool.Settings.PlatformView() }
func (v poolValues) CloudInit() bool           { return machine.System(v.Pool.Settings.OS).CloudInit }
func (v poolValues) SecretName() string        { return v.Name + "-" + v.Pool.Name + "-user-data" }
func (v poolValues) MaxPods() string           { return string(v.Pool.Settings.Kubelet.Settings["maxPods"]) }

// NodeLabels returns those that a node of this deployment will have, in the autoscaler's form.
func (v poolValues) NodeLabels() string {
	labels := map[string]string{"kubernetes.io/arch": string(v.Pool.Settings.Arch), "kubernetes.io/os": "linux"}
	if cloud, ok := v.Chosen().(platform.Cloud); ok && v.Deployment.Zone != "" {
		labels["topology.kubernetes.io/zone"] = cloud.ZoneLabel(v.Deployment.Zone)
	}
	maps.Copy(labels, v.Pool.Settings.Labels)
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}

// NodeTaints is NodeLabels for taints.
func (v poolValues) NodeTaints() string {
	var taints []string
	for _, t := range v.Pool.Settings.Taints {
		taints = append(taints, t.Key+"="+t.Value+":"+t.Effect)
	}
	return strings.Join(taints, ",")
}

// poolObject is an object of pools/. Its file is named before a template gets its hash, so that a change shows as a diff.
type poolObject struct {
	object.Object
	file string
}

// buildPools builds each pool apart from the others, since kustomize's time is quadratic in objects.
func (p *Plan) buildPools() error {
	pools := slices.DeleteFunc(slices.Clone(p.cluster.Machines), func(m cluster.Machine) bool { return len(m.Deployments) == 0 })
	if len(pools) == 0 {
		return nil
	}
	var diagnostics diag.Diagnostics
	built, err := inParallel(pools, func(pool cluster.Machine) ([]object.Object, error) {
		objects, err := p.buildPool(pool)
		p.reporting.Lock()
		defer p.reporting.Unlock()
		return objects, gather(&diagnostics, err)
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(diagnostics, func(a, b diag.Diagnostic) int { return strings.Compare(a.String(), b.String()) })
	shared, err := objectsIn(newPoolValues(p.cluster, cluster.Machine{}), "pools/cluster", p.cluster.Platform+"/cluster")
	if err != nil {
		return err
	}
	all := slices.Concat(slices.Concat(built...), shared)
	names := object.FileNames(all)
	p.pools = map[string][]poolObject{}
	for i, objects := range append(built, shared) {
		owner := ""
		if i < len(pools) {
			owner = pools[i].Name
		}
		for _, o := range objects {
			p.pools[owner], names = append(p.pools[owner], poolObject{o, names[0]}), names[1:]
		}
	}
	return append(diagnostics, object.Check(all)...).Err()
}

func (p *Plan) buildPool(pool cluster.Machine) ([]object.Object, error) {
	var objects []object.Object
	v := newPoolValues(p.cluster, pool)
	for _, v.Deployment = range pool.Deployments {
		for _, template := range []string{p.cluster.Platform + "/machinetemplate.yaml", "pools/machinedeployment.yaml"} {
			parsed, err := objectsFrom(template, v)
			if err != nil {
				return nil, fmt.Errorf("the pool %s: %w", pool.Name, err)
			}
			objects = append(objects, parsed...)
		}
	}
	needed := slices.Clone(objects)
	if p.cluster.Config.Platform.Cloud().IsSpot(v.Machine()) {
		check, err := objectsFrom("pools/healthcheck.yaml", v)
		if err != nil {
			return nil, err
		}
		objects = append(objects, check...)
	}
	for i, in := range p.inputs.pools[pool.Name] {
		var err error
		if objects, err = overlay.Apply(objects, in.Dir); err != nil {
			return nil, err
		}
		for _, o := range needed {
			if at := pool.Source.At("overlays").Index(i); indexOf(objects, o.ID()) < 0 {
				return nil, at.Position().Errorf("%s: this overlay removes or renames %s, which the pool needs under that name", at.Path(), o.ID())
			}
		}
	}
	return objects, nil
}
