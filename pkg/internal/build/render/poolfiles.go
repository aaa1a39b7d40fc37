package render

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// addPools adds what the pools share. Each one's own objects come with its node config.
func (t *tree) addPools() error { return addPoolObjects(t.files, t.pools[""], false) }

func addPoolObjects(files asset.Set, objects []poolObject, redact bool) error {
	for _, o := range objects {
		if redact {
			o.Object = o.Redacted()
		}
		text, err := o.YAML()
		if err != nil {
			return err
		}
		files[path.Join(asset.Pools, o.file)] = asset.File{Data: text, Secret: o.IsSecret()}
	}
	return nil
}

// addPool adds a pool's objects to files. userData is in base64, or a placeholder.
func (t *tree) addPool(files asset.Set, pool cluster.Machine, userData string) error {
	v := newPoolValues(t.cluster, pool)
	v.UserData = userData
	secret, err := objectsFrom("pools/user-data.yaml", v)
	if err != nil {
		return err
	}
	digest, err := t.configDigest(pool)
	if err != nil {
		return err
	}
	objects, err := withHashedNames(t.pools[pool.Name], v.Kind+"MachineTemplate", digest)
	if err != nil {
		return err
	}
	if err := addPoolObjects(files, objects, t.keys.IsPlaceholders()); err != nil {
		return err
	}
	return addPoolObjects(files, []poolObject{{secret[0], object.FileNames(secret)[0]}}, false)
}

// configDigest stands for a pool's node config without the cluster's keys, so that no renewal or
// rotation replaces a machine. The user's secrets count, but only under a key: a name is public.
func (t *tree) configDigest(pool cluster.Machine) ([]byte, error) {
	pool.TokenGeneration = 0
	model, err := (&tree{Plan: t.Plan, keys: secrets.Placeholders(nil)}).machine(pool)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	err = json.NewEncoder(sum).Encode(model)
	for _, secret := range t.cluster.Config.Concealed(pool.Settings) {
		sum.Write([]byte(t.keys.Seal(secret)))
	}
	return sum.Sum(nil), err
}

// withHashedNames gives each template, which cannot be changed once it exists, a name that follows from what it boots.
func withHashedNames(objects []poolObject, templateKind string, config []byte) ([]poolObject, error) {
	names := map[string]string{}
	contents := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		if contents[i] = o.Unstructured(); o.ID().Kind != templateKind {
			continue
		}
		spec, err := json.Marshal(contents[i].Object["spec"])
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(append(spec, config...))
		names[o.ID().Name] = fmt.Sprintf("%s-%x", o.ID().Name, sum[:5])
		contents[i].SetName(names[o.ID().Name])
	}
	hashed := make([]poolObject, len(objects))
	for i, content := range contents {
		reference := []string{"spec", "template", "spec", "infrastructureRef", "name"}
		var err error
		if name, _, _ := unstructured.NestedString(content.Object, reference...); names[name] != "" {
			err = unstructured.SetNestedField(content.Object, names[name], reference...)
		}
		if hashed[i].file = objects[i].file; err == nil {
			hashed[i].Object, err = object.From(content)
		}
		if err != nil {
			return nil, err
		}
	}
	return hashed, nil
}
