package host

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Identity returns which node of which cluster the host is.
func (h Host) Identity() (record.Identity, error) {
	text, err := h.ReadFile(paths.IdentityFile)
	if errors.Is(err, fs.ErrNotExist) {
		return record.Identity{}, diag.Errorf("this runs on a node of the cluster, and this host has no %s; "+
			"set it up with `render install --from machines/<node>.ign`", paths.IdentityFile)
	}
	if err != nil {
		return record.Identity{}, fmt.Errorf("reading this node's identity: %w", err)
	}
	return record.ParseIdentity(text)
}

// ControlPlaneIdentity is Identity for what runs only on a control-plane node.
func (h Host) ControlPlaneIdentity() (record.Identity, error) {
	id, err := h.Identity()
	if err != nil {
		return id, err
	}
	if id.Hosting == "" || len(id.Addresses) == 0 {
		return id, diag.Errorf("this runs on a control-plane node, and %s is not one", id.Name)
	}
	return id, nil
}
