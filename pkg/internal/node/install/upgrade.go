package install

import (
	"context"
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Permits are what a user may allow, to go on past the checks in this file and that of a new endpoint.
var Permits = change.Permits{
	change.Skew, change.Downgrade, change.SkipMinor, change.SkipEtcdPatch, change.EtcdDisk, change.APIEndpoint,
	change.Encryption, change.Rotation,
}

const howToAllow = "to go on regardless, add --allow"

// checkChange refuses a config that is out of date, or that the node's data would not survive.
func (in Installer) checkChange(ctx context.Context, node record.Identity, m *machine.Machine) error {
	current := in.currentIdentity()
	if current.Kubernetes == "" {
		return nil
	}
	var diagnostics diag.Diagnostics
	refuse := func(permit change.Permit, format string, args ...any) {
		if !in.Allow.Has(permit) {
			reason := fmt.Sprintf(format, args...)
			diagnostics = append(diagnostics, diag.Position{}.Errorf("%s; %s %s", reason, howToAllow, permit)...)
		}
	}

	step := record.Minor(node.Kubernetes) - record.Minor(current.Kubernetes)
	if step < 0 {
		refuse(change.Downgrade, "this node is at %s, and the file is for %s", current.Kubernetes, node.Kubernetes)
	}
	isWorker := !node.Etcd && node.Hosting == ""
	if step > 1 && !isWorker {
		refuse(change.SkipMinor, "this node is at %s, and moves one minor at a time", current.Kubernetes)
	}
	if b, found := in.etcdBreak(ctx, m); found {
		refuse(b.Permit, "%s", b.Message)
	}
	for _, b := range slices.Concat(in.encryptionBreaks(m), change.RotationBreaks(current, node)) {
		refuse(b.Permit, "%s", b.Message)
	}
	if drops := change.Drops(current, node); len(drops) > 0 && !in.RotationChecked {
		refuse(change.Rotation, "the file no longer trusts a version of %s, and only `render deploy` can tell "+
			"whether anything still depends on that", drops[0])
	}
	if in.Only == "" && in.strandsEtcdData(m) {
		refuse(change.EtcdDisk, "the file has another disk for etcd, and nothing moves this member's data there")
	}
	if in.Only == "" && in.wipesEtcdData(m) {
		refuse(change.EtcdDisk, "the file has `wipe: true` for etcd's disk, so the next boot would erase "+
			"this member's data; leave wipe out")
	}
	return diagnostics.Err()
}

// checkSkew keeps a kubelet from running ahead of the API server that it talks to.
func (in Installer) checkSkew(ctx context.Context, node record.Identity, ca []byte) error {
	if node.API == "" || in.Allow.Has(change.Skew) {
		return nil
	}
	current := in.currentIdentity()
	isUpgrade := current.Kubernetes != "" && record.Minor(node.Kubernetes) > record.Minor(current.Kubernetes)
	if !isUpgrade {
		return nil
	}
	server, err := in.ServerVersion(ctx, in.Host, node.API, ca)
	if err != nil {
		return fmt.Errorf("a newer kubelet needs a newer API server, and that does not say its version: %w; %s %s",
			err, howToAllow, change.Skew)
	}
	if record.Minor(server) < record.Minor(node.Kubernetes) {
		return diag.Errorf("the API server is at %s, and a kubelet of %s may not run ahead of it; "+
			"upgrade etcd with --only etcd, and then run `render apply`; %s %s",
			server, node.Kubernetes, howToAllow, change.Skew)
	}
	return nil
}
