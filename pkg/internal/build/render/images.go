package render

import (
	"cmp"
	"maps"
	"slices"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// mirrored puts the objects' images under the mirror, and notes where each came from.
func (p *Plan) mirrored(objects []object.Object) []object.Object {
	mirror := p.cluster.Config.Images.Mirror
	if mirror == "" {
		return objects
	}
	for i, o := range objects {
		objects[i] = o.MapImages(func(source string) string {
			name := mirror.Of(source)
			if name != source {
				p.sources[name] = source
			}
			return name
		})
	}
	return objects
}

const sandboxImage = "sandbox_image"

func (p *Plan) pauseSource(m cluster.Machine) string {
	return cmp.Or(m.Settings.Containerd.Text(sandboxImage), p.cluster.Config.Kubernetes.Images().Pause)
}

func (p *Plan) pauseImage(m cluster.Machine) string {
	return p.cluster.Config.Images.Mirror.Of(p.pauseSource(m))
}

// ImageSources returns each image by the name that the output has for it, with its name before mirroring.
func (p *Plan) ImageSources() map[string]string {
	own, images := p.cluster.Config.Images, map[string]string{}
	sources := []string{string(own.Renderer), string(own.Bootkube)}
	for _, m := range p.cluster.Machines {
		sources = append(sources, p.pauseSource(m))
	}
	for _, source := range sources {
		images[own.Mirror.Of(source)] = source
	}
	var named []string
	for _, o := range slices.Concat(p.manifests, p.addons) {
		named = append(named, o.Images()...)
	}
	for _, pod := range p.pods {
		for _, c := range staticpod.Containers(&pod.Spec) {
			named = append(named, c.Image)
		}
	}
	for _, name := range named {
		images[name] = cmp.Or(p.sources[name], images[name], name)
	}
	return images
}

// Images returns every image that the output names, in order.
func (p *Plan) Images() []string { return slices.Sorted(maps.Keys(p.ImageSources())) }

// DownloadSources returns each file that machines fetch by its URL in the output, with its URL at its maker's.
func (p *Plan) DownloadSources() map[string]string {
	cfg, urls := p.cluster.Config, map[string]string{}
	add := func(d release.Download, pinned bool) {
		url := d.URL(string(cfg.Downloads.Mirror))
		if urls[url] = d.URL(""); !pinned {
			urls[url+".sha256"] = d.URL("") + ".sha256"
		}
	}
	for _, m := range p.cluster.Machines {
		arch := m.Settings.Arch
		add(cfg.Kubernetes.KubeletDownload(string(arch)), cfg.Downloads.SHA256.Kubelet[arch] != "")
		add(cfg.Kubernetes.CNIPluginsDownload(string(arch)), cfg.Downloads.SHA256.CNIPlugins[arch] != "")
	}
	return urls
}
