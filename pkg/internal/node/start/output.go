package start

import (
	"bytes"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

// checkHost refuses an output whose first control-plane node is not this host as it was installed.
func checkHost(h host.Host, node record.Identity, output *apply.Assets) error {
	ca, err := h.ReadFile(paths.ClusterCA)
	if err != nil {
		return err
	}
	at := diag.Position{File: output.Dir}
	first := output.Record.ControlPlaneNodes[0]
	switch {
	case !bytes.Equal(ca, output.Trust().Bundle):
		return at.Errorf("this output has another CA than this host, which belongs to the cluster %s", node.Cluster)
	case first.Name != node.Name:
		return at.Errorf("this output starts on its first control-plane node, %s, and this is %s",
			first.Name, node.Name)
	case !slices.Equal(first.Addresses, node.Addresses) || output.Record.Hosting != node.Hosting:
		return at.Errorf("this host was set up from an older render; run `render install` with its file in %s first",
			path.Join(output.Dir, asset.Machines))
	}
	return nil
}

// bootstrapPod returns the output's bootstrap pod of a program, changed to mount the node's permanent keys.
// So no copy of tls/ has to be made and cleaned up, as bootkube does.
func bootstrapPod(output *apply.Assets, program string) []byte {
	name := path.Join(asset.BootstrapManifests, staticpod.FileName(staticpod.BootstrapName(program)))
	return bytes.ReplaceAll(output.Files[name].Data, []byte(paths.BootstrapKeys+"/"), []byte(paths.Keys+"/"))
}
