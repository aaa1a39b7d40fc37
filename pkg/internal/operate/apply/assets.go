package apply

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// Assets is a rendered directory, as far as a cluster is made from it.
type Assets struct {
	Dir     string
	Files   asset.Set
	Objects map[string][]object.Object // by directory
	Record  record.Record
	// Revision stands for all the objects.
	Revision string

	digests map[object.ID]string
	guards  map[object.ID]change.Permit
}

// NewAssets parses the files that were read from dir.
func NewAssets(dir string, files asset.Set) (*Assets, error) {
	t := &Assets{Dir: dir, Files: files, Objects: map[string][]object.Object{}, digests: map[object.ID]string{}, guards: map[object.ID]change.Permit{}}
	var configMap corev1.ConfigMap
	err := yaml.Unmarshal(files[asset.Record].Data, &configMap)
	if err == nil {
		t.Record, err = record.Parse(configMap.Data)
	}
	if err != nil {
		return nil, diag.Position{File: dir}.Errorf("this is not an output that render wrote: %v", err)
	}
	network := strings.Split(configMap.Data[record.NetworkKey], "\n")
	// Keyed, since the revision is public and a Secret of the user's may be guessable.
	revision := hmac.New(sha256.New, files[path.Join(asset.TLS, string(pki.APIServer), secrets.ServiceAccountKey)].Data)
	for _, name := range files.Paths() {
		folder, _, _ := strings.Cut(name, "/")
		if folder != asset.Manifests && folder != asset.Pools && folder != asset.Addons || path.Ext(name) != ".yaml" {
			continue
		}
		objects, err := object.Parse(path.Join(dir, name), files[name].Data)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			t.digests[o.ID()] = fmt.Sprintf("%.6x", sha256.Sum256(files[name].Data))
			t.guards[o.ID()] = guardOf(o, folder, slices.Contains(network, o.ID().String()))
		}
		t.Objects[folder] = append(t.Objects[folder], objects...)
		revision.Write(append([]byte(name+"\x00"), files[name].Data...))
	}
	t.Revision = fmt.Sprintf("%.8x", revision.Sum(nil))
	return t, nil
}

func (t *Assets) all() []object.Object {
	return slices.Concat(t.Objects[asset.Manifests], t.Objects[asset.Addons], t.Objects[asset.Pools])
}

// etcdImage returns the one that the first member is to run, or "".
func (t *Assets) etcdImage() string {
	for _, member := range t.Record.Etcd {
		var pod corev1.Pod
		if model, err := machine.In(t.Files, member.Name); err == nil && yaml.Unmarshal(model.File(path.Join(paths.StaticPods, staticpod.FileName(staticpod.Etcd))), &pod) == nil && len(pod.Spec.Containers) > 0 {
			return pod.Spec.Containers[0].Image
		}
	}
	return ""
}
