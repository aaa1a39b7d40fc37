package config

import (
	"maps"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const (
	handOver        = "the hand-over from the bootstrap control plane depends on it"
	watchedLease    = "the guard watches the lease under its usual name"
	anonymousProbes = "the kubelet's probes are anonymous; " +
		"controlPlane.apiServer.authentication can limit them to /livez and /readyz"
)

// Flags that the rest of the output depends on, each with the reason or the key to use. A user may only restate them.
var (
	fixedAPIServerFlags = map[string]string{
		"advertise-address":           "it is each node's address",
		"anonymous-auth":              anonymousProbes,
		"enable-bootstrap-token-auth": "workers join by it",
		"bind-address":                handOver,
		"permit-port-sharing":         handOver,
		"secure-port":                 "put the port that clients use in api.endpoint",
		"service-cluster-ip-range":    "set network.serviceCIDR",
	}
	FixedControllerManagerFlags = map[string]string{
		"allocate-node-cidrs":             "the pod network depends on it",
		"cluster-cidr":                    "set network.podCIDR",
		"leader-elect":                    handOver,
		"leader-elect-resource-name":      watchedLease,
		"leader-elect-resource-namespace": watchedLease,
		"node-cidr-mask-size":             "set network.nodeMask",
		"node-cidr-mask-size-ipv4":        "set network.nodeMask",
		"node-cidr-mask-size-ipv6":        "set network.nodeMask",
		"secure-port":                     "the probes depend on it",
		"service-cluster-ip-range":        "set network.serviceCIDR",
	}
	FixedSchedulerFlags = map[string]string{
		"leader-elect":                    handOver,
		"leader-elect-resource-name":      watchedLease,
		"leader-elect-resource-namespace": watchedLease,
		"secure-port":                     "the probes depend on it",
	}
	FixedEtcdFlags = map[string]string{
		"advertise-client-urls":       "it is each member's address",
		"data-dir":                    "only /var/lib/etcd is mounted from the host",
		"initial-advertise-peer-urls": "it is each member's address",
		"initial-cluster":             "it follows from the nodes",
		"listen-client-urls":          "it is each member's address",
		"listen-peer-urls":            "it is each member's address",
		"name":                        "it is each member's name",
	}
)

// FixedFlags returns those that the user may not set, each with the reason. Some depend on the keys that are in use.
func (a APIServer) FixedFlags() map[string]string {
	fixed := maps.Clone(fixedAPIServerFlags)
	if a.PodSecurity != nil {
		fixed["admission-control-config-file"] = "podSecurity sets it; " +
			"to configure other plugins too, put the Pod Security defaults in your own file, and leave that key out"
	}
	if a.Authentication != nil {
		fixed["authentication-config"] = "authentication sets it"
	}
	if !a.Encryption.Record().IsZero() {
		fixed["encryption-provider-config"] = "encryption sets it"
	}
	return fixed
}

const verifiedByGuard = "with metrics.controlPlane, the guard verifies this program by the cluster's own certificate"

var servingFlags = map[string]string{"tls-cert-file": verifiedByGuard, "tls-private-key-file": verifiedByGuard}

// FlagsSetByKeys returns the flags of a program that another key of this config sets, each with the reason. Unlike
// a fixed flag, an overlay may change one.
func (c *Config) FlagsSetByKeys(program string) map[string]string {
	flags := map[string]string{}
	if program != staticpod.Etcd && len(c.ControlPlane.FeatureGates) > 0 {
		flags["feature-gates"] = "it would replace controlPlane.featureGates; list the gates there"
	}
	isWatched := program == staticpod.ControllerManager || program == staticpod.Scheduler
	if isWatched && c.Metrics.ControlPlane {
		maps.Copy(flags, servingFlags)
	}
	return flags
}

func checkFixed(r diag.Report, args []cmdline.Flag, fixed map[string]string) {
	for i, arg := range args {
		if reason, ok := fixed[arg.Name()]; ok {
			r.Index(i).Errorf("--%s cannot be set here: %s", arg.Name(), reason)
		}
	}
}
