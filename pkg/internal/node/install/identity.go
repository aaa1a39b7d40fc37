package install

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// currentIdentity returns which node the host is now. It is empty on a fresh host, and may be
// after a first installation was cut short. A damaged one counts as empty, so that installing repairs it.
func (in Installer) currentIdentity() record.Identity {
	current, err := in.Host.Identity()
	if err != nil {
		return record.Identity{}
	}
	return current
}

// checkOwner refuses a host that belongs to another cluster, or is another node of this one.
func (in Installer) checkOwner(node record.Identity, ca []byte) error {
	const remedy = "remove it from that cluster and wipe it first"
	currentCA, err := in.Host.ReadFile(paths.ClusterCA)
	if errors.Is(err, fs.ErrNotExist) {
		if i := slices.IndexFunc(paths.ClusterTraces, in.Host.Exists); i >= 0 {
			return diag.Errorf("this host belongs to another cluster, since it has %s; %s",
				paths.ClusterTraces[i], remedy)
		}
		return nil
	}
	if err != nil {
		return err
	}
	current := in.currentIdentity()
	anotherCA := !pki.TrustOf(currentCA, current.Roots).SameCluster(pki.TrustOf(ca, node.Roots))
	switch {
	case anotherCA && current.Cluster == node.Cluster:
		return diag.Errorf("this host belongs to another cluster, with another CA but the same name; "+
			"if it is meant to be the same one, render with that one's secrets, and else %s", remedy)
	case anotherCA:
		return diag.Errorf("this host belongs to another cluster, with another CA; %s", remedy)
	case current.Name != "" && current.Name != node.Name:
		return diag.Errorf("this host is %s of this cluster, and the config is that of %s; to change its role, %s",
			current.Name, node.Name, remedy)
	}
	return nil
}
