package nodeconfig

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/systemd"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// unitFiles is all that systemd finds in a machine's unit directory, whether it comes from units, files or merge.
type unitFiles struct {
	main    map[string]*systemd.File
	dropins map[string][]systemd.File
	// origins has the place of each of the user's files, by path.
	origins map[string]origin
}

// origin is where the config gives the text of a file.
type origin struct {
	source diag.Report
	// merged is true if the source is a raw config, which holds more than this file.
	merged bool
	// unopened is true of a secretFile in a review.
	unopened bool
}

func readUnitFiles(m cluster.Machine, model *machine.Machine) unitFiles {
	all := unitFiles{
		main:    map[string]*systemd.File{},
		dropins: map[string][]systemd.File{},
		origins: originsOf(m),
	}
	for _, f := range model.AllFiles() {
		name, inUnitDir := strings.CutPrefix(f.Path, machine.UnitDir+"/")
		from, isUsers := all.origins[f.Path]
		if !inUnitDir || f.IsLink() {
			continue
		}
		file := systemd.File{Path: f.Path, Text: string(f.Data), Builtin: !isUsers, Secret: f.Secret}
		if from.unopened {
			file.Text = ""
		}
		unit, dropin, isDropin := strings.Cut(name, ".d/")
		switch {
		case isDropin && path.Ext(dropin) == ".conf" && isUnitName(unit):
			all.dropins[unit] = append(all.dropins[unit], file)
		case isUnitName(name):
			all.main[name] = &file
		}
	}
	return all
}

func isUnitName(name string) bool {
	types := []string{".service", ".socket", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice"}
	return !strings.Contains(name, "/") && slices.Contains(types, path.Ext(name))
}

func originsOf(m cluster.Machine) map[string]origin {
	origins := map[string]origin{}
	for _, c := range m.Settings.Merge {
		additions := additionsOf(m, c)
		for _, f := range (&machine.Machine{Files: additions.Files, Units: additions.Units}).AllFiles() {
			origins[f.Path] = origin{source: c.Source(), merged: true}
		}
	}
	for _, f := range m.Settings.Files {
		if f.Contents != nil {
			origins[f.Path] = origin{source: f.SourceOf("contents"), unopened: !f.HasKnownContents()}
		}
	}
	for _, u := range m.Settings.Units {
		if u.Contents != nil {
			origins[unitPath(u.Name)] = origin{source: u.SourceOf("contents")}
		}
		for _, d := range u.Dropins {
			origins[unitPath(u.Name)+".d/"+d.Name] = origin{source: d.Source.At("contents")}
		}
	}
	return origins
}

func unitPath(name string) string { return machine.UnitDir + "/" + name }

// names returns those of the units that have a file or a drop-in, in order.
func (all unitFiles) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(all.main)), maps.Keys(all.dropins))
	slices.Sort(names)
	return slices.Compact(names)
}

// has reports whether the config gives a unit's own file, or that of its template.
func (all unitFiles) has(name string) bool {
	return all.main[name] != nil || all.main[systemd.Template(name)] != nil
}

// load gives an instance the files of its template too. Of two drop-ins with one name, the instance's counts.
func (all unitFiles) load(name string) *systemd.Unit {
	main := all.main[name]
	dropins := slices.Clone(all.dropins[name])
	template := systemd.Template(name)
	if main == nil {
		main = all.main[template]
	}
	for _, shared := range all.dropins[template] {
		hides := func(own systemd.File) bool { return path.Base(own.Path) == path.Base(shared.Path) }
		if !slices.ContainsFunc(dropins, hides) {
			dropins = append(dropins, shared)
		}
	}
	return systemd.Load(name, main, dropins)
}

// isOpen is false of a unit of which a review cannot see all.
func (all unitFiles) isOpen(name string) bool {
	for file, from := range all.origins {
		if from.unopened && strings.HasPrefix(file, unitPath(name)) {
			return false
		}
	}
	return true
}

// report puts a problem at the line of the config that has it.
func (all unitFiles) report(p systemd.Problem) {
	from := all.origins[p.Path]
	message := strings.TrimPrefix(p.Path, machine.UnitDir+"/") + ": " + p.Message
	if p.Line > 0 {
		message = fmt.Sprintf("line %d of %s", p.Line, message)
	}
	d := diag.Diagnostic{Warning: p.Warning, Message: message}
	if !from.merged {
		d.Line = p.Line
	}
	from.source.AddWithin(d)
}
