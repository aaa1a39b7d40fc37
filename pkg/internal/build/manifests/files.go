package manifests

import (
	"cmp"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// Files returns manifests/ and addons/. With placeholders for keys, no Secret shows its values.
func (s *Set) Files(c *cluster.Cluster, keys *secrets.Bundle) (asset.Set, error) {
	own, err := s.clusterObjects(c, keys)
	if err != nil {
		return nil, err
	}
	files := asset.Set{}
	review := keys.IsPlaceholders()
	err = cmp.Or(
		addObjects(files, asset.Manifests, own, false), // in a review, these are made of placeholders
		addObjects(files, asset.Manifests, s.Objects, review),
		addObjects(files, asset.Addons, s.Addons, review),
	)
	return files, err
}

// addObjects adds one file for each object, which is the only form that bootkube reads.
func addObjects(files asset.Set, dir string, objects []object.Object, redact bool) error {
	written, err := parallel.Map(objects, func(o object.Object) (asset.File, error) { return o.File(redact) })
	if err != nil {
		return err
	}
	for i, name := range object.FileNames(objects) {
		files[dir+"/"+name] = written[i]
	}
	return nil
}

type clusterConfigValues struct{ Record, KubeletCA, EtcdCA, Network string }

type joinTokenValues struct {
	Pool, Group string
	Token       secrets.Token
}

// clusterObjects returns those that are made from the secrets, such as the record and the join tokens. Overlays never
// see them, so none can falsify the record or copy a token to somewhere readable.
func (s *Set) clusterObjects(c *cluster.Cluster, keys *secrets.Bundle) ([]object.Object, error) {
	rec := c.Record
	rec.Roots = keys.Stages()
	recordText, err := yamldoc.Marshal(rec)
	if err != nil {
		return nil, err
	}
	objects, err := tmpl.Objects("cluster/cluster-config.yaml", clusterConfigValues{
		Record:    string(recordText),
		KubeletCA: string(keys.Trusted(pki.KubeletCA.Cert()).Data),
		EtcdCA:    etcdCAForScrapers(c, keys),
		Network:   strings.Join(s.network, "\n"),
	})
	if err != nil {
		return nil, err
	}
	api, err := metricsAPI(c, keys)
	if err != nil {
		return nil, err
	}
	objects = append(objects, api...)
	for _, pool := range c.Pools {
		for _, token := range keys.JoinTokens(pool.Name, pool.TokenGeneration) {
			values := joinTokenValues{Pool: pool.Name, Group: record.JoinGroupPrefix + pool.Name, Token: token}
			secret, err := tmpl.Objects("cluster/join-token.yaml", values)
			if err != nil {
				return nil, err
			}
			objects = append(objects, secret...)
		}
	}
	return objects, nil
}
