package boot

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/asset"
	"github.com/renderer/renderer/pkg/internal/cluster"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/object"
	"github.com/renderer/renderer/pkg/internal/pki"
)

// Tree is a rendered folder, as far as a cluster is made from it.
type Tree struct {
	dir     string
	files   asset.Set
	objects map[string][]object.Object // by folder
	record  cluster.Record
	// revision stands for all the objects.
	revision string
}

// NewTree parses the files that were read from dir.
func NewTree(dir string, files asset.Set) (*Tree, error) {
	t := &Tree{dir: dir, files: files, objects: map[string][]object.Object{}}
	sum := sha256.New()
	for _, name := range files.Paths() {
		folder, _, _ := strings.Cut(name, "/")
		if folder != asset.Manifests && folder != asset.Pools && folder != asset.Addons || path.Ext(name) != ".yaml" {
			continue
		}
		objects, err := object.Parse(path.Join(dir, name), files[name].Data)
		if err != nil {
			return nil, err
		}
		t.objects[folder] = append(t.objects[folder], objects...)
		sum.Write(append([]byte(name+"\x00"), files[name].Data...))
	}
	t.revision = fmt.Sprintf("%x", sum.Sum(nil)[:8])

	manifests := t.objects[asset.Manifests]
	i := slices.IndexFunc(manifests, func(o object.Object) bool {
		return o.ID() == object.ID{Kind: "ConfigMap", Namespace: "kube-system", Name: cluster.RecordName}
	})
	if i < 0 {
		return nil, diag.Position{File: dir}.Errorf("this is not a tree that render wrote: %s/ has no %s", asset.Manifests, cluster.RecordName)
	}
	var configMap corev1.ConfigMap
	err := manifests[i].Decode(&configMap)
	if err == nil {
		t.record, err = cluster.ParseRecord(configMap.Data)
	}
	return t, err
}

// checkHost refuses a tree that this node is not the first master of.
func (t *Tree) checkHost(node host.Identity) error {
	ca, err := os.ReadFile(host.ClusterCA)
	if err != nil {
		return err
	}
	switch at, first := (diag.Position{File: t.dir}), t.record.Masters[0]; {
	case !bytes.Equal(ca, t.files[path.Join(asset.TLS, string(pki.APIServer), pki.KubernetesCA.Cert())].Data):
		return at.Errorf("this tree has another CA than this host, which belongs to the cluster %s", node.Cluster)
	case first.Name != node.Name:
		return at.Errorf("this tree starts on its first master, %s, and this is %s", first.Name, node.Name)
	case !slices.Equal(first.Addresses, node.Addresses) || t.record.Hosting != node.Hosting:
		return at.Errorf("this host was set up from an older render; run `render install` with its file in %s first", path.Join(t.dir, asset.Machines))
	}
	return nil
}

// bootstrapPod returns a pod of the tree that mounts the node's permanent keys, so
// that no copy of tls/ has to be made and cleaned up.
func (t *Tree) bootstrapPod(program string) []byte {
	return bytes.ReplaceAll(t.files[path.Join(asset.BootstrapManifests, PodFile(program))].Data, []byte(host.BootstrapKeys+"/"), []byte(host.Keys+"/"))
}
