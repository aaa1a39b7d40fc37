package boot

import (
	"bytes"
	"os"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/apply"
	"github.com/renderer/renderer/pkg/internal/asset"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/pki"
)

// checkHost refuses a tree that this node is not the first master of.
func checkHost(t *apply.Tree, node host.Identity) error {
	ca, err := os.ReadFile(host.ClusterCA)
	if err != nil {
		return err
	}
	switch at, first := (diag.Position{File: t.Dir}), t.Record.Masters[0]; {
	case !bytes.Equal(ca, t.Files[path.Join(asset.TLS, string(pki.APIServer), pki.KubernetesCA.Cert())].Data):
		return at.Errorf("this tree has another CA than this host, which belongs to the cluster %s", node.Cluster)
	case first.Name != node.Name:
		return at.Errorf("this tree starts on its first master, %s, and this is %s", first.Name, node.Name)
	case !slices.Equal(first.Addresses, node.Addresses) || t.Record.Hosting != node.Hosting:
		return at.Errorf("this host was set up from an older render; run `render install` with its file in %s first", path.Join(t.Dir, asset.Machines))
	}
	return nil
}

// bootstrapPod returns a pod of the tree that mounts the node's permanent keys, so
// that no copy of tls/ has to be made and cleaned up.
func bootstrapPod(t *apply.Tree, program string) []byte {
	return bytes.ReplaceAll(t.Files[path.Join(asset.BootstrapManifests, PodFile(program))].Data, []byte(host.BootstrapKeys+"/"), []byte(host.Keys+"/"))
}
