package config

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/dnsname"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

// Pool is a group of workers that share their settings and a join token.
type Pool struct {
	yamldoc.Located
	Name string `json:"name" need:"" doc:"The pool's name, a DNS label"`
	Machine
	Nodes           []Node     `json:"nodes,omitzero" doc:"Named machines, each of which gets its own config. Other machines can join by booting the pool's config, if each has a unique host name"`
	Replicas        *int       `json:"replicas,omitzero" doc:"How many machines libvirt or Cluster API creates. Default: 1, or 0 if the pool has nodes"`
	Autoscale       *Autoscale `json:"autoscale,omitzero" doc:"On a cloud, the limits within which the cluster autoscaler sizes the pool. It cannot be used together with replicas"`
	Zones           []string   `json:"zones,omitzero" doc:"On a cloud: the zones to spread over. Default: on AWS those of all subnets, on Azure none"`
	MaxSurge        Surge      `json:"maxSurge,omitzero" doc:"On a cloud: how many machines are replaced at a time in each zone, as a share such as 25% or a number. Default: 1"`
	Overlays        []string   `json:"overlays,omitzero" doc:"Directories, each with a kustomize Component that patches this pool's Cluster API objects"`
	ManagedBy       Manager    `json:"managedBy,omitzero" doc:"On a cloud, what creates the machines. With external, you create them yourself. Default: cluster-api"`
	TokenGeneration uint       `json:"tokenGeneration,omitzero" doc:"Raise this number to replace the pool's join token, and the tokens with which its machines fetch their configs. Default: 0"`

	// Spread is Zones, or the platform's default.
	Spread []string `json:"-"`
}

// Autoscale is the bounds within which the cluster autoscaler sizes a pool.
type Autoscale struct {
	Min    int           `json:"min" doc:"The minimum number of machines, over all zones. Default: 0"`
	Max    int           `json:"max" need:"" doc:"The maximum number of machines"`
	CPUs   int           `json:"cpus,omitzero" doc:"How many CPUs each machine has, which the autoscaler needs to scale up from zero. Default: what the provider reports"`
	Memory platform.Size `json:"memory,omitzero" doc:"How much memory each machine has, which the autoscaler needs to scale up from zero"`
}

// Manager is what creates a pool's machines on a cloud.
type Manager string

// The managers.
const (
	ClusterAPI Manager = "cluster-api"
	External   Manager = "external"
)

func (Manager) Choices() []string { return names(ClusterAPI, External) }

// manages reports whether Cluster API creates the pool's machines.
func (c *Config) manages(p Pool) bool { return c.Platform.Cloud() != nil && p.ManagedBy != External }

// Size returns the minimum and maximum number of machines that a pool has besides its named nodes.
func (c *Config) Size(p Pool) (least, most int) {
	made := c.manages(p) || c.Platform.Traits().Makes == platform.EveryMachine
	switch {
	case p.Autoscale != nil:
		return p.Autoscale.Min, p.Autoscale.Max
	case p.Replicas != nil:
		return *p.Replicas, *p.Replicas
	case made && len(p.Nodes) == 0:
		return 1, 1
	}
	return 0, 0
}

// NodesOf returns a pool's named nodes. Where the output describes every machine, its replicas are among them.
func (c *Config) NodesOf(p Pool) []Node {
	if c.Platform.Traits().Makes != platform.EveryMachine {
		return p.Nodes
	}
	nodes := slices.Clone(p.Nodes)
	replicas, _ := c.Size(p)
	for i := range replicas {
		nodes = append(nodes, Node{Located: p.Located, Name: fmt.Sprintf("%s-%d", p.Name, i)})
	}
	return nodes
}

// DeploymentName returns the name of a pool's MachineDeployment in a zone, which may be "".
func (c *Config) DeploymentName(p Pool, zone string) string {
	return strings.TrimSuffix(c.Name+"-"+p.Name+"-"+zone, "-")
}

// SortedPools returns the pools by name, which keeps their order in the config out of the output.
func (c *Config) SortedPools() []Pool {
	return slices.SortedFunc(slices.Values(c.Pools), func(a, b Pool) int { return strings.Compare(a.Name, b.Name) })
}

// mostNodes returns how many Nodes the cluster has with every pool at its largest.
func (c *Config) mostNodes() int {
	count := len(c.ControlPlane.Nodes)
	for _, p := range c.Pools {
		count += c.mostIn(p)
	}
	return count
}

func (c *Config) mostIn(p Pool) int {
	_, most := c.Size(p)
	return len(p.Nodes) + max(most, 0)
}

func (c *Config) setPoolDefaults() {
	for i, p := range c.Pools {
		if !c.manages(p) {
			continue
		}
		zones := c.Platform.Cloud().Zones(p.Source.At("zones"), p.Zones)
		if len(zones) == 0 {
			zones = []string{""}
		}
		c.Pools[i].Spread = zones
	}
}

func (c *Config) checkPools() {
	owners := map[string]string{}
	for _, p := range c.Pools {
		r := p.Source
		r.At("name").Add(dnsname.CheckLabel(p.Name))
		p.check(r)
		for _, node := range p.Nodes {
			node.check(node.Source)
		}
		if len(p.Nodes) == 0 && len(p.Gateway)+len(p.DNS) > 0 {
			r.Warnf("gateway and dns are for nodes with a static address; the machines of this pool use DHCP")
		}
		p.checkSize(r)
		checkUnique(r.At("zones"), p.Zones, func(zone string) string { return zone })
		checkPaths(r.At("overlays"), p.Overlays)
		if dnsname.CheckLabel(p.Name) == nil && !c.Source.At("platform").Rejected() {
			c.checkPoolKeys(p)
			c.checkDerivedNames(p, owners)
		}
	}
	c.checkSurge()
}

func (p Pool) checkSize(r diag.Report) {
	if p.Replicas != nil && *p.Replicas < 0 {
		r.At("replicas").Errorf("got %d, expected 0 or more", *p.Replicas)
	}
	if r.At("autoscale").Blank() {
		r.At("autoscale").Errorf("expected bounds, such as {min: 0, max: 10}")
	}
	a := p.Autoscale
	at := r.At("autoscale")
	switch {
	case a == nil:
	case p.Replicas != nil:
		r.At("replicas").Errorf("the autoscaler sets the count of this pool; keep replicas or autoscale")
	case a.Min < 0:
		at.At("min").Errorf("got %d, expected 0 or more", a.Min)
	case a.Max < max(a.Min, 1):
		at.At("max").Errorf("required, and at least %d", max(a.Min, 1))
	case a.CPUs < 0 || (a.CPUs > 0) != (a.Memory > 0):
		at.Errorf("the autoscaler needs both cpus and memory, or neither")
	}
}

// checkPoolKeys finds the keys of a pool that nothing would read on this platform.
func (c *Config) checkPoolKeys(p Pool) {
	r := p.Source
	traits := c.Platform.Traits()
	cloudKeys := map[string]bool{
		"autoscale": p.Autoscale != nil,
		"zones":     p.Zones != nil,
		"maxSurge":  p.MaxSurge != Surge{},
		"managedBy": p.ManagedBy != "",
	}
	for key, set := range cloudKeys {
		if set && c.Platform.Cloud() == nil {
			r.At(key).Errorf("this is for a cloud, and the platform is %s", shown(c.Source.At("platform"), traits.Name))
		}
	}
	for _, key := range []string{"zones", "maxSurge"} {
		if cloudKeys[key] && p.ManagedBy == External {
			r.At(key).Warnf("nothing reads this: you create these machines, not Cluster API")
		}
	}
	if len(p.Overlays) > 0 && !c.manages(p) {
		r.At("overlays").Errorf("a pool's overlays change its Cluster API objects, and this pool has none")
	}
	if p.Replicas != nil && traits.Makes == platform.NoMachine {
		r.At("replicas").Warnf("on %s nothing creates machines; this only counts toward the size of the pod range",
			traits.Name)
	}
}

func (c *Config) checkDerivedNames(p Pool, owners map[string]string) {
	r := p.Source.At("name")
	if nodes := c.NodesOf(p); len(nodes) > len(p.Nodes) {
		r.Add(checkNodeName(nodes[len(nodes)-1].Name))
	}
	for _, zone := range p.Spread {
		name := c.DeploymentName(p, zone)
		if over := len(name) - validation.LabelValueMaxLength; over > 0 {
			r.Errorf("the MachineDeployment %s needs a name of at most 63 characters; "+
				"shorten the pool's name or the cluster's by %d", name, over)
			return
		}
		if other, taken := owners[name]; taken && other != p.Name {
			r.Errorf("this pool and the pool %s would both have a MachineDeployment called %s; rename one", other, name)
		}
		owners[name] = p.Name
	}
}
