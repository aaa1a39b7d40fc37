package render

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/settings"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// node is one machine being built, and what the templates of node/ see. It keeps
// the first error, so that building reads as a list of files.
type node struct {
	cluster.Machine
	OS machine.OS

	tree  *tree
	model machine.Machine
	err   error
}

func (t *tree) newNode(m cluster.Machine) *node {
	return &node{Machine: m, OS: machine.System(m.Settings.OS), tree: t}
}

func (n *node) fail(err error) { n.err = cmp.Or(n.err, err) }

func (n *node) text(template string) string {
	text, err := tmpl.Execute(template, n)
	n.fail(err)
	return string(text)
}

func (n *node) addFile(path string, mode fs.FileMode, contents string) {
	n.model.Files = append(n.model.Files, machine.File{Path: path, Mode: mode, Data: []byte(contents)})
}

func (n *node) addSecretFile(path, contents string) {
	n.model.Files = append(n.model.Files, machine.File{Path: path, Mode: 0o600, Data: []byte(contents), Secret: true})
}

// addUnit adds the unit in a template, under that template's name.
func (n *node) addUnit(template string, enabled *bool) {
	unit := n.model.Unit(path.Base(template))
	unit.Contents, unit.Enabled = n.text(template), enabled
}

func (n *node) addDropin(unit, name, contents string) {
	u := n.model.Unit(unit)
	u.Dropins = append(u.Dropins, machine.Dropin{Name: name, Contents: contents})
}

// add returns a function that takes the results of another, to put them below directory.
func (n *node) add(folder string) func(asset.Set, error) {
	return func(files asset.Set, err error) {
		n.fail(err)
		n.model.AddFiles(folder, files)
	}
}

// settingsFile lays settings over those of a template. Most machines come to the same file, which is encoded once.
func (n *node) settingsFile(template string, encode func(settings.Values) ([]byte, error), layers ...settings.Values) string {
	builtin := n.text(template)
	above, err := json.Marshal(layers)
	n.fail(err)
	file, _ := n.tree.settingsFiles.LoadOrStore(builtin+string(above), sync.OnceValues(func() ([]byte, error) {
		merged, err := layeredSettings([]byte(builtin), layers...)
		if err != nil {
			return nil, err
		}
		return encode(merged)
	}))
	text, err := file.(func() ([]byte, error))()
	n.fail(err)
	return string(text)
}

func (n *node) identity() string {
	c := n.tree.cluster
	id := record.Identity{Cluster: c.Name, Node: n.Node, Kubernetes: c.Kubernetes, Etcd: n.Etcd}
	if n.ControlPlane {
		id.Hosting, id.API, id.ExternalEtcd = c.Hosting, n.URL(record.APIServerPort), len(c.Etcd) == 0
	} else if n.Joins() {
		id.API = c.Endpoint.URL()
	}
	if n.RunsRenderer() {
		id.KeyAlgorithm, id.CertLifetime = c.KeyAlgorithm, c.CertLifetime
	}
	text, err := yamldoc.Marshal(id)
	n.fail(err)
	return string(text)
}

func (n *node) kubeletConfig() string {
	var taints []corev1.Taint
	for _, t := range n.Settings.Taints {
		taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	var registration settings.Values
	if len(taints) > 0 {
		list, err := json.Marshal(taints)
		n.fail(err)
		registration = settings.Values{"registerWithTaints": list}
	}
	return n.settingsFile("settings/kubelet.yaml", yamldoc.Marshal, n.Settings.Kubelet.Settings, registration)
}

func (n *node) containerdConfig() string {
	user := maps.Clone(n.Settings.Containerd)
	delete(user, sandboxImage) // the template has it, mirrored
	return n.settingsFile("settings/containerd.yaml", func(merged settings.Values) ([]byte, error) {
		return tmpl.Execute("node/containerd.toml", machine.TOML(`plugins."io.containerd.grpc.v1.cri"`, merged))
	}, user, n.containerdCredentials())
}

func (n *node) ClusterDomain() record.Domain { return n.tree.cluster.ClusterDomain }
func (n *node) DNSAddress() netip.Addr       { return n.tree.cluster.DNSAddresses()[0] }
func (n *node) PauseImage() string           { return n.tree.pauseImage(n.Machine) }

func (n *node) IPv6() bool {
	return slices.ContainsFunc(n.tree.cluster.PodCIDR, func(p netip.Prefix) bool { return p.Addr().Is6() })
}

// KubeletArgs returns the kubelet's arguments as words of an Exec line.
func (n *node) KubeletArgs() []string {
	keys := path.Join(paths.Keys, string(pki.Kubelet))
	args := []string{"--config=" + paths.KubeletConfig}
	if n.ControlPlane {
		args = append(args, "--kubeconfig="+path.Join(keys, kubeconfigFile))
	} else if n.Joins() {
		args = append(args, "--bootstrap-kubeconfig="+path.Join(keys, joinKubeconfigFile), "--kubeconfig="+paths.KubeletKubeconfig)
	}
	if n.Named {
		args = append(args, "--hostname-override="+n.Name)
	}
	if len(n.Addresses) > 0 {
		args = append(args, "--node-ip="+strings.Join(record.Strings(n.Addresses), ","))
	} else if n.tree.cluster.PodCIDR[0].Addr().Is6() {
		args = append(args, "--node-ip=::") // left to itself, the kubelet prefers IPv4
	}
	for _, key := range slices.Sorted(maps.Keys(n.Settings.Labels)) {
		args = append(args, "--node-labels="+key+"="+n.Settings.Labels[key])
	}
	if n.Joins() && n.tree.cluster.Config.Platform.Cloud() != nil {
		args = append(args, "--cloud-provider=external")
	}
	variables, extra := n.metadataFlags(), n.Settings.Kubelet.ExtraArgs
	words := cmdline.Override(append(args, variables...), extra)
	for i, word := range words {
		if i >= len(words)-len(extra) || !slices.Contains(variables, word) {
			words[i] = machine.ExecWord(word)
		}
	}
	return words
}

// KubeletDownload returns the URL and, if it is pinned, the checksum.
func (n *node) KubeletDownload() []string {
	cfg, arch := n.tree.cluster.Config, n.Settings.Arch
	return n.download(cfg.Kubernetes.KubeletDownload(string(arch)), cfg.Downloads.SHA256.Kubelet[arch])
}

// CNIPluginsDownload returns the URL and, if it is pinned, the checksum.
func (n *node) CNIPluginsDownload() []string {
	cfg, arch := n.tree.cluster.Config, n.Settings.Arch
	return n.download(cfg.Kubernetes.CNIPluginsDownload(string(arch)), cfg.Downloads.SHA256.CNIPlugins[arch])
}

func (n *node) download(d release.Download, pin config.Checksum) []string {
	words := execWords(d.URL(string(n.tree.cluster.Config.Downloads.Mirror)))
	if pin != "" {
		words = append(words, string(pin))
	}
	return words
}

func execWords(args ...string) []string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = machine.ExecWord(arg)
	}
	return words
}
