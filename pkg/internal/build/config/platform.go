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
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

// Platform is where the machines run: a name, or one name with its keys below it.
type Platform struct {
	platform.Site
	source diag.Report
}

func (p *Platform) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	chosen := []entry{{key: node}}
	if node.Kind != yaml.ScalarNode {
		chosen = d.entries(r, node)
	}
	if len(chosen) > 1 {
		r.Reject(errors.New("a cluster runs on one platform; keep one"))
	}
	if len(chosen) != 1 {
		return
	}
	fields, name := fieldsOf(reflect.TypeFor[platform.Site]()), ""
	if err := choose(&name, []byte(chosen[0].key.Value), Platforms()...); err != nil {
		r.Reject(err)
		return
	}
	site := reflect.ValueOf(&p.Site).Elem().FieldByIndex(fields[name].Index)
	site.Set(reflect.New(site.Type().Elem()))
	if p.source = r.At(chosen[0].key.Value); chosen[0].value != nil {
		d.decode(p.source, chosen[0].value, site)
	}
}

// Platforms returns their names.
func Platforms() []string {
	return slices.Sorted(maps.Keys(fieldsOf(reflect.TypeFor[platform.Site]())))
}

func (p Platform) MarshalJSON() ([]byte, error) {
	if p.Traits().Makes == platform.NoMachine {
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
	makes, defaults := c.Platform.Traits().Makes, layer{c.MachineDefaults, c.Source.At("machineDefaults")}
	c.Platform.Chosen().Check(c.Platform.source, c.PlatformView())
	c.checkBlocks(defaults, true)
	for _, g := range c.groups() {
		managed := g.pool != nil && c.Manages(*g.pool)
		if c.checkBlocks(g.layer, managed || makes == platform.EveryMachine); managed {
			c.checkMade(c.poolView(*g.pool), defaults, g.layer)
		}
		for _, node := range g.nodes {
			own := layer{node.Machine, node.Source}
			if c.checkBlocks(own, makes == platform.EveryMachine); makes == platform.EveryMachine {
				c.checkMade(platform.Pool{}, defaults, g.layer, own)
			}
		}
	}
}

// checkBlocks finds settings for a platform that nothing would read.
func (c *Config) checkBlocks(l layer, read bool) {
	blocks, chosen := reflect.ValueOf(l.Settings), c.Platform.Traits().Name
	for name, field := range fieldsOf(blocks.Type()) {
		switch r := l.source.At(name); {
		case blocks.FieldByIndex(field.Index).IsZero():
		case name != chosen:
			r.Errorf("nothing reads this, since the platform is %s", shown(c.Source.At("platform"), chosen))
		case !read:
			r.Warnf("nothing reads this: you create these machines, not Cluster API")
		}
	}
}

func (c *Config) checkMade(pool platform.Pool, layers ...layer) {
	name := c.Platform.Traits().Name
	settings, sources := make([]Machine, len(layers)), []diag.Report{c.Platform.source}
	for i, l := range layers {
		settings[i], sources = l.Machine, append(sources, l.source.At(name))
	}
	m := Layered(settings...).PlatformView()
	m.Layers, m.Fetches, m.Pool = sources, c.Delivery.URL.IsBucket(), pool
	c.Platform.Chosen().CheckMachine(m)
}
