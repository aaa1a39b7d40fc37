package apply

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// lastAppliedFile is where an output directory remembers the last revision that was applied from it.
const lastAppliedFile = ".render-applied"

// objectDirs are the directories of an output that hold objects.
var objectDirs = []string{asset.Manifests, asset.Addons, asset.Pools}

// Assets is a rendered output, parsed as far as a cluster is made from it. It does not change after NewAssets.
// Clusters store its revision and digests, so the same files must give the same ones in every release.
type Assets struct {
	Dir     string
	Files   asset.Set
	Objects map[string][]object.Object // by directory
	Record  record.Record
	// Revision stands for all the objects.
	Revision string

	digests map[object.ID]string
	guards  map[object.ID]change.Permit
	// network has the IDs of the objects that make the pod network.
	network []string
}

// NewAssets parses the files that were read from dir.
func NewAssets(dir string, files asset.Set) (*Assets, error) {
	rec, network, err := parseRecord(files[asset.Record].Data)
	if err != nil {
		return nil, diag.Position{File: dir}.Errorf("this is not an output that render wrote: %v", err)
	}
	a := &Assets{
		Dir:     dir,
		Files:   files,
		Objects: map[string][]object.Object{},
		Record:  rec,
		digests: map[object.ID]string{},
		guards:  map[object.ID]change.Permit{},
		network: network,
	}
	// The hash has a key, since the revision is public and a Secret of the user's may be guessable.
	key := files[path.Join(asset.TLS, string(pki.APIServer), secrets.ServiceAccountKey)].Data
	revision := hmac.New(sha256.New, key)
	for _, name := range files.Paths() {
		top, _, _ := strings.Cut(name, "/")
		if !slices.Contains(objectDirs, top) || path.Ext(name) != ".yaml" {
			continue
		}
		data := files[name].Data
		objects, err := object.Parse(path.Join(dir, name), data)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			a.digests[o.ID()] = fmt.Sprintf("%.6x", sha256.Sum256(data))
			a.guards[o.ID()] = change.PrunePermit(a.rendered(o, top))
			if a.rendered(o, top).CreatedOnce() {
				a.digests[o.ID()] = onceDigest
				data = fmt.Append(nil, onceDigest, o.ID())
			}
		}
		a.Objects[top] = append(a.Objects[top], objects...)
		revision.Write([]byte(name + "\x00"))
		revision.Write(data)
	}
	a.Revision = fmt.Sprintf("%.8x", revision.Sum(nil))
	return a, nil
}

// parseRecord also returns the IDs of the objects that make the pod network.
func parseRecord(manifest []byte) (record.Record, []string, error) {
	var configMap corev1.ConfigMap
	if err := yaml.Unmarshal(manifest, &configMap); err != nil {
		return record.Record{}, nil, err
	}
	rec, err := record.Parse(configMap.Data)
	return rec, strings.Split(configMap.Data[record.NetworkKey], "\n"), err
}

func (a *Assets) objectsIn(dirs ...string) []object.Object {
	var objects []object.Object
	for _, dir := range dirs {
		objects = append(objects, a.Objects[dir]...)
	}
	return objects
}

func (a *Assets) rendered(o object.Object, dir string) change.Rendered {
	return change.Rendered{Object: o, Dir: dir, Network: slices.Contains(a.network, o.ID().String())}
}

// HasPools reports whether Cluster API runs any of the output's pools.
func (a *Assets) HasPools() bool { return len(a.Objects[asset.Pools]) > 0 }

func (a *Assets) has(id object.ID) bool { return a.digests[id] != "" }

// errorf returns an error about the output as a whole.
func (a *Assets) errorf(format string, args ...any) diag.Diagnostics {
	return diag.Position{File: a.Dir}.Errorf(format, args...)
}

// lastApplied returns the last revision that was entered in a cluster's applied set from this directory, or "".
func (a *Assets) lastApplied(set *appliedSet) string {
	text, _ := os.ReadFile(filepath.Join(a.Dir, lastAppliedFile)) // a new directory has none
	revisions := strings.Fields(string(text))
	if len(revisions) == 0 {
		return ""
	}
	return slices.MaxFunc(revisions, func(x, y string) int { return set.serialOf(x) - set.serialOf(y) })
}

// noteApplied takes two revisions while it is open which of them the cluster has.
func (a *Assets) noteApplied(revisions ...string) error {
	text := strings.TrimSpace(strings.Join(revisions, "\n")) + "\n"
	return durable.WriteFile(filepath.Join(a.Dir, lastAppliedFile), []byte(text), 0o644)
}
