package config

import (
	"cmp"
	"encoding/json"
	"net"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	proxyconfig "k8s.io/kube-proxy/config/v1alpha1"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// kube-proxy's ports by default. Its readiness probe asks the first, on loopback.
const (
	proxyHealthPort  = 10256
	proxyMetricsPort = 10249
)

// typed returns false if a setting was rejected while decoding.
func (p ProxySettings) typed() (proxyconfig.KubeProxyConfiguration, bool) {
	var typed proxyconfig.KubeProxyConfiguration
	text, err := json.Marshal(p)
	ok := err == nil && json.Unmarshal(text, &typed) == nil
	return typed, ok
}

// ports returns those that kube-proxy listens on.
func (p ProxySettings) ports() []int {
	typed, _ := p.typed()
	_, health := splitBindAddress(typed.HealthzBindAddress, proxyHealthPort)
	_, metrics := splitBindAddress(typed.MetricsBindAddress, proxyMetricsPort)
	return []int{cmp.Or(health, proxyHealthPort), cmp.Or(metrics, proxyMetricsPort)}
}

// splitBindAddress reads an IP address with or without a port. For any other text the address is nil.
func splitBindAddress(text string, defaultPort int) (net.IP, int) {
	host, number, err := net.SplitHostPort(text)
	if err != nil {
		return netutils.ParseIPSloppy(text), defaultPort
	}
	port, err := strconv.Atoi(number)
	if err != nil || !(bounds{1, 65535}).contains(port) {
		return nil, 0
	}
	return netutils.ParseIPSloppy(host), port
}

// checkKubeProxy follows kube-proxy's own validation, whose package cannot be imported.
func (c *Config) checkKubeProxy() {
	if len(c.Network.KubeProxySettings) == 0 || c.Network.KubeProxy == NoProxy {
		return
	}
	p, ok := c.Network.KubeProxySettings.typed()
	if !ok {
		return
	}
	r := c.Source.At("network", "kubeProxySettings")
	if c.Network.KubeProxy == NFTables {
		checkSyncPeriods(r.At("nftables"), p.NFTables.MinSyncPeriod.Duration, p.NFTables.SyncPeriod.Duration)
		checkWithin(r.At("nftables", "masqueradeBit"), p.NFTables.MasqueradeBit, bounds{0, 31})
	} else {
		checkSyncPeriods(r.At("iptables"), p.IPTables.MinSyncPeriod.Duration, p.IPTables.SyncPeriod.Duration)
	}
	checkWithin(r.At("iptables", "masqueradeBit"), p.IPTables.MasqueradeBit, bounds{0, 31})
	checkWithin(r.At("oomScoreAdj"), p.OOMScoreAdj, bounds{-1000, 1000})
	checkNotNegative(r.At("clientConnection", "burst"), p.ClientConnection.Burst)
	checkNotNegative(r.At("configSyncPeriod"), p.ConfigSyncPeriod.Duration)
	checkConntrack(r.At("conntrack"), p.Conntrack)
	checkNodePortAddresses(r.At("nodePortAddresses"), p.NodePortAddresses, c.Kubernetes.Minor)
	checkDetectLocal(r, p)
	checkHiddenMetrics(spot{source: r.At("showHiddenMetricsForVersion")}, p.ShowHiddenMetricsForVersion,
		c.Kubernetes.Minor)
	checkProxyAddresses(r, p)
	if len(c.Overlays) == 0 { // an overlay may change the pod to match
		checkProxyPod(r, p)
	}
}

func checkWithin(r diag.Report, value *int32, allowed bounds) {
	if value != nil && !allowed.contains(int(*value)) {
		r.Errorf("got %d, expected %d to %d", *value, allowed.least, allowed.most)
	}
}

func checkNotNegative[T int32 | time.Duration](r diag.Report, value T) {
	if value < 0 {
		r.Errorf("got %v, expected 0 or more", value)
	}
}

func checkSyncPeriods(r diag.Report, least, period time.Duration) {
	at := r.At("minSyncPeriod")
	if least == 0 {
		at = r.At("syncPeriod")
	}
	checkNotNegative(r.At("minSyncPeriod"), least)
	checkNotNegative(r.At("syncPeriod"), period)
	least = cmp.Or(least, time.Second)
	period = cmp.Or(period, 30*time.Second)
	if least > period && period > 0 {
		at.Errorf("minSyncPeriod (%s) cannot be above syncPeriod (%s); their defaults are 1s and 30s, so set both",
			least, period)
	}
}

func checkConntrack(r diag.Report, conntrack proxyconfig.KubeProxyConntrackConfiguration) {
	checkNotNegative(r.At("maxPerCore"), ptr.Deref(conntrack.MaxPerCore, 0))
	checkNotNegative(r.At("min"), ptr.Deref(conntrack.Min, 0))
	for key, timeout := range map[string]*metav1.Duration{
		"tcpEstablishedTimeout": conntrack.TCPEstablishedTimeout,
		"tcpCloseWaitTimeout":   conntrack.TCPCloseWaitTimeout,
		"udpTimeout":            &conntrack.UDPTimeout,
		"udpStreamTimeout":      &conntrack.UDPStreamTimeout,
	} {
		checkNotNegative(r.At(key), ptr.Deref(timeout, metav1.Duration{}).Duration)
	}
}

// firstWithNodePortWords is the minor from which nodePortAddresses takes more words than primary, and lets them
// go with ranges.
const firstWithNodePortWords = 37

func checkNodePortAddresses(r diag.Report, items []string, minor int) {
	mixes := minor >= firstWithNodePortWords
	for i, item := range items {
		isWord := item == "primary" || mixes && (item == "localhost" || item == "all")
		_, _, err := netutils.ParseCIDRSloppy(item)
		switch {
		case isWord && slices.Index(items, item) < i:
			r.Index(i).Errorf("%s is already listed", item)
		case isWord && !mixes && len(items) > 1:
			r.Index(i).Errorf("in kube-proxy 1.%d, primary has to be the only item", minor)
		case !isWord && err != nil:
			r.Index(i).Errorf("got %q, expected primary, or a range such as 192.0.2.0/24; one address is a /32", item)
		}
	}
}

func checkDetectLocal(r diag.Report, p proxyconfig.KubeProxyConfiguration) {
	at := r.At("detectLocalMode")
	switch p.DetectLocalMode {
	case "", "ClusterCIDR", "NodeCIDR":
	case "BridgeInterface":
		if p.DetectLocal.BridgeInterface == "" {
			at.Errorf("BridgeInterface needs detectLocal.bridgeInterface, such as cni0")
		}
	case "InterfaceNamePrefix":
		if p.DetectLocal.InterfaceNamePrefix == "" {
			at.Errorf("InterfaceNamePrefix needs detectLocal.interfaceNamePrefix, such as veth")
		}
	default:
		at.Errorf("got %q, expected one of, in this letter case: ClusterCIDR, NodeCIDR, BridgeInterface, "+
			"InterfaceNamePrefix", p.DetectLocalMode)
	}
}

func checkProxyAddresses(r diag.Report, p proxyconfig.KubeProxyConfiguration) {
	if p.BindAddress != "" && netutils.ParseIPSloppy(p.BindAddress) == nil {
		r.At("bindAddress").Errorf("got %q, expected an IP address, with no port", p.BindAddress)
	}
	for key, text := range map[string]string{
		"healthzBindAddress": p.HealthzBindAddress,
		"metricsBindAddress": p.MetricsBindAddress,
	} {
		if ip, _ := splitBindAddress(text, 0); text != "" && ip == nil {
			r.At(key).Errorf("got %q, expected an IP address and optionally a port, such as 0.0.0.0", text)
		}
	}
	if _, port := splitBindAddress(p.MetricsBindAddress, 0); port == 10250 || port == 10248 {
		r.At("metricsBindAddress").Warnf("port %d is the kubelet's by default; kube-proxy's is %d",
			port, proxyMetricsPort)
	}
}

// checkProxyPod finds settings that kube-proxy takes, and that do not go with its pod.
func checkProxyPod(r diag.Report, p proxyconfig.KubeProxyConfiguration) {
	ip, port := splitBindAddress(p.HealthzBindAddress, proxyHealthPort)
	answersProbe := (ip.IsUnspecified() || ip.Equal(net.IPv4(127, 0, 0, 1))) && port == proxyHealthPort
	if ip != nil && !answersProbe {
		r.At("healthzBindAddress").Errorf("kube-proxy's readiness probe asks 127.0.0.1:%d, and would get no answer; "+
			"write 0.0.0.0 or 127.0.0.1, with that port", proxyHealthPort)
	}
	const kubeconfig = "/etc/kube-proxy/kubeconfig"
	if file := p.ClientConnection.Kubeconfig; file != "" && file != kubeconfig {
		r.At("clientConnection", "kubeconfig").Errorf("kube-proxy's pod has no %s; remove this, for its own %s",
			file, kubeconfig)
	}
}
