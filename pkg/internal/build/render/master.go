package render

import (
	"fmt"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

func (n *node) addMaster() {
	t := n.tree
	n.add(paths.Keys)(t.keyFiles(n.Node, pki.APIServer, pki.ControllerManager, pki.Scheduler, pki.Kubelet, pki.Guard))
	n.model.AddFiles(paths.Secrets, t.keys.Roots())
	n.model.Dirs = append(n.model.Dirs, machine.Dir{Path: paths.State, Mode: 0o700})
	if t.cluster.Hosting == record.Static {
		n.add(paths.StaticPods)(t.pods.static(n.Node, staticpod.Plane...))
	} else {
		n.add(paths.RenderedPods)(t.pods.bootstrap(n.Node, paths.Keys))
	}
	n.addMasterUnits()
	if n.isFirst() {
		n.add(paths.Own)(t.carriedConfig())
	}
}

func (n *node) isFirst() bool { return n.Name == n.tree.cluster.ControlPlaneNodes[0].Name }

func (n *node) addGuard() {
	n.addUnit("master/render-extract.service", nil)
	n.addUnit("master/render-guard.service", new(true))
}

func (n *node) addMasterUnits() {
	n.addGuard()
	if !n.isFirst() {
		return
	}
	cfg := n.tree.cluster.Config
	n.addUnit("master/render-bootstrap.service", new(cfg.ControlPlane.Bootstrap != config.Bootkube))
	n.addUnit("master/bootkube.service", new(cfg.ControlPlane.Bootstrap == config.Bootkube))
	if n.tree.cluster.ConfigServer != "" {
		n.addUnit("master/render-serve.service", new(cfg.Delivery.FirstMaster))
	}
	if cfg.Delivery.FirstMaster {
		n.addUnit("master/render-refresh.service", nil)
		n.addUnit("master/render-refresh.timer", new(true))
	}
}

// addUnits adds the first control-plane node's units by themselves, for a host that is set up by other means.
func (t *tree) addUnits() error {
	first := t.newNode(t.cluster.Machines[0])
	first.addMasterUnits()
	for _, unit := range first.model.Units {
		t.files[path.Join(asset.Systemd, unit.Name)] = asset.File{Data: []byte(unit.Contents)}
	}
	return first.err
}

// carriedConfig returns the config in canonical form, and the files that it names at
// fixed paths. A review shows only their names: the pull request has the originals.
func (t *tree) carriedConfig() (asset.Set, error) {
	files, cfg := asset.Set{}, *t.cluster.Config
	carry := func(kind string, inputs []input) (paths []string) {
		for i, in := range inputs {
			folder := fmt.Sprintf("%s/%d", kind, i)
			paths = append(paths, path.Join(folder, in.file))
			for name, data := range in.Used() {
				files[path.Join(folder, name)] = asset.File{Data: data, Secret: true}
			}
		}
		return paths
	}
	cfg.Overlays, cfg.Addons, cfg.Network.Manifests = carry("overlays", t.inputs.overlays), carry("addons", t.inputs.addons), carry("network", t.inputs.network)
	cfg.Pools = slices.Clone(cfg.Pools)
	for i, pool := range cfg.Pools {
		cfg.Pools[i].Overlays = carry(path.Join("pools", pool.Name), t.inputs.pools[pool.Name])
	}
	text, err := cfg.Canonical()
	files[path.Base(paths.Config)] = asset.File{Data: text, Secret: true}
	if t.keys.IsPlaceholders() {
		for name := range files {
			files[name] = asset.File{Data: []byte("<a copy of the input>\n"), Secret: true}
		}
		return files, err
	}
	for name, data := range cfg.Carried() {
		files[name] = asset.File{Data: data, Secret: true}
	}
	return files, err
}

// Version is the renderer's own.
func (n *node) Version() string { return buildinfo.Version }

// Renderer is the renderer's binary on the node. Its name has the version, so that a new one is extracted when that changes.
func (n *node) Renderer() string { return path.Join(n.OS.Bin, "render-"+buildinfo.Version) }

func (n *node) RendererImage() string { return n.image(n.tree.cluster.Config.Images.Renderer) }
func (n *node) BootkubeImage() string { return n.image(n.tree.cluster.Config.Images.Bootkube) }

func (n *node) image(name config.Image) string {
	return n.tree.cluster.Config.Images.Mirror.Of(string(name))
}

// RenderStep is the line of both bootstrap units that runs the renderer's container.
func (n *node) RenderStep() string { return n.text("master/render-step.conf") }

// Run starts the command line of a container that works on the host's files.
func (n *node) Run() string {
	if n.OS.SELinux {
		return n.OS.Runner + " run --rm --security-opt label=disable"
	}
	return n.OS.Runner + " run --rm"
}
