package install

import (
	"cmp"
	"context"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Preview says what an installation would do. Each list is sorted.
type Preview struct {
	Node record.Identity `json:"node"`
	// Written are the files, links and directories that it would write.
	Written []string `json:"written,omitempty"`
	// Removed are those that it would remove, or give back to the host.
	Removed []string `json:"removed,omitempty"`
	// Retired are the files that the config has lost, and that would stay until no pod names them.
	Retired []string `json:"retired,omitempty"`
	// Units would restart if they are running. That includes what an earlier installation has left to do.
	Units []string `json:"units,omitempty"`
	// Stopped are the units that would be stopped, since the config has lost or masks them.
	Stopped []string `json:"stopped,omitempty"`
	// Pods are the static pods and the control-plane programs that would restart.
	Pods []string `json:"pods,omitempty"`
	// Reboot are the paths whose change would take effect only at the next boot.
	Reboot []string `json:"reboot,omitempty"`
	// Binary is true if this program would replace the node's renderer.
	Binary bool `json:"binary,omitempty"`
	// Pending is true if an earlier installation was cut short, or its ActivationUnit has yet to run.
	Pending bool `json:"pending,omitempty"`
}

// Changes reports whether the host's files differ from the config's. Even if not, work may be Pending.
func (p Preview) Changes() bool { return len(p.Written)+len(p.Removed)+len(p.Retired) > 0 || p.Binary }

// Preview makes the checks that Install makes, and returns what it would do. It changes nothing and takes no lock.
func (in Installer) Preview(ctx context.Context, m *machine.Machine) (Preview, error) {
	p, err := in.plan(ctx, m)
	if err != nil {
		return Preview{}, err
	}
	earlier, isPending := in.pendingActivation()
	preview := Preview{
		Node:    p.node,
		Written: p.names(makeDir, writeFile, writeLink),
		Removed: p.names(giveBack, unlink),
		Retired: union(p.retired),
		Pods:    p.pods,
		Reboot:  p.reboot,
		Binary:  len(p.names(writeBinary)) > 0,
	}
	if in.Only != "" {
		return preview, nil
	}
	preview.Pending = isPending || p.held.journal.Unfinished
	a := cmp.Or(p.activation, &earlier.activation)
	preview.Units = a.restarts()
	// A unit that is masked already has long been stopped.
	stopped := slices.DeleteFunc(unitNames(a.Stop), func(unit string) bool {
		return !isPending && in.Host.LinksTo(unitPath(unit), maskTarget)
	})
	preview.Stopped = union(stopped, unitNames(a.Forget))
	return preview, nil
}
