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
	trustUnit      = "render-trust.service"
	// maskTarget is where the link that masks a unit leads.
	maskTarget = "/dev/null"
)

// kernelUnits load the kernel modules and the sysctls.
var kernelUnits = []string{"systemd-modules-load.service", "systemd-sysctl.service"}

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
