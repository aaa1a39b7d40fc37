package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/platform"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// addCloud adds what a node on a cloud needs.
func (n *node) addCloud() {
	if n.ControlPlane && n.tree.cluster.Config.Platform.Cloud() != nil {
		n.addDropin("kubelet.service", "10-ca-bundle.conf", n.text("master/ca-bundle.conf"))
	}
	if len(n.metadataFlags()) == 0 {
		return
	}
	n.addDropin("kubelet.service", "10-metadata.conf", n.text("node/metadata.conf"))
	if n.OS.CloudInit {
		n.addUnit("os/"+n.OS.Metadata.Unit, nil)
	}
}

// metadataFlags returns the kubelet's flags that systemd fills in, from the OS's own variables.
func (n *node) metadataFlags() []string {
	c := n.tree.cluster
	cloud, own := c.Config.Platform.Cloud(), platform.Node{Addresses: n.Addresses}
	if cloud == nil || !n.Joins() {
		return nil
	}
	if n.Named {
		own.Name = n.Name
	}
	var flags []string
	for _, flag := range cloud.KubeletFlags(own) {
		// One address would keep the controller manager from giving the node that of the other family.
		if !strings.HasPrefix(flag, "--node-ip=") || !n.IPv6() {
			flags = append(flags, strings.ReplaceAll(flag, "${", "${"+cloud.Traits().MetadataPrefix[string(n.Settings.OS)]))
		}
	}
	return flags
}

// MetadataQuery returns the template from which cloud-init writes the variables, as a word of an Exec line.
func (n *node) MetadataQuery() string {
	var lines []string
	sources := n.tree.cluster.Config.Platform.Traits().Metadata
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		lines = append(lines, name+"={{ "+sources[name]+" }}")
	}
	return machine.ExecWord(strings.Join(lines, "\n"))
}

// withCloudTag gives the images of the built-in overlays, which have no tag, the one from the release table.
func withCloudTag(objects []object.Object, c *cluster.Cluster) []object.Object {
	tag, isCloud := c.Config.Kubernetes.Cloud[c.Platform]
	for i, o := range objects {
		if isCloud && slices.ContainsFunc(o.Images(), func(image string) bool { return !strings.Contains(image, ":") }) {
			objects[i] = o.MapImages(func(image string) string { return image + ":" + tag })
		}
	}
	return objects
}
