package render

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/platform"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/settings"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// values is what the templates of manifests/ see. All of it has been checked.
type values struct {
	record.Record
	platform.Site
	Can    release.Capabilities
	Images release.Images

	Families             []family
	IPv4, IPv6           *family
	DualStack, IPv6First bool
	Wildcard             netip.Addr
	DNSAddresses         []netip.Addr
	MTU                  int
	KubeProxy            config.ProxyMode
	kubeProxySettings    settings.Values

	CertLifetime           time.Duration
	FeatureGates           string
	OwnCA                  bool
	EtcdPeers, EtcdServers string
}

type family struct {
	Name     string
	Pods     netip.Prefix
	NodeMask int
}

func newValues(c *cluster.Cluster) values {
	cfg := c.Config
	v := values{
		Record:            c.Record,
		Site:              cfg.Platform.Site,
		Can:               cfg.Kubernetes.Can,
		Images:            cfg.Kubernetes.Images(),
		DualStack:         len(c.PodCIDR) > 1,
		IPv6First:         c.PodCIDR[0].Addr().Is6(),
		Wildcard:          wildcard(c.PodCIDR[0].Addr()),
		DNSAddresses:      c.DNSAddresses(),
		MTU:               cfg.Network.MTU,
		KubeProxy:         cfg.Network.KubeProxy,
		kubeProxySettings: settings.Values(cfg.Network.KubeProxySettings),
		CertLifetime:      time.Duration(c.CertLifetime),
		OwnCA:             cfg.PKI.CA != nil,
		FeatureGates:      featureGates(cfg.ControlPlane.FeatureGates),
		EtcdPeers:         etcdPeers(c.Etcd),
		EtcdServers:       strings.Join(etcdServers(c), ","),
	}
	for i, pods := range c.PodCIDR {
		f := &family{Pods: pods, NodeMask: cfg.Network.NodeMask[i]}
		if pods.Addr().Is4() {
			f.Name, v.IPv4 = "ipv4", f
		} else {
			f.Name, v.IPv6 = "ipv6", f
		}
		v.Families = append(v.Families, *f)
	}
	return v
}

// AdminGroup returns that of the certificate in auth/kubeconfig.
func (v values) AdminGroup() string { return pki.Admin(v.Record).Groups[0] }

// ControlPlaneOnly returns an affinity for the control-plane nodes by name, which no other node can take.
func (v values) ControlPlaneOnly() corev1.Affinity {
	var masters corev1.NodeSelector
	for _, m := range v.ControlPlaneNodes {
		masters.NodeSelectorTerms = append(masters.NodeSelectorTerms, corev1.NodeSelectorTerm{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{m.Name}}},
		})
	}
	return corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &masters}}
}

// KubeProxyConfig returns the text of kube-proxy's config file.
func (v values) KubeProxyConfig() (string, error) {
	builtin, err := tmpl.Execute("settings/kube-proxy.yaml", v)
	if err != nil {
		return "", err
	}
	merged, err := layeredSettings(builtin, v.kubeProxySettings)
	if err != nil {
		return "", err
	}
	text, err := yamldoc.Marshal(merged)
	return string(text), err
}

// layeredSettings returns those of a template's text, with others laid over them.
func layeredSettings(builtin []byte, layers ...settings.Values) (settings.Values, error) {
	var merged settings.Values
	err := yaml.Unmarshal(builtin, &merged)
	for _, top := range layers {
		if len(top) > 0 { // an empty mapping clears only the user's own layers
			merged = merged.With(top)
		}
	}
	return merged, err
}

func wildcard(family netip.Addr) netip.Addr {
	if family.Is4() {
		return netip.IPv4Unspecified()
	}
	return netip.IPv6Unspecified()
}

func featureGates(gates map[string]bool) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, gates[name]))
	}
	return strings.Join(pairs, ",")
}

func etcdServers(c *cluster.Cluster) []string {
	var urls []string
	switch etcd := c.Config.Etcd; {
	case etcd.Stacked():
		// The member on the same node only: with all of them, each API server would
		// stall on a third of its requests whenever one control-plane node is cut off.
		return []string{fmt.Sprintf("https://127.0.0.1:%d", record.EtcdClientPort)}
	case etcd.External != nil:
		for _, endpoint := range etcd.External.Endpoints {
			urls = append(urls, string(endpoint))
		}
	}
	for _, member := range c.Etcd {
		urls = append(urls, member.URL(record.EtcdClientPort))
	}
	return urls
}

func etcdPeers(members []record.Node) string {
	var peers []string
	for _, member := range members {
		peers = append(peers, member.Name+"="+member.URL(record.EtcdPeerPort))
	}
	return strings.Join(peers, ",")
}
