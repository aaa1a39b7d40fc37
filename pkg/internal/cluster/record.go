package cluster

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/config"
	"github.com/renderer/renderer/pkg/internal/release"
)

// Record is what a running cluster knows of its config, through the cluster-config
// ConfigMap. It holds no free text of the user's, so it cannot hold a secret.
type Record struct {
	Name       string          `json:"name"`
	Renderer   string          `json:"renderer"`
	Kubernetes string          `json:"kubernetes"`
	Platform   string          `json:"platform"`
	Hosting    config.Hosting  `json:"hosting"`
	Endpoint   config.Endpoint `json:"endpoint"`
	ExtraSANs  []config.SAN    `json:"extraSANs,omitempty"`
	// PodNetwork is false if the tree brings none, so that no node is Ready until the user adds one.
	PodNetwork    bool                `json:"podNetwork"`
	PodCIDR       []netip.Prefix      `json:"podCIDR"`
	ServiceCIDR   []netip.Prefix      `json:"serviceCIDR"`
	ClusterDomain config.Domain       `json:"clusterDomain"`
	KeyAlgorithm  config.KeyAlgorithm `json:"keyAlgorithm"`
	CertLifetime  config.Duration     `json:"certLifetime"`
	// ConfigServer is the host of delivery.url.
	ConfigServer        string `json:"configServer,omitempty"`
	ServedByFirstMaster bool   `json:"servedByFirstMaster,omitempty"`
	AdminGeneration     uint   `json:"adminGeneration,omitempty"`
	Masters             []Node `json:"masters"`
	Etcd                []Node `json:"etcd,omitempty"`
	// EtcdDisks are by member.
	EtcdDisks map[string]string `json:"etcdDisks,omitempty"`
	Pools     []Pool            `json:"pools,omitempty"`
}

// The ConfigMap that holds the record, and its keys. `render start` adds the last three.
const (
	RecordName      = "cluster-config"
	RecordKey       = "cluster.yaml"
	BootstrappedKey = "bootstrapped"
	RevisionKey     = "revision"
	PoolsPendingKey = "pools-pending"
)

// ParseRecord reads the record from the data of its ConfigMap.
func ParseRecord(data map[string]string) (Record, error) {
	var r Record
	if err := yaml.Unmarshal([]byte(data[RecordKey]), &r); err != nil {
		return r, fmt.Errorf("reading %s: %w", RecordName, err)
	}
	if len(r.Masters) == 0 || slices.ContainsFunc(slices.Concat(r.Masters, r.Etcd), func(n Node) bool { return len(n.Addresses) == 0 }) {
		return r, fmt.Errorf("%s lists no masters, or one with no address", RecordName)
	}
	return r, nil
}

// RecordIn reads the record from the file of its ConfigMap.
func RecordIn(manifest []byte) (Record, error) {
	var configMap struct{ Data map[string]string }
	if err := yaml.Unmarshal(manifest, &configMap); err != nil {
		return Record{}, fmt.Errorf("reading %s: %w", RecordName, err)
	}
	return ParseRecord(configMap.Data)
}

// NetworkKey lists, in the record's ConfigMap, the objects that make the pod network.
const NetworkKey = "network-objects"

// CertifiedAnnotation is where a master's guard notes the CertificateDigest that its certificates follow.
const CertifiedAnnotation = "renderer/certified"

// CertificateDigest changes whenever the masters' certificates have to.
func (r Record) CertificateDigest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, r.APINames(), r.KeyAlgorithm, r.CertLifetime)))
}

// Nodes returns every named node. A master that is a member of etcd comes twice.
func (r Record) Nodes() []Node {
	nodes := slices.Concat(r.Masters, r.Etcd)
	for _, pool := range r.Pools {
		nodes = append(nodes, pool.Nodes...)
	}
	return nodes
}

// JoinGroupPrefix, followed by a pool's name, is the group of that pool's join token.
const JoinGroupPrefix = "system:bootstrappers:pool:"

// Node is a machine's name and its addresses, the primary family's first.
type Node struct {
	Name      string       `json:"name"`
	Addresses []netip.Addr `json:"addresses,omitempty"`
	// Join is true of a member of etcd that enters one which is running.
	Join bool `json:"join,omitempty"`
}

// Pool is a pool and its named nodes.
type Pool struct {
	Name            string `json:"name"`
	Nodes           []Node `json:"nodes,omitempty"`
	TokenGeneration uint   `json:"tokenGeneration,omitempty"`
}

// The ports of etcd.
const (
	EtcdClientPort = 2379
	EtcdPeerPort   = 2380
)

func newRecord(cfg *config.Config) Record {
	return Record{
		Name:                cfg.Name,
		EtcdDisks:           map[string]string{},
		Renderer:            release.Renderer,
		Kubernetes:          cfg.Kubernetes.String(),
		Platform:            cfg.Platform.Traits().Name,
		Hosting:             cfg.ControlPlane.Hosting,
		Endpoint:            cfg.API.Endpoint,
		ExtraSANs:           cfg.API.ExtraSANs,
		PodNetwork:          cfg.Network.Provider != config.NoProvider || len(cfg.Network.Manifests) > 0,
		ConfigServer:        cfg.Delivery.Host(),
		ServedByFirstMaster: cfg.Delivery.FirstMaster,
		AdminGeneration:     cfg.PKI.AdminGeneration,
		PodCIDR:             prefixes(cfg.Network.PodCIDR),
		ServiceCIDR:         prefixes(cfg.Network.ServiceCIDR),
		ClusterDomain:       cfg.Network.ClusterDomain,
		KeyAlgorithm:        cfg.PKI.KeyAlgorithm,
		CertLifetime:        cfg.PKI.CertLifetime,
	}
}

func prefixes(ranges []config.Range) []netip.Prefix {
	all := make([]netip.Prefix, len(ranges))
	for i, r := range ranges {
		all[i] = r.Prefix
	}
	return all
}

// URL returns the https URL of a port on the node's primary address.
func (n Node) URL(port uint16) string {
	return "https://" + netip.AddrPortFrom(n.Addresses[0], port).String()
}

// LocalNames returns the names by which a server on this node is reached directly.
func (n Node) LocalNames() []string {
	return slices.Concat([]string{n.Name, "localhost", "127.0.0.1", "::1"}, Strings(n.Addresses))
}

// APINames returns the names by which any of the API servers is reached.
func (r Record) APINames() []string {
	names := []string{
		r.Endpoint.Host,
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + string(r.ClusterDomain),
	}
	for _, san := range r.ExtraSANs {
		names = append(names, string(san))
	}
	return append(names, Strings(r.serviceAddresses(apiServiceOffset))...)
}

// Strings returns the text of each address or range.
func Strings[T fmt.Stringer](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.String()
	}
	return texts
}
