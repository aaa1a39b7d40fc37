package render

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/renderer/renderer/overlays"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/overlay"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// components returns the template directories that this cluster uses.
func components(cfg *config.Config) []string {
	names := []string{"control-plane", "rbac", "guard", "coredns", cfg.Platform.Traits().Name + "/cloud"}
	if cfg.PKI.AdminGeneration > 0 {
		names = append(names, "admin")
	}
	if cfg.Etcd.External == nil {
		names = append(names, "etcd")
	}
	if cfg.Network.KubeProxy != config.NoProxy {
		names = append(names, "kube-proxy")
	}
	if cfg.Network.Provider == config.Flannel {
		names = append(names, "flannel")
	}
	return names
}

// builtinOverlays returns the directories of overlays/ that this cluster uses.
func builtinOverlays(c *cluster.Cluster) []string {
	names := c.Config.Platform.Traits().Overlays
	if len(c.ControlPlaneNodes) > 1 {
		names = append(names, "feature/multi-master")
	} else if len(c.Pools) == 0 {
		names = append(names, "feature/single-node")
	}
	if c.Config.ControlPlane.APIServer.Audit.Enabled {
		names = append(names, "feature/audit")
	}
	return names
}

// buildManifests goes in order: templates, built-in overlays, extraArgs, the user's
// network, the user's overlays, the mirror, and then the checks.
func (p *Plan) buildManifests() error {
	cfg := p.cluster.Config
	objects, err := builtinObjects(p.cluster)
	if err != nil {
		return err
	}
	before, err := addExtraArgs(objects, cfg)
	if err != nil {
		return err
	}
	network, err := load(p.inputs.network)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if name := strings.TrimPrefix(o.ID().Name, "render:"); name == "flannel" || name == "kube-proxy" {
			p.network = append(p.network, o.ID().String())
		}
	}
	for _, o := range network {
		p.network = append(p.network, o.ID().String())
	}
	objects = append(objects, network...)
	if diagnostics := duplicates(objects); len(diagnostics) > 0 {
		return diagnostics
	}
	for i, in := range p.inputs.overlays {
		if objects, err = overlay.Apply(objects, in.Dir); err != nil {
			return err
		}
		if err := checkPlaneKept(objects, before, cfg.Source.At("overlays").Index(i)); err != nil {
			return err
		}
	}
	objects = p.mirrored(objects)
	if diagnostics := append(object.Check(objects), checkTolerations(objects, p.cluster)...); len(diagnostics) > 0 {
		return diagnostics
	}
	if objects, err = stampConfigHashes(objects, cfg); err != nil {
		return err
	}
	objects, pods, err := takePods(objects, before, cfg)
	if err == nil {
		p.manifests, p.pods = objects, pods
	}
	return err
}

func builtinObjects(c *cluster.Cluster) ([]object.Object, error) {
	objects, err := objectsIn(newValues(c), components(c.Config)...)
	if err != nil {
		return nil, err
	}
	for _, name := range builtinOverlays(c) {
		folder, err := fs.Sub(overlays.FS, name)
		if err == nil {
			objects, err = overlay.Apply(objects, overlay.NewDir(name, folder))
		}
		if err != nil {
			return nil, fmt.Errorf("built-in overlay %s: %s", name, err.Error())
		}
	}
	return ours(withCloudTag(objects, c)), nil
}

func objectsIn[Data any](data Data, folders ...string) ([]object.Object, error) {
	var names []string
	for _, folder := range folders {
		names = append(names, tmpl.In(folder)...)
	}
	parsed, err := inParallel(names, func(name string) ([]object.Object, error) { return objectsFrom(name, data) })
	return slices.Concat(parsed...), err
}

// objectsFrom runs a template. What goes wrong in it is never the user's fault, so
// the error is flattened to text rather than passed on as bad input.
func objectsFrom[Data any](name string, data Data) ([]object.Object, error) {
	text, err := tmpl.Execute(name, data)
	if err != nil {
		return nil, err
	}
	objects, err := object.Parse(name, text)
	if err != nil {
		return nil, fmt.Errorf("built-in template: %s", err.Error())
	}
	return ours(objects), nil
}

func ours(objects []object.Object) []object.Object {
	for i := range objects {
		objects[i].Origin = diag.Position{}
	}
	return objects
}

// clusterObjects returns the record and the join tokens. Overlays never see them,
// so none can falsify the one or copy the others somewhere readable.
func (p *Plan) clusterObjects(keys *secrets.Bundle) ([]object.Object, error) {
	c := p.cluster
	rec, err := yamldoc.Marshal(c.Record)
	if err != nil {
		return nil, err
	}
	objects, err := objectsFrom("cluster/cluster-config.yaml", struct{ Record, KubeletCA, Network string }{
		string(rec), string(keys.Root(pki.KubeletCA.Cert()).Data), strings.Join(p.network, "\n"),
	})
	if err != nil {
		return nil, err
	}
	for _, pool := range c.Pools {
		token, err := objectsFrom("cluster/join-token.yaml", struct {
			Pool, Group string
			Token       secrets.Token
		}{pool.Name, record.JoinGroupPrefix + pool.Name, keys.JoinToken(pool.Name, pool.TokenGeneration)})
		if err != nil {
			return nil, err
		}
		objects = append(objects, token...)
	}
	return objects, nil
}

func (p *Plan) buildAddons() error {
	objects, err := load(p.inputs.addons)
	p.addons = p.mirrored(objects)
	return err
}

// checkTogether checks what only shows across the directories of the output: an add-on
// that repeats another object, or that is of a kind which the network defines.
func (p *Plan) checkTogether() error {
	if len(p.inputs.addons)+len(p.inputs.overlays)+len(p.inputs.network) == 0 {
		return nil // all are the renderer's own
	}
	own, err := p.clusterObjects(secrets.Placeholders(nil))
	if err != nil {
		return err
	}
	return object.Check(slices.Concat(own, p.manifests, p.addons)).Err()
}

// duplicates reports a user's object that has the name of an earlier one.
func duplicates(objects []object.Object) diag.Diagnostics {
	var diagnostics diag.Diagnostics
	seen := map[object.ID]bool{}
	for _, o := range objects {
		if seen[o.ID()] {
			diagnostics = append(diagnostics, o.Origin.Errorf("%s is already part of the cluster; change it with an overlay", o.ID())...)
		}
		seen[o.ID()] = true
	}
	return diagnostics
}
