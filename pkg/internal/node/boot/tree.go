package boot

import (
	"bytes"
	"os"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

// checkHost refuses an output that this node is not the first control-plane node of.
func checkHost(t *apply.Tree, node record.Identity) error {
	ca, err := os.ReadFile(paths.ClusterCA)
	if err != nil {
		return err
	}
	switch at, first := (diag.Position{File: t.Dir}), t.Record.ControlPlaneNodes[0]; {
	case !bytes.Equal(ca, t.Files[path.Join(asset.TLS, string(pki.APIServer), pki.KubernetesCA.Cert())].Data):
		return at.Errorf("this output has another CA than this host, which belongs to the cluster %s", node.Cluster)
	case first.Name != node.Name:
		return at.Errorf("this output starts on its first control-plane node, %s, and this is %s", first.Name, node.Name)
	case !slices.Equal(first.Addresses, node.Addresses) || t.Record.Hosting != node.Hosting:
		return at.Errorf("this host was set up from an older render; run `render install` with its file in %s first", path.Join(t.Dir, asset.Machines))
	}
	return nil
}

// bootstrapPod returns a pod of the output that mounts the node's permanent keys, so
// that no copy of tls/ has to be made and cleaned up.
func bootstrapPod(t *apply.Tree, program string) []byte {
	return bytes.ReplaceAll(t.Files[path.Join(asset.BootstrapManifests, PodFile(program))].Data, []byte(paths.BootstrapKeys+"/"), []byte(paths.Keys+"/"))
}
