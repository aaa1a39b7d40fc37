package install

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/renderer/renderer/pkg/internal/model/machine"
)

const (
	containerdUnit = "containerd.service"
	extractUnit    = "render-extract.service"
	// maskTarget is where the link that masks a unit leads.
	maskTarget = "/dev/null"
)

func unitPath(name string) string { return path.Join(machine.UnitDir, name) }

// findUnit returns a unit of the machine, and whether it has one of that name.
func findUnit(m *machine.Machine, name string) (machine.Unit, bool) {
	if i := slices.IndexFunc(m.Units, func(u machine.Unit) bool { return u.Name == name }); i >= 0 {
		return m.Units[i], true
	}
	return machine.Unit{}, false
}

func isEnabled(u machine.Unit) bool { return u.Enabled != nil && *u.Enabled }

// isTemplate is true of a unit such as getty@.service, which has no instance to start.
func isTemplate(u machine.Unit) bool { return strings.Contains(u.Name, "@.") }

// optionValues returns each value that a unit file gives an option, up to any line that cannot be parsed.
func optionValues(text, section, name string) []string {
	options, _ := unit.DeserializeOptions(strings.NewReader(text))
	var values []string
	for _, option := range options {
		if option.Section == section && option.Name == name {
			values = append(values, option.Value)
		}
	}
	return values
}

// commands returns the words of each ExecStart of a service. They keep their quotes and escapes.
func commands(text string) [][]string {
	var all [][]string
	for _, line := range optionValues(text, "Service", "ExecStart") {
		// A leading dash only tells systemd to ignore a failure.
		if words := strings.Fields(strings.TrimPrefix(line, "-")); len(words) > 0 {
			all = append(all, words)
		}
	}
	return all
}

// link is a symbolic link on the host.
type link struct{ name, target string }

// unitLinks returns the links that mask a unit, or enable one of the machine's own.
func unitLinks(m *machine.Machine) []link {
	var links []link
	for _, u := range m.Units {
		if u.Masked {
			links = append(links, link{name: unitPath(u.Name), target: maskTarget})
		}
		if !isEnabled(u) || isTemplate(u) {
			continue
		}
		wantedBy := strings.Fields(strings.Join(optionValues(u.Contents, "Install", "WantedBy"), " "))
		slices.Sort(wantedBy)
		for _, wanting := range slices.Compact(wantedBy) {
			links = append(links, link{name: unitPath(wanting + ".wants/" + u.Name), target: unitPath(u.Name)})
		}
	}
	return links
}
