package pools

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// NodeConfig is what a pool's machines boot.
type NodeConfig struct {
	// UserData is in base64, or in a review a placeholder.
	UserData string
	// Digest is from the function Digest.
	Digest []byte
}

// SharedFiles returns the files of the objects that all pools share.
func (s *Set) SharedFiles() (asset.Set, error) {
	files := asset.Set{}
	return files, addObjects(files, s.shared, false)
}

// Files returns the files of one pool. In a review, a Secret that an overlay adds does not show its values.
func (s *Set) Files(c *cluster.Cluster, pool cluster.Machine, boot NodeConfig, review bool) (asset.Set, error) {
	userData, err := tmpl.Objects("pools/user-data.yaml", userDataValues{newPoolValues(c, pool), boot.UserData})
	if err != nil {
		return nil, err
	}
	templateKind := c.Config.Platform.Traits().Kind + "MachineTemplate"
	objects, err := withHashedNames(s.byPool[pool.Name], templateKind, boot.Digest)
	if err != nil {
		return nil, err
	}
	files := asset.Set{}
	if err := addObjects(files, objects, review); err != nil {
		return nil, err
	}
	return files, addObjects(files, withFileNames(userData), false)
}

func addObjects(files asset.Set, objects []namedObject, redact bool) error {
	for _, o := range objects {
		file, err := o.File(redact)
		if err != nil {
			return err
		}
		files[path.Join(asset.Pools, o.file)] = file
	}
	return nil
}

// withHashedNames ends each template's name in a hash of its spec and of the node config's digest, and makes the
// MachineDeployments follow.
func withHashedNames(objects []namedObject, templateKind string, digest []byte) ([]namedObject, error) {
	newNames := map[string]string{}
	contents := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		contents[i] = o.Unstructured()
		id := o.ID()
		if id.Kind != templateKind {
			continue
		}
		spec, err := json.Marshal(contents[i].Object["spec"])
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(append(spec, digest...))
		newNames[id.Name] = fmt.Sprintf("%s-%x", id.Name, sum[:5])
		contents[i].SetName(newNames[id.Name])
	}

	reference := []string{"spec", "template", "spec", "infrastructureRef", "name"}
	hashed := make([]namedObject, len(objects))
	for i, content := range contents {
		name, _, _ := unstructured.NestedString(content.Object, reference...)
		if newName, renamed := newNames[name]; renamed {
			if err := unstructured.SetNestedField(content.Object, newName, reference...); err != nil {
				return nil, err
			}
		}
		o, err := object.From(content)
		if err != nil {
			return nil, err
		}
		o.SecretValues = objects[i].SecretValues
		hashed[i] = namedObject{Object: o, file: objects[i].file}
	}
	return hashed, nil
}
