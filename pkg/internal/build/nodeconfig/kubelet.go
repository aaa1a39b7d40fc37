package nodeconfig

import (
	"encoding/json"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/settings"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

type kubeletUnitValues struct {
	host
	KubeletArgs []string // words of an Exec line
}

type downloadValues struct {
	host
	// Each is a URL and, if it is pinned, a checksum.
	KubeletDownload, CNIPluginsDownload []string
}

type kubeletConfigValues struct {
	host
	Joins, ControlPlane bool
	DNSAddress          netip.Addr
	ClusterDomain       record.Domain
}

// addKubelet adds the kubelet's config and unit, and the unit that fetches it.
func (b *builder) addKubelet() {
	cfg := b.Cluster.Config
	arch := b.node.Settings.Arch
	pins := cfg.Downloads.SHA256
	fetch := b.text("node/render-fetch", noValues{})
	b.add(machine.File{Path: path.Join(b.host.OS.Bin, "render-fetch"), Mode: 0o755, Data: []byte(fetch)})
	b.addFetchingUnit("node/kubelet-download.service", downloadValues{
		host:               b.host,
		KubeletDownload:    b.download(cfg.Kubernetes.KubeletDownload(string(arch)), pins.Kubelet[arch]),
		CNIPluginsDownload: b.download(cfg.Kubernetes.CNIPluginsDownload(string(arch)), pins.CNIPlugins[arch]),
	})
	b.addFile(paths.KubeletConfig, b.kubeletConfig())
	b.addFetchingUnit("node/kubelet.service", kubeletUnitValues{b.host, b.kubeletArgs()}).Enabled = new(true)
}

func (b *builder) download(d release.Download, pin config.Checksum) []string {
	words := []string{machine.ExecWord(d.URL(string(b.Cluster.Config.Downloads.Mirror)))}
	if pin != "" {
		words = append(words, string(pin))
	}
	return words
}

func (b *builder) kubeletConfig() string {
	if b.pool != nil {
		return string(b.pool.File(paths.KubeletConfig))
	}
	values := kubeletConfigValues{
		host:          b.host,
		Joins:         b.node.Joins(),
		ControlPlane:  b.node.ControlPlane,
		DNSAddress:    b.Cluster.DNSAddresses()[0],
		ClusterDomain: b.Cluster.ClusterDomain,
	}
	users := b.node.Settings.Kubelet.Settings
	merged, err := tmpl.Settings("settings/kubelet.yaml", values,
		b.cisSettings(), b.shutdownSettings(), users, b.taintSettings())
	b.fail(err)
	text, err := yamldoc.Marshal(merged)
	b.fail(err)
	return string(text)
}

// taintSettings returns the setting that makes the kubelet register with the machine's taints.
func (b *builder) taintSettings() settings.Values {
	var taints []corev1.Taint
	for _, t := range b.node.Settings.Taints {
		taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	if len(taints) == 0 {
		return nil
	}
	list, err := json.Marshal(taints)
	b.fail(err)
	return settings.Values{machine.TaintsKey: list}
}

// kubeletArgs returns the kubelet's arguments as words of an Exec line.
func (b *builder) kubeletArgs() []string {
	withVariables := b.metadataFlags()
	extra := b.node.Settings.Kubelet.ExtraArgs
	words := cmdline.Override(append(b.builtinKubeletFlags(), withVariables...), extra)
	firstExtra := len(words) - len(extra)
	for i, word := range words {
		// systemd is to expand the variables of our own flags, and nothing else.
		expands := i < firstExtra && slices.Contains(withVariables, word)
		if !expands {
			words[i] = machine.ExecWord(word)
		}
	}
	return words
}

// KubeletFlags returns the flags of a machine's kubelet, but for those that only its cloud's metadata can give.
func KubeletFlags(in Inputs, m cluster.Machine, keys *secrets.Bundle) []string {
	return cmdline.Override(newBuilder(in, m, keys).builtinKubeletFlags(), m.Settings.Kubelet.ExtraArgs)
}

func (b *builder) builtinKubeletFlags() []string {
	m := b.node
	keyDir := path.Join(paths.Keys, string(pki.Kubelet))
	flags := []string{"--config=" + paths.KubeletConfig}
	if m.ControlPlane {
		flags = append(flags, "--kubeconfig="+path.Join(keyDir, kubeconfigFile))
	} else if m.Joins() {
		flags = append(flags,
			"--bootstrap-kubeconfig="+path.Join(keyDir, joinKubeconfigFile),
			"--kubeconfig="+paths.KubeletKubeconfig)
	}
	if m.Named {
		flags = append(flags, "--hostname-override="+m.Name)
	}
	if len(m.Addresses) > 0 {
		flags = append(flags, "--node-ip="+strings.Join(record.Strings(m.Addresses), ","))
	} else if b.Cluster.PodCIDR[0].Addr().Is6() {
		flags = append(flags, "--node-ip=::") // left to itself, the kubelet prefers IPv4
	}
	for _, key := range slices.Sorted(maps.Keys(m.Settings.Labels)) {
		flags = append(flags, machine.LabelsFlag+key+"="+m.Settings.Labels[key])
	}
	if roots := b.keys.Stages().Label(); roots != "" && len(m.Deployments) > 0 {
		flags = append(flags, machine.LabelsFlag+record.RootsLabel+"="+roots)
	}
	if m.Joins() && b.Cluster.Config.Platform.Cloud() != nil {
		flags = append(flags, "--cloud-provider=external")
	}
	return flags
}
