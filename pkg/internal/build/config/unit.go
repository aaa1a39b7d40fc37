package config

import (
	"cmp"
	"regexp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/systemd"
)

// Unit is a systemd unit of the user's, or a change to one that the machine has.
type Unit struct {
	yamldoc.Located
	Name     string   `json:"name" need:"" doc:"The name with its type, such as backup.service"`
	Enabled  *bool    `json:"enabled,omitzero" doc:"Start the unit at boot. Default: the OS's own setting"`
	Mask     *bool    `json:"mask,omitzero" doc:"Mask the unit, so that nothing can start it"`
	Contents *string  `json:"contents,omitzero" doc:"The text of the unit file. Default: the built-in or the OS's unit of this name"`
	Dropins  []Dropin `json:"dropins,omitzero" doc:"Drop-in files that amend the unit. Each replaces an inherited one of the same name"`

	// below is the same unit in the layers below this one.
	below *Unit
}

// SourceOf returns the place of a key's value, in the topmost layer that has one.
func (u Unit) SourceOf(key string) diag.Report {
	if u.below != nil && !u.Source.At(key).Written() {
		return u.below.SourceOf(key)
	}
	return u.Source.At(key)
}

// Dropin is a file that amends a unit.
type Dropin struct {
	yamldoc.Located
	Name     string `json:"name" need:"" doc:"A file name that ends in .conf"`
	Contents string `json:"contents" doc:"The contents"`
}

func (u Unit) with(top Unit) Unit {
	top.below = &u
	top.Enabled = cmp.Or(top.Enabled, u.Enabled)
	top.Mask = cmp.Or(top.Mask, u.Mask)
	top.Contents = cmp.Or(top.Contents, u.Contents)
	top.Dropins = mergeList(u.Dropins, top.Dropins, func(d Dropin) string { return d.Name }, replace)
	return top
}

var (
	unitName = regexp.MustCompile(`^[\w:.\\-]+(@[\w:.\\-]*)?` +
		`\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$`)
	dropinName = regexp.MustCompile(`^\w[\w:.@-]*\.conf$`)
)

// adaptUnits puts the text of each unit and drop-in in the form that machines are given.
func (c *Config) adaptUnits() {
	for _, l := range c.layers() {
		for _, u := range l.Units {
			if u.Contents != nil {
				*u.Contents = systemd.ForIgnition(*u.Contents)
			}
			for i, d := range u.Dropins {
				u.Dropins[i].Contents = systemd.ForIgnition(d.Contents)
			}
		}
	}
}

func (u Unit) check(r diag.Report) {
	if !unitName.MatchString(u.Name) || len(u.Name) > maxFileName-len(".d") {
		r.At("name").Errorf("got %q, expected a unit's name with its type, such as backup.service or fstrim.timer",
			u.Name)
	}
	masked := u.Mask != nil && *u.Mask
	meantToRun := u.Contents != nil || u.Enabled != nil && *u.Enabled
	if masked && meantToRun {
		r.At("mask").Errorf("a masked unit never runs, so it cannot be enabled or have contents")
	}
	essential := u.Name == "kubelet.service" || u.Name == "containerd.service"
	if masked && essential {
		r.At("mask").Errorf("no pod runs without %s", u.Name)
	}
	checkUnique(r.At("dropins"), u.Dropins, func(d Dropin) string { return d.Name })
	for _, d := range u.Dropins {
		if !dropinName.MatchString(d.Name) || len(d.Name) > maxFileName {
			d.Source.At("name").Errorf("got %q, expected a file name that ends in .conf; systemd ignores any other",
				d.Name)
		}
	}
}
