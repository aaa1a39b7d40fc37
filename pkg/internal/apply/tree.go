package apply

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/asset"
	"github.com/renderer/renderer/pkg/internal/cluster"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/object"
)

// Tree is a rendered folder, as far as a cluster is made from it.
type Tree struct {
	Dir     string
	Files   asset.Set
	Objects map[string][]object.Object // by folder
	Record  cluster.Record
	// Revision stands for all the objects.
	Revision string
}

// NewTree parses the files that were read from dir.
func NewTree(dir string, files asset.Set) (*Tree, error) {
	t := &Tree{Dir: dir, Files: files, Objects: map[string][]object.Object{}}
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
		t.Objects[folder] = append(t.Objects[folder], objects...)
		sum.Write(append([]byte(name+"\x00"), files[name].Data...))
	}
	t.Revision = fmt.Sprintf("%x", sum.Sum(nil)[:8])

	manifests := t.Objects[asset.Manifests]
	i := slices.IndexFunc(manifests, func(o object.Object) bool {
		return o.ID() == object.ID{Kind: "ConfigMap", Namespace: "kube-system", Name: cluster.RecordName}
	})
	if i < 0 {
		return nil, diag.Position{File: dir}.Errorf("this is not a tree that render wrote: %s/ has no %s", asset.Manifests, cluster.RecordName)
	}
	var configMap corev1.ConfigMap
	err := manifests[i].Decode(&configMap)
	if err == nil {
		t.Record, err = cluster.ParseRecord(configMap.Data)
	}
	return t, err
}
