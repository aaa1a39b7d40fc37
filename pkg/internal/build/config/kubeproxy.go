package config

import (
	"reflect"

	"go.yaml.in/yaml/v4"
	proxyconfig "k8s.io/kube-proxy/config/v1alpha1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// ProxySettings are keys of a KubeProxyConfiguration. They have a key of their own
// because an overlay could only replace that file whole.
type ProxySettings settings.Values

func (p *ProxySettings) decodeNode(d *decoder, r diag.Report, node *yaml.Node) {
	*p = ProxySettings(d.settings(r, d.Entries(r, node), reflect.TypeFor[proxyconfig.KubeProxyConfiguration]()))
}

var fixedProxySettings = map[string]string{
	"apiVersion":  "the renderer writes it",
	"clusterCIDR": "set network.podCIDR",
	"kind":        "the renderer writes it",
	"mode":        "set network.kubeProxy",
}

func (p ProxySettings) check(r diag.Report, mode ProxyMode) {
	if mode == NoProxy && len(p) > 0 {
		r.Errorf("nothing reads these, since network.kubeProxy is none")
	}
	checkFixedSettings(r, settings.Values(p), fixedProxySettings)
}
