// Package nodeconfig builds what each machine is given before its first boot: its files, keys and units. It also
// builds the parts of the output that deliver those, or that bootstrap the first control-plane node.
//
// Every file is marked as secret or not where it is added. Build and Render change nothing that they are given, so
// machines are built side by side. Only the Check functions and ReportTooBig write to the config's Source.
package nodeconfig

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/fragment"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// Inputs are all that node configs are made from, besides the cluster's keys.
type Inputs struct {
	Cluster *cluster.Cluster
	// Pods are the control plane's pods by program, after overlays.
	Pods map[string]corev1.PodTemplateSpec
	// PodsArePatched is true if an overlay has changed one of them.
	PodsArePatched bool
	// Copies are the config and its overlays and add-ons by relative path, from which the first control-plane node
	// renders for itself.
	Copies map[string][]byte
	// SystemIsPrivileged is true if manifests/ labels kube-system so that Pod Security lets any pod in.
	SystemIsPrivileged bool
}

// UserData is what a platform hands to one machine.
type UserData struct {
	// Base64 is what Cluster API is to give the machine. In a review it is a placeholder.
	Base64 string
	// TooBig is a message for ReportTooBig, if the user data does not fit.
	TooBig string
}

// Build returns all that a machine is given.
func Build(in Inputs, m cluster.Machine, keys *secrets.Bundle) (*machine.Machine, error) {
	return newBuilder(in, m, keys).build()
}

func (b *builder) build() (*machine.Machine, error) {
	model, err := b.builtin()
	if err != nil {
		return nil, err
	}
	addUserSettings(model, b.node.Settings)
	addMerged(model, b.node)
	model.AddOwners()
	model.AddInventory()
	model.Sort()
	return model, nil
}

// builtin returns the machine before the user's files and units.
func (b *builder) builtin() (*machine.Machine, error) {
	b.addBase()
	b.addKubelet()
	b.addContainerd()
	b.addOS()
	if b.node.ControlPlane {
		b.addControlPlane()
	} else if b.node.Joins() {
		b.addJoinToken()
	}
	if b.node.Etcd {
		b.addEtcd()
	}
	b.addKernel()
	b.addDisks()
	b.addShutdown()
	b.addCloud()
	b.addSite()
	b.addCIS()
	return &b.model, b.err
}

// Render returns machines/ and pointers/, and the user data of the cluster's machines, in their order. A config is
// in the form that its OS reads, or with placeholders for keys in plain files.
func Render(in Inputs, keys *secrets.Bundle) (asset.Set, []UserData, error) {
	poolConfigs, err := buildPoolConfigs(in, keys)
	if err != nil {
		return nil, nil, err
	}
	all := asset.Set{}
	var mutex sync.Mutex
	var contents asset.Contents
	userData, err := parallel.Map(in.Cluster.Machines, func(m cluster.Machine) (UserData, error) {
		b := newBuilder(in, m, keys)
		if m.LikeItsPool {
			b.pool = poolConfigs[m.Pool]
		}
		files, data, err := b.render()
		if err != nil {
			return UserData{}, fmt.Errorf("the node config of %s: %w", m.Name, err)
		}
		if keys.IsPlaceholders() { // in a review, most files are the same on every machine
			contents.Share(files)
		}
		mutex.Lock()
		defer mutex.Unlock()
		maps.Copy(all, files)
		return data, nil
	})
	return all, userData, err
}

// buildPoolConfigs returns by name the config of each pool that has named nodes.
//
// Most named workers differ from their pool only in name and addresses, which the config has checked. Such a worker
// takes the kubelet's and containerd's settings from its pool's config, and leaves Ignition's validator to that one.
// Without this, 5,000 named nodes take 5 to 7 s on two cores, and the limit is 5 s.
func buildPoolConfigs(in Inputs, keys *secrets.Bundle) (map[string]*machine.Machine, error) {
	needed := map[string]bool{}
	for _, pool := range in.Cluster.Pools {
		needed[pool.Name] = len(pool.Nodes) > 0
	}
	configs := map[string]*machine.Machine{}
	for _, m := range in.Cluster.Machines {
		if m.Named || !needed[m.Pool] {
			continue
		}
		model, err := Build(in, m, keys)
		if err != nil {
			return nil, fmt.Errorf("the node config of %s: %w", m.Name, err)
		}
		configs[m.Pool] = model
	}
	return configs, nil
}

// render returns the machine's config, and its pointer if it has one.
func (b *builder) render() (asset.Set, UserData, error) {
	m := b.node
	model, err := b.build()
	if err != nil {
		return nil, UserData{}, err
	}
	files := asset.Set{}
	if hasPointer(b.Cluster, m) {
		files[pointerPath(m)], err = pointer(b.Cluster, m, model, b.keys)
		if err != nil {
			return nil, UserData{}, err
		}
	}
	if b.keys.IsPlaceholders() {
		files.Add(path.Join(asset.Machines, m.Name), review(model))
	} else {
		text, err := b.encode(model)
		if err != nil {
			return nil, UserData{}, err
		}
		files[configPath(m)] = asset.File{Data: text, Secret: true, SecretParts: model.SecretPaths()}
	}
	data, err := b.userData(model, files)
	return files, data, err
}

func (b *builder) encode(model *machine.Machine) ([]byte, error) {
	if b.pool != nil {
		return b.host.OS.EncodeUnchecked(model)
	}
	return b.host.OS.Encode(model)
}

func configPath(m cluster.Machine) string  { return path.Join(asset.Machines, m.OS().FileName(m.Name)) }
func pointerPath(m cluster.Machine) string { return path.Join(asset.Pointers, m.OS().FileName(m.Name)) }

// review returns a machine that was built with placeholders as plain files. Any private key in it is one that the
// user wrote into the config, where a secretFile should have been.
func review(model *machine.Machine) asset.Set {
	files := model.Review()
	if text := model.File(paths.FirstBoot); text != nil {
		files[machine.ReviewFiles+paths.FirstBoot] = asset.File{Data: fragment.Redact(text, holdsCredential)}
	}
	for name, file := range files {
		if bytes.Contains(file.Data, []byte(privateKeyMarker)) {
			files[name] = asset.File{Data: []byte("<a private key>\n")}
		}
	}
	return files
}
