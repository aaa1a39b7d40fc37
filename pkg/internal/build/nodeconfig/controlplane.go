package nodeconfig

import (
	"cmp"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

func (b *builder) addControlPlane() {
	keyFiles := b.keyFiles(pki.APIServer, pki.ControllerManager, pki.Scheduler, pki.Kubelet, pki.Guard)
	b.model.AddFiles(paths.Keys, keyFiles)
	b.model.AddFiles(paths.Secrets, b.keys.Roots(record.Roots...))
	b.model.AddFiles(paths.RestoreKeys, b.restoreFiles())
	b.addDir(paths.State, 0o700)
	if b.Cluster.Hosting == record.Static {
		b.model.AddFiles(paths.StaticPods, b.staticPods(staticpod.Plane...))
	} else {
		b.model.AddFiles(paths.RenderedPods, b.bootstrapPods(paths.Keys))
	}
	b.addGuard()
	if b.Cluster.IsFirst(b.node) {
		b.addBootstrapUnits()
		b.addInputCopies()
	}
}

// bootstrapPods returns the files of the node's bootstrap pods, which take their keys from keyDir.
func (b *builder) bootstrapPods(keyDir string) asset.Set {
	var podList []*corev1.Pod
	for _, name := range staticpod.Plane {
		podList = append(podList, staticpod.Bootstrap(name, b.Pods[name], b.node.Node, keyDir))
	}
	files, err := staticpod.Files(podList...)
	b.fail(err)
	return files
}

// staticPods returns the files of these programs' pods, as the node runs them.
func (b *builder) staticPods(programs ...string) asset.Set {
	var podList []*corev1.Pod
	for _, name := range programs {
		podList = append(podList, staticpod.Static(name, b.Pods[name], b.node.Node))
	}
	files, err := staticpod.Files(podList...)
	b.fail(err)
	return files
}

// rendererValues is what the units that run the renderer see.
type rendererValues struct {
	host
	Version, RendererImage string
	// Renderer is its binary on the node. The name has the version, so that a new version is extracted anew.
	Renderer string
	// DownloadsImage is true if the unit has to have the image loaded before it runs it. It starts render-image.service
	// as a step of its own: with Wants it would go on after a wrong checksum, and with Requires it would not try again.
	DownloadsImage bool
}

func (b *builder) rendererValues() rendererValues {
	cfg := b.Cluster.Config
	image := cfg.RendererImage()
	if len(cfg.Downloads.Renderer) == 0 { // an archive has the name as the config spells it
		image = b.host.image(image)
	}
	return rendererValues{
		host:           b.host,
		Version:        buildinfo.Version,
		RendererImage:  image,
		DownloadsImage: len(cfg.Downloads.Renderer) > 0,
		Renderer:       path.Join(b.host.OS.Bin, "render-"+buildinfo.Version),
	}
}

type guardValues struct {
	rendererValues
	ControlPlane bool
}

func (b *builder) addGuard() {
	values := guardValues{b.rendererValues(), b.node.ControlPlane}
	b.addFetchingUnit("control-plane-node/render-extract.service", values.rendererValues)
	b.addUnit("control-plane-node/render-guard.service", values).Enabled = new(true)
	if values.DownloadsImage {
		archive := b.Cluster.Config.Downloads.Renderer[b.node.Settings.Arch]
		b.addFetchingUnit("control-plane-node/render-image.service",
			imageValues{values.rendererValues, machine.ExecWord(string(archive.URL)), archive.SHA256})
	}
}

type imageValues struct {
	rendererValues
	URL    string // a word of an Exec line
	SHA256 config.Checksum
}

type bootstrapValues struct {
	rendererValues
	BootkubeImage string
	// RenderStep is the line of a unit that runs the renderer's container.
	RenderStep string
	// DialsNode is true if bootkube gets auth/kubeconfig-direct.
	DialsNode bool
}

type serveValues struct {
	rendererValues
	DeliveryPort string
}

// addBootstrapUnits adds the units that only the first control-plane node has.
func (b *builder) addBootstrapUnits() {
	cfg := b.Cluster.Config
	renderer := b.rendererValues()
	values := bootstrapValues{
		rendererValues: renderer,
		BootkubeImage:  b.host.image(cfg.Images.Mirror.Of(string(cfg.Images.Bootkube))),
		RenderStep:     b.text("control-plane-node/render-step.conf", renderer),
		DialsNode:      b.bootkubeDialsNode(),
	}
	usesBootkube := cfg.ControlPlane.Bootstrap == config.Bootkube
	b.addFetchingUnit("control-plane-node/render-bootstrap.service", values).Enabled = new(!usesBootkube)
	b.addFetchingUnit("control-plane-node/bootkube.service", values).Enabled = new(usesBootkube)

	serves := b.Cluster.ServedByFirstNode
	if b.Cluster.ConfigServer != "" {
		port := cmp.Or(cfg.Delivery.URL.Parsed().Port(), "443")
		server := serveValues{renderer, port}
		server.DownloadsImage = renderer.DownloadsImage && serves // or the unit is for a host that is no node
		b.addFetchingUnit("control-plane-node/render-serve.service", server).Enabled = new(serves)
	}
	if serves {
		// Each render renews the server's certificate if that is due.
		every := min(time.Duration(b.Cluster.CertLifetime)/8, time.Hour)
		timer := struct{ RefreshSeconds int }{int(every.Seconds())}
		b.addFetchingUnit("control-plane-node/render-refresh.service", values)
		b.addUnit("control-plane-node/render-refresh.timer", timer).Enabled = new(true)
	}
}

// addInputCopies adds the config and all that it names, any of which may hold a secret. A review shows only that
// there are copies: the pull request has the originals.
func (b *builder) addInputCopies() {
	if b.keys.IsPlaceholders() {
		for name := range b.Copies {
			b.addSecretFile(path.Join(paths.Own, name), "<a copy of the input>\n")
		}
		return
	}
	for _, files := range []map[string][]byte{b.Copies, b.Cluster.Config.Carried()} {
		for name, data := range files {
			b.add(machine.File{Path: path.Join(paths.Own, name), Mode: 0o600, Data: data, Secret: true})
		}
	}
}
