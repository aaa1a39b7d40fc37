package install

import (
	"maps"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
)

// Parts are what can be installed alone, each with its static pods.
var Parts = map[string][]string{"etcd": {staticpod.Etcd}, "control-plane": staticpod.Plane}

// planPart replaces static pods, and adds what they name and the host lacks.
// It needs no activation, since the kubelet restarts them by itself.
func (in Installer) planPart(p plan, m *machine.Machine) (plan, error) {
	pods := controlplane.Pods{Host: in.Host}
	var files []machine.File
	var named []string
	for _, pod := range Parts[in.Only] {
		file := find(m, controlplane.Running.File(pod))
		if file == nil || !pods.Has(controlplane.Running, pod) {
			return plan{}, diag.Errorf("this node has no static pod %s to replace; --only %s is for one that has",
				pod, in.Only)
		}
		files = append(files, *file)
		named = append(named, change.NamedFiles(new(parsePod(file.Data)), m.File)...)
	}
	for _, f := range m.Files {
		if slices.Contains(named, f.Path) && !in.Host.Exists(f.Path) {
			files = append(files, f)
		}
	}
	wanted := entriesOf(files)
	p.wanted = slices.Sorted(maps.Keys(wanted))
	if err := in.planSteps(&p, wanted, nil); err != nil {
		return plan{}, err
	}
	sortSteps(p.steps)
	in.planRestarts(&p, m) // whatever names a file that was missing is among the new pods, or is not running

	p.begun = p.held.journal
	p.begun.Claimed = union(p.held.journal.Claimed, except(p.wanted, p.held.inventory))
	p.begun.Retired = except(p.held.journal.Retired, p.wanted)
	p.finished = p.begun
	p.receipt = in.amendedReceipt(files)
	return p, nil
}
