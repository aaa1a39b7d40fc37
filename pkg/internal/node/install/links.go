package install

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// vendorUnitDirs are where packages put their units, in the order in which systemd looks.
var vendorUnitDirs = []string{"/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"}

// unitLinks returns the links that mask or enable the machine's units, and with nil, those that a disabled one loses.
// ActivationUnit would see to the last two, but nothing would remember how the host had them.
func (in Installer) unitLinks(m *machine.Machine, held holdings) (entries, error) {
	links := entries{}
	for _, u := range m.Units {
		switch {
		case u.Masked:
			links[unitPath(u.Name)] = new(host.Link(maskTarget))
		case u.Enabled == nil || isTemplate(u):
		case !*u.Enabled:
			for _, name := range in.enablingLinks(u.Name, held) {
				links[name] = nil
			}
		case u.Contents != "":
			for _, name := range wantsLinks(u.Name, u.Contents) {
				links[name] = new(host.Link(unitPath(u.Name)))
			}
		default:
			file, contents, err := in.hostUnit(u.Name, held)
			if err != nil {
				return nil, err
			}
			for _, name := range wantsLinks(u.Name, contents) {
				if held.has(name) || !in.hostHasLink(name) {
					links[name] = new(host.Link(file))
				}
			}
		}
	}
	return links, nil
}

// wantsLinks returns the links that enable a unit with these contents.
func wantsLinks(unit, contents string) []string {
	var names []string
	for wanting := range strings.FieldsSeq(strings.Join(optionValues(contents, "Install", "WantedBy"), " ")) {
		names = append(names, unitPath(wanting+".wants/"+unit))
	}
	return names
}

// hostHasLink reports whether a link below machine.UnitDir is there, or comes with the OS.
func (in Installer) hostHasLink(name string) bool {
	rest := strings.TrimPrefix(name, machine.UnitDir)
	return in.Host.Exists(name) || slices.ContainsFunc(vendorUnitDirs, func(dir string) bool {
		return in.Host.Exists(dir + rest)
	})
}

// enablingLinks returns those that enable a unit, and those that did until an installation took them away.
func (in Installer) enablingLinks(unit string, held holdings) []string {
	dirs, _ := in.Host.ReadDir(machine.UnitDir) // a fresh root may have none
	var names []string
	for _, dir := range dirs {
		name := unitPath(dir.Name() + "/" + unit)
		enables := slices.Contains([]string{".wants", ".requires"}, path.Ext(dir.Name()))
		if enables && (in.Host.Exists(name) || held.has(name)) {
			names = append(names, name)
		}
	}
	return names
}

// hostUnit returns the path and the contents of the host's own file for a unit. The path is "" if it has none.
func (in Installer) hostUnit(unit string, held holdings) (file, contents string, err error) {
	names := []string{unit}
	if prefix, _, isInstance := strings.Cut(unit, "@"); isInstance {
		names = append(names, prefix+"@"+path.Ext(unit))
	}
	for _, name := range names {
		for _, dir := range append([]string{machine.UnitDir}, vendorUnitDirs...) {
			file := path.Join(dir, name)
			stored := file
			if held.has(file) {
				stored = installed.Originals + file
			}
			if !in.Host.Exists(stored) {
				continue
			}
			text, err := in.Host.ReadFile(stored)
			if errors.Is(err, fs.ErrNotExist) { // a link that leads nowhere
				err = nil
			}
			return file, string(text), err
		}
	}
	return "", "", nil
}

// unrecordedLinks returns the links that enable the config's own units on a node that has no journal. One for a unit
// that the config keeps and does not enable is left out, since someone may have made it by hand.
func (in Installer) unrecordedLinks(m *machine.Machine, inventory []string) []string {
	var names []string
	for _, file := range inventory {
		if path.Dir(file) != machine.UnitDir {
			continue
		}
		unit := path.Base(file)
		if u, _ := findUnit(m, unit); u.Contents != "" && u.Enabled == nil {
			continue
		}
		contents, _ := in.Host.ReadFile(file) // a mask has none
		for _, name := range wantsLinks(unit, string(contents)) {
			if in.Host.LinksTo(name, file) {
				names = append(names, name)
			}
		}
	}
	return union(names)
}
