package install

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
)

// plan is the difference between a host and a node config. Its parts are written in the order of the fields.
type plan struct {
	node record.Identity
	// activation is nil if nothing changes. It comes first, since a rerun cannot tell which files were new.
	activation *activation
	removals   []removal
	dirs       []machine.Dir
	files      []machine.File
	// binary, if set, replaces the renderer that the node's units run.
	binary *machine.File
	links  []link
}

// plan checks that the host can take the config, and works out what has to change. It changes nothing.
func (in Installer) plan(ctx context.Context, m *machine.Machine) (plan, error) {
	if info, err := os.Stat(in.Host.Root); err != nil || !info.IsDir() {
		return plan{}, diag.Position{File: in.Host.Root}.Errorf("there is no such directory")
	}
	if find(m, paths.IdentityFile) == nil || find(m, paths.ClusterCA) == nil {
		return plan{}, notOurs(paths.IdentityFile)
	}
	node, err := record.ParseIdentity(m.File(paths.IdentityFile))
	if err != nil {
		return plan{}, err
	}
	ca := m.File(paths.ClusterCA)
	if err := in.checkOwner(node, ca); err != nil {
		return plan{}, err
	}
	if err := in.checkChange(node, m); err != nil {
		return plan{}, err
	}
	if in.Only != "" {
		return in.planPart(node, m)
	}
	if err := in.checkSkew(ctx, node, ca); err != nil {
		return plan{}, err
	}
	if err := in.checkHost(m); err != nil {
		return plan{}, err
	}
	adapted, err := in.adapt(m)
	if err != nil {
		return plan{}, err
	}
	return in.planAll(node, adapted)
}

func notOurs(missing string) error {
	return diag.Errorf("this is not a node config that render wrote: it has no %s", missing)
}

func (in Installer) planAll(node record.Identity, m *machine.Machine) (plan, error) {
	removals, err := in.planRemovals(m)
	if err != nil {
		return plan{}, err
	}
	binary, err := in.planBinary(m)
	if err != nil {
		return plan{}, err
	}
	p := plan{
		node:     node,
		removals: removals,
		dirs:     slices.DeleteFunc(slices.Clone(m.Dirs), in.hasDir),
		files:    slices.DeleteFunc(m.AllFiles(), in.hasFile),
		binary:   binary,
	}
	slices.SortStableFunc(p.files, func(a, b machine.File) int { return cmp.Compare(writeOrder(a), writeOrder(b)) })
	for _, l := range unitLinks(m) {
		// A unit can be masked and have contents too. Then the link takes the place of the file again.
		overwritten := slices.ContainsFunc(p.files, func(f machine.File) bool { return f.Path == l.name })
		if overwritten || !in.hasLink(l) {
			p.links = append(p.links, l)
		}
	}
	if len(p.removals)+len(p.files)+len(p.links) > 0 || p.binary != nil {
		p.activation = in.planActivation(m, p)
	}
	return p, nil
}

// writeOrder puts the CA first, since it claims the host for the cluster even if the run is cut short.
// The inventory goes last, since a rerun needs the old one to know which files are still to remove.
func writeOrder(f machine.File) int {
	switch f.Path {
	case paths.ClusterCA:
		return -1
	case paths.Inventory:
		return 1
	}
	return 0
}

// Parts are what can be installed alone, each with its static pods.
var Parts = map[string][]string{"etcd": {staticpod.Etcd}, "control-plane": staticpod.Plane}

// planPart replaces static pods. It needs no activation, since the kubelet restarts them by itself.
func (in Installer) planPart(node record.Identity, m *machine.Machine) (plan, error) {
	p := plan{node: node}
	for _, pod := range Parts[in.Only] {
		file := find(m, controlplane.Running.File(pod))
		if file == nil || !in.pods().Has(controlplane.Running, pod) {
			return plan{}, diag.Errorf("this node has no static pod %s to replace; --only %s is for one that has",
				pod, in.Only)
		}
		if !in.hasFile(*file) {
			p.files = append(p.files, *file)
		}
	}
	return p, nil
}

func (in Installer) pods() controlplane.Pods { return controlplane.Pods{Host: in.Host} }

// find returns a file of the machine, or nil.
func find(m *machine.Machine, name string) *machine.File {
	if i := slices.IndexFunc(m.Files, func(f machine.File) bool { return f.Path == name }); i >= 0 {
		return &m.Files[i]
	}
	return nil
}

// hasFile reports whether the host has exactly this file. One that cannot be read is replaced.
func (in Installer) hasFile(f machine.File) bool {
	info, err := in.Host.Lstat(f.Path)
	if err != nil || info.Mode() != f.Mode {
		return false
	}
	data, err := in.Host.ReadFile(f.Path)
	return err == nil && bytes.Equal(data, f.Data)
}

func (in Installer) hasDir(dir machine.Dir) bool {
	_, err := in.Host.ReadDir(dir.Path)
	return err == nil
}

func (in Installer) hasLink(l link) bool { return in.Host.LinksTo(l.name, l.target) }
