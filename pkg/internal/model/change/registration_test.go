package change_test

import (
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// withKubelet returns a machine that has only a kubelet. More flags may follow the labels.
func withKubelet(labels, config string) *machine.Machine {
	unit := "[Service]\nExecStart=/opt/bin/kubelet \\\n  --config=" + paths.KubeletConfig
	if labels != "" {
		unit += " \\\n  " + machine.LabelsFlag + labels
	}
	return &machine.Machine{
		Files: []machine.File{{Path: paths.KubeletConfig, Data: []byte(config)}},
		Units: []machine.Unit{{Name: "kubelet.service", Contents: unit + "\n"}},
	}
}

func TestKeepsKubelet(t *testing.T) {
	const (
		plain   = "maxPods: 110\n"
		taint   = "registerWithTaints: [{key: gpu, effect: NoSchedule}]\n"
		unit    = machine.KubeletUnit
		config  = paths.KubeletConfig
		keyFile = paths.Keys + "/kubelet/kubelet.key"
	)
	cases := []struct {
		name    string
		after   *machine.Machine
		changed []string
		want    bool
	}{
		{"a label", withKubelet("a=2", plain), []string{unit}, true},
		{"the last label goes", withKubelet("", plain), []string{unit}, true},
		{"a taint", withKubelet("a=1", plain+taint), []string{config}, true},
		{"both", withKubelet("a=2", plain+taint), []string{config, unit}, true},
		{"a label and an unrelated file", withKubelet("a=2", plain), []string{"/etc/motd", unit}, true},
		{"a setting", withKubelet("a=1", "maxPods: 50\n"), []string{config}, false},
		{"a label and a flag", withKubelet("a=2 --v=4", plain), []string{unit}, false},
		{"a label and a setting", withKubelet("a=2", "maxPods: 50\n"), []string{config, unit}, false},
		{"a taint and a setting", withKubelet("a=1", "maxPods: 50\n"+taint), []string{config}, false},
		{"a label and a key", withKubelet("a=2", plain), []string{keyFile, unit}, false},
		{"a label and a new kubelet", withKubelet("a=2", plain), []string{machine.KubeletDownloadUnit, unit}, false},
		{"no file", withKubelet("a=1", plain), nil, false},
	}
	for _, c := range cases {
		changes := change.FileChanges{Paths: c.changed, Before: withKubelet("a=1", plain).Contents}
		if got := changes.KeepsKubelet(c.after); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}
