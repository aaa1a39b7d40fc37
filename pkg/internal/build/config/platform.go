package config

import (
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

// Platform is where the machines run: a name, or one name with its keys below it.
type Platform struct {
	platform.Site
	source diag.Report
}

func (p *Platform) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	chosen := []yamldoc.Entry{{Key: node}}
	if node.Kind != yaml.ScalarNode {
		chosen = d.Entries(r, node)
	}
	if len(chosen) > 1 {
		r.Reject(errors.New("a cluster runs on one platform; keep one"))
	}
	if len(chosen) != 1 {
		return
	}
	name, err := yamldoc.Choose(chosen[0].Key.Value, Platforms()...)
	if err != nil {
		r.Reject(err)
		return
	}
	field := yamldoc.Fields(reflect.TypeFor[platform.Site]())[name]
	site := reflect.ValueOf(&p.Site).Elem().FieldByIndex(field.Index)
	site.Set(reflect.New(site.Type().Elem()))
	p.source = r.At(chosen[0].Key.Value)
	if chosen[0].Value != nil {
		d.Decode(p.source, chosen[0].Value, site)
	}
}

// Platforms returns the names of all platforms.
func Platforms() []string {
	return slices.Sorted(maps.Keys(yamldoc.Fields(reflect.TypeFor[platform.Site]())))
}

func (p Platform) MarshalJSON() ([]byte, error) {
	if metal, isMetal := p.Chosen().(*platform.Metal); isMetal && *metal == (platform.Metal{}) {
		return json.Marshal(p.Traits().Name)
	}
	return json.Marshal(p.Site)
}

// Traits returns the fixed facts of the platform.
func (p Platform) Traits() platform.Traits { return p.Chosen().Traits() }

// Cloud returns the platform if it is a cloud, and else nil.
func (p Platform) Cloud() platform.Cloud {
	cloud, _ := p.Chosen().(platform.Cloud)
	return cloud
}

// PlatformView returns what a platform needs to know of the cluster.
func (c *Config) PlatformView() platform.Cluster {
	view := platform.Cluster{Name: c.Name, Source: c.Source}
	for _, node := range c.nodes() {
		var addresses []netip.Addr
		for _, a := range node.Address {
			addresses = append(addresses, a.Addr)
		}
		view.Nodes = append(view.Nodes, platform.Node{Name: node.Name, Addresses: addresses, Source: node.Source})
	}
	return view
}

// PlatformView returns what a platform needs to know of layered settings.
func (m Machine) PlatformView() platform.Machine {
	return platform.Machine{OS: string(m.OS), Arch: string(m.Arch), Settings: m.Settings}
}

func (c *Config) poolView(p Pool) platform.Pool {
	view := platform.Pool{Source: p.Source, Cluster: c.Name, IPv6: c.Network.hasIPv6()}
	least, most := c.Size(p)
	view.Least = least
	view.Peak = most + c.surgeOf(p)
	if slices.Equal(p.Spread, []string{""}) {
		view.Deployment = c.DeploymentName(p, "")
	}
	return view
}

func (c *Config) checkPlatform() {
	if c.Source.At("platform").Rejected() {
		return
	}
	if c.Platform.Site == (platform.Site{}) {
		c.Platform.source = c.Source.At("platform")
	}
	makesAll := c.Platform.Traits().Makes == platform.EveryMachine
	defaults := c.defaultsLayer()
	c.Platform.Chosen().Check(c.Platform.source, c.PlatformView())
	c.checkUnusedSettings(defaults, true)
	for _, g := range c.groups() {
		managed := g.pool != nil && c.manages(*g.pool)
		c.checkUnusedSettings(g.layer, managed || makesAll)
		if managed {
			c.checkCreatedMachine(c.poolView(*g.pool), defaults, g.layer)
		}
		for _, node := range g.nodes {
			own := layer{node.Machine, node.Source}
			c.checkUnusedSettings(own, makesAll)
			if makesAll {
				c.checkCreatedMachine(platform.Pool{}, defaults, g.layer, own)
			}
		}
	}
}

// checkUnusedSettings finds settings for a platform that nothing would read.
func (c *Config) checkUnusedSettings(l layer, read bool) {
	blocks := reflect.ValueOf(l.Settings)
	chosen := c.Platform.Traits().Name
	for name, field := range yamldoc.Fields(blocks.Type()) {
		r := l.source.At(name)
		switch {
		case blocks.FieldByIndex(field.Index).IsZero():
		case name != chosen:
			r.Errorf("nothing reads this, since the platform is %s", shown(c.Source.At("platform"), chosen))
		case !read:
			r.Warnf("nothing reads this: you create these machines, not Cluster API")
		}
	}
}

// checkCreatedMachine has the platform check the settings of a machine that it creates.
func (c *Config) checkCreatedMachine(pool platform.Pool, layers ...layer) {
	name := c.Platform.Traits().Name
	sources := []diag.Report{c.Platform.source}
	for _, l := range layers {
		sources = append(sources, l.source.At(name))
	}
	m := layerStack(layers).merged().PlatformView()
	m.Layers = sources
	m.Fetches = c.Delivery.URL.IsBucket()
	m.Pool = pool
	c.Platform.Chosen().CheckMachine(m)
}
