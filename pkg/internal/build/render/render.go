// Package render puts an output together from the packages manifests, nodeconfig and pools. The output is a pure
// function of a cluster, the files that its config names, and its secrets: nothing here reads the network, the
// environment or the state of the host.
package render

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/manifests"
	"github.com/renderer/renderer/pkg/internal/build/nodeconfig"
	"github.com/renderer/renderer/pkg/internal/build/pools"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// Plan is a render that lacks only its secrets. Bad input is refused while it is made, before any secret is read
// or any directory is touched. It does not change afterwards.
type Plan struct {
	cluster   *cluster.Cluster
	manifests *manifests.Set
	pools     *pools.Set
	nodes     nodeconfig.Inputs
}

// NewPlan builds and checks every object. The error for bad input is a diag.Diagnostics, which includes the
// config's warnings.
func NewPlan(c *cluster.Cluster, inputs *Inputs) (*Plan, error) {
	objects, manifestDiagnostics, err := manifests.Build(c, inputs.forManifests())
	if err != nil {
		return nil, err
	}
	poolObjects, poolDiagnostics, err := pools.Build(c, inputs.forPools())
	if err != nil {
		return nil, err
	}
	// Only now is it known which of the inputs' files are used.
	copies, err := inputs.copies(c.Config)
	if err != nil {
		return nil, err
	}
	nodes := nodeconfig.Inputs{Cluster: c, Pods: objects.Pods, Copies: copies}
	nodes.PodsArePatched = objects.PodsArePatched()
	nodes.SystemIsPrivileged = isPrivileged(metav1.NamespaceSystem, objects.Objects)
	withAddons := slices.Concat(objects.Objects, objects.Addons)
	warnOfRefusedPods(c.Config, withAddons)
	manifestDiagnostics = append(manifestDiagnostics, checkSystemLabel(c.Config, withAddons)...)
	if err := nodeconfig.Check(nodes); err != nil {
		return nil, err
	}
	pools.CheckDomains(c)
	checkOwnCA(c)
	if !c.Config.Source.HasErrors() { // a machine with errors may not encode
		if err := nodeconfig.CheckUserData(nodes); err != nil {
			return nil, err
		}
		if err := nodeconfig.CheckFirmwareConfigs(nodes); err != nil {
			return nil, err
		}
	}
	found := slices.Concat(c.Config.Source.Diagnostics(), manifestDiagnostics, objects.Warnings(), poolDiagnostics)
	if err := found.Err(); err != nil {
		return nil, err
	}
	return &Plan{cluster: c, manifests: objects, pools: poolObjects, nodes: nodes}, nil
}

// checkOwnCA finds names that the user's CA may not certify.
func checkOwnCA(c *cluster.Cluster) {
	own := c.Config.PKI.CA
	if own == nil {
		return
	}
	leaves := slices.Concat(pki.Leaves(c.Record), pki.GuardLeaves(c.Record))
	if names := pki.Forbidden(own.Chain, leaves); len(names) > 0 {
		c.Config.Source.At("pki", "ca", "cert").Errorf(
			"its name constraints rule out %s, which the cluster's certificates need", strings.Join(names, ", "))
	}
}

// Warnings returns those about the config, and about the objects that it names.
func (p *Plan) Warnings() diag.Diagnostics {
	return slices.Concat(p.cluster.Config.Source.Diagnostics(), p.manifests.Warnings())
}

// Leaves returns the certificates that Files needs.
func (p *Plan) Leaves() []pki.Leaf { return pki.Leaves(p.cluster.Record) }

// Files returns the files of the output. With placeholders for keys it is a review output, which has the node
// configs as plain files and holds nothing secret.
func (p *Plan) Files(keys *secrets.Bundle) (asset.Set, error) {
	if keys.Stages()[record.CARoot].Rotating() {
		var err error
		p, err = p.withBothCAs()
		if err != nil {
			return nil, err
		}
	}
	makers := []func() (asset.Set, error){
		func() (asset.Set, error) { return p.machineFiles(keys) },
		func() (asset.Set, error) { return p.manifests.Files(p.cluster, keys) },
		func() (asset.Set, error) { return nodeconfig.BootstrapFiles(p.nodes, keys) },
		func() (asset.Set, error) { return pools.DomainFiles(p.cluster, nodeconfig.BootFile) },
		p.pools.SharedFiles,
	}
	parts, err := parallel.Map(makers, func(makePart func() (asset.Set, error)) (asset.Set, error) {
		return makePart()
	})
	if err != nil {
		return nil, err
	}
	files := parts[0] // which may have tens of thousands
	for _, part := range parts[1:] {
		maps.Copy(files, part)
	}
	maps.Copy(files, nodeconfig.DeliveryFiles(p.cluster, keys))
	files[asset.Images] = p.imageList()
	files[asset.Inventory] = nodeconfig.InventoryFile(p.cluster)

	if keys.IsPlaceholders() { // a placeholder is no secret, and anyone may read a review
		for name, file := range files {
			files[name] = asset.File{Data: file.Data}
		}
	}
	return files, p.cluster.Config.Source.Diagnostics().Err()
}

func (p Plan) withBothCAs() (*Plan, error) {
	var err error
	p.manifests, err = p.manifests.WithBothCAs()
	if err != nil {
		return nil, err
	}
	p.nodes.Pods = p.manifests.Pods
	return &p, nil
}

// machineFiles returns the node config of each named node and each pool, and the objects of the pools.
func (p *Plan) machineFiles(keys *secrets.Bundle) (asset.Set, error) {
	files, userData, err := nodeconfig.Render(p.nodes, keys)
	if err != nil {
		return nil, err
	}
	var managed []int // indexes of machines
	for i, m := range p.cluster.Machines {
		if userData[i].TooBig != "" {
			nodeconfig.ReportTooBig(p.cluster, m, userData[i].TooBig)
		}
		if len(m.Deployments) > 0 {
			managed = append(managed, i)
		}
	}
	parts, err := parallel.Map(managed, func(i int) (asset.Set, error) {
		pool := p.cluster.Machines[i]
		digest, err := p.digest(pool, keys)
		if err != nil {
			return nil, err
		}
		boot := pools.NodeConfig{UserData: userData[i].Base64, Digest: digest}
		return p.pools.Files(p.cluster, pool, boot, keys.IsPlaceholders())
	})
	for _, part := range parts {
		maps.Copy(files, part)
	}
	return files, err
}

// digest returns what stands for a pool's node config in the names of its templates.
func (p *Plan) digest(pool cluster.Machine, keys *secrets.Bundle) ([]byte, error) {
	pool.TokenGeneration = 0 // a new join token replaces no machine
	withoutKeys, err := nodeconfig.BuildForDigest(p.nodes, pool)
	if err != nil {
		return nil, err
	}
	var seals []string
	for _, secret := range p.cluster.Config.Concealed(pool.Settings) {
		seals = append(seals, keys.Seal(secret))
	}
	if roots := keys.Stages().Label(); roots != "" { // no deploy reaches these machines
		seals = append(seals, roots)
	}
	return pools.Digest(withoutKeys, seals)
}
