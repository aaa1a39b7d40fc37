package change

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// FileChanges is how a machine's files differ from those of its new config.
type FileChanges struct {
	// Paths are those that an install writes or removes, in order. Removed are the second kind.
	Paths, Removed []string
	// Before returns the earlier contents of the files that the model looks into: the kubelet's unit and config, the
	// inventory, and those of the network, the kernel, the disks and the first boot.
	Before ReadFile
}

// onlyInRegistration returns the files that differ in nothing but the labels and taints of the Node.
// A kubelet that is running has no use for those.
func (f FileChanges) onlyInRegistration(after *machine.Machine) []string {
	var names []string
	unit := machine.KubeletUnit
	if f.changesLabels(after) && withoutLabels(f.Before(unit)) == withoutLabels(after.Contents(unit)) {
		names = append(names, unit)
	}
	config := paths.KubeletConfig
	if f.changesTaints(after) && reflect.DeepEqual(withoutTaints(f.Before(config)), withoutTaints(after.File(config))) {
		names = append(names, config)
	}
	return names
}

func (f FileChanges) changesLabels(after *machine.Machine) bool {
	const unit = machine.KubeletUnit
	return slices.Contains(f.Paths, unit) &&
		!slices.Equal(machine.LabelsIn(f.Before(unit)), machine.LabelsIn(after.Contents(unit)))
}

func (f FileChanges) changesTaints(after *machine.Machine) bool {
	const config = paths.KubeletConfig
	return slices.Contains(f.Paths, config) &&
		!reflect.DeepEqual(machine.TaintsIn(f.Before(config)), machine.TaintsIn(after.File(config)))
}

// KeepsKubelet is true if the kubelet would restart only because its Node's labels or taints change.
// It then runs as it did before, so its pods need not move.
func (f FileChanges) KeepsKubelet(after *machine.Machine) bool {
	registration := f.onlyInRegistration(after)
	others := slices.DeleteFunc(slices.Clone(f.Paths), func(name string) bool {
		return slices.Contains(registration, name)
	})
	return len(registration) > 0 && !slices.Contains(UnitsToRestart(after, others), "kubelet.service")
}

func withoutLabels(unit []byte) string {
	words := slices.DeleteFunc(strings.Fields(string(unit)), func(word string) bool {
		return word == `\` || strings.HasPrefix(word, machine.LabelsFlag)
	})
	return strings.Join(words, " ")
}

func withoutTaints(config []byte) settings.Values {
	var values settings.Values
	_ = yaml.Unmarshal(config, &values) // a damaged one differs in everything
	delete(values, machine.TaintsKey)
	return values
}
