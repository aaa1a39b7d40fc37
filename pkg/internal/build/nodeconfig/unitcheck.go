package nodeconfig

import (
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/systemd"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// unitChecker validates the units of one machine, with the user's settings applied.
type unitChecker struct {
	node cluster.Machine
	// builtin is the machine before the user's settings, and model is the machine with them.
	builtin, model *machine.Machine
	files          unitFiles
	// loaded has each unit with a file or a drop-in, unless it is masked.
	loaded map[string]*systemd.Unit
}

// withoutDropins returns a copy that addUserSettings does not change.
func withoutDropins(model *machine.Machine) *machine.Machine {
	copied := &machine.Machine{Files: slices.Clone(model.Files), Units: slices.Clone(model.Units)}
	for i := range copied.Units {
		copied.Units[i].Dropins = nil
	}
	return copied
}

func checkUnits(m cluster.Machine, builtin, model *machine.Machine) {
	c := unitChecker{
		node:    m,
		builtin: builtin,
		model:   model,
		files:   readUnitFiles(m, model),
		loaded:  map[string]*systemd.Unit{},
	}
	off := c.turnedOff()
	for _, name := range c.files.names() {
		if !off[name].masked && c.files.isOpen(name) {
			c.loaded[name] = c.files.load(name)
		}
	}
	refused := map[string]bool{}
	for _, name := range c.files.names() {
		refused[name] = c.loaded[name] != nil && !c.checkContents(name)
	}
	for _, u := range m.Settings.Units {
		amended := unitIn(model, u.Name)
		if !refused[u.Name] { // or Ignition would say the same, with no line
			u.Source.Add(amended.Check())
		}
		if amended.Enabled == nil && strings.Contains(amended.Contents, "[Install]") {
			u.Source.Warnf("%s has an [Install] section but will not start; set enabled to true or false", u.Name)
		}
	}
	c.checkTurnedOff(off)
	c.checkReplaced()
	c.checkProgramModes()
}

// unitIn is Machine.Unit without adding one.
func unitIn(model *machine.Machine, name string) machine.Unit {
	if i := slices.IndexFunc(model.Units, func(u machine.Unit) bool { return u.Name == name }); i >= 0 {
		return model.Units[i]
	}
	return machine.Unit{Name: name}
}

func isEnabled(model *machine.Machine, unit string) bool { return unitIn(model, unit).IsEnabled() }

// checkContents reports whether systemd takes the unit as it is meant.
func (c unitChecker) checkContents(name string) bool {
	unit := c.loaded[name]
	isError := func(p systemd.Problem) bool { return !p.Warning }
	problems := unit.Check()
	enabled := isEnabled(c.model, name)
	if enabled && !slices.ContainsFunc(problems, isError) {
		problems = append(problems, unit.CheckEnabled(c.files.has)...)
	}
	if enabled && !slices.ContainsFunc(problems, isError) {
		problems = append(problems, c.problemsOnMachine(name)...)
	}
	// A raw config is often shared with other machines, and may hold units that this one never runs.
	isSpare := c.files.origins[unitPath(name)].merged && !enabled && len(c.wantersOf(name)) == 0
	for _, p := range problems {
		p.Warning = p.Warning || isSpare
		c.files.report(p)
	}
	return !slices.ContainsFunc(problems, isError)
}

// problemsOnMachine finds what is wrong with an enabled unit of the user's only beside the rest of the machine.
func (c unitChecker) problemsOnMachine(name string) []systemd.Problem {
	if _, isUsers := c.files.origins[unitPath(name)]; !isUsers {
		return nil
	}
	unit := c.loaded[name]
	p := systemd.Problem{Path: unitPath(name)}
	where := unit.Value("Where")
	activated := unit.Activates()
	switch {
	case realPath(c.node, where) != where && !c.files.main[name].Secret:
		dir := realPath(c.node, path.Clean(where))
		p.Message = "systemd mounts nothing on a path through a link, as " + where + " is on this OS; " +
			"write Where=" + dir + ", and name the unit '" +
			strings.TrimSuffix(machine.Disk{Mount: dir}.MountUnit(), ".mount") + path.Ext(name) + "'"
	case path.Ext(name) == ".swap" && c.node.Settings.Kubelet.Toggle("failSwapOn", "fail-swap-on", true):
		p.Message = "the kubelet does not start with swap on; set kubelet.failSwapOn to false"
	case activated != "" && !c.files.has(activated) && !systemd.ComesWithOS(activated):
		p.Warning = true
		p.Message = "it starts " + activated + ", which is not in the config; add it, unless the OS has it"
	default:
		return nil
	}
	return []systemd.Problem{p}
}

// wantersOf returns the units that start this one when they start.
func (c unitChecker) wantersOf(name string) []string {
	wanters := c.dependents(name, "Wants", "Requires", "BindsTo", "Upholds")
	for other, unit := range c.loaded {
		if unit.Activates() == name {
			wanters = append(wanters, other)
		}
	}
	return wanters
}

// dependents returns, in order, the units that name this one under one of the keys.
func (c unitChecker) dependents(name string, keys ...string) []string {
	var names []string
	for other, unit := range c.loaded {
		if slices.Contains(unit.Dependencies(keys...), name) {
			names = append(names, other)
		}
	}
	slices.Sort(names)
	return names
}

// checkProgramModes finds a file that a unit runs, and that nobody may execute.
func (c unitChecker) checkProgramModes() {
	for _, f := range c.node.Settings.Files {
		mode := c.model.Files[indexOfFile(c.model, f.Path)].Mode
		if mode&0o111 != 0 {
			continue
		}
		for _, name := range c.files.names() {
			runsIt := c.loaded[name] != nil && slices.Contains(c.loaded[name].Programs(), f.Path)
			if runsIt && !c.mayChangeMode(f.Path) {
				f.SourceOf("mode").Errorf(`%s runs %s, and the mode %04o lets nobody execute it; write mode: "0755"`,
					name, f.Path, mode)
				break
			}
		}
	}
}

// mayChangeMode reports whether something of the user's may make a file executable, once it is written.
func (c unitChecker) mayChangeMode(name string) bool {
	for _, f := range c.model.AllFiles() {
		from, isUsers := c.files.origins[f.Path]
		text := string(f.Data)
		changes := strings.Contains(text, "chmod") && strings.Contains(text, path.Dir(name))
		if changes && (isUsers || f.Path == paths.FirstBoot) || from.unopened && f.Path != name {
			return true
		}
	}
	return false
}
