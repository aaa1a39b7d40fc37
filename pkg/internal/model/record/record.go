// Package record is what a cluster and its nodes know of their config: the cluster-config ConfigMap,
// each node's identity file, and the types of their fields. Both are stored formats, so a JSON key
// is never renamed or given another meaning.
package record

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"

	"sigs.k8s.io/yaml"
)

// Record is what a running cluster knows of its config, through the cluster-config
// ConfigMap. It holds no free text of the user's, so it cannot hold a secret.
type Record struct {
	Name       string   `json:"name"`
	Renderer   string   `json:"renderer"`
	Kubernetes string   `json:"kubernetes"`
	Platform   string   `json:"platform"`
	Hosting    Hosting  `json:"hosting"`
	Endpoint   Endpoint `json:"endpoint"`
	ExtraSANs  []SAN    `json:"extraSANs,omitempty"`
	// VIPs are held by one control-plane node at a time, under a lease that lasts VIPLease.
	VIPs     []netip.Addr `json:"vip,omitempty"`
	VIPLease Duration     `json:"vipLease,omitempty"`
	// PodNetwork is false if the output brings none, so that no node is Ready until the user adds one.
	PodNetwork    bool           `json:"podNetwork"`
	PodCIDR       []netip.Prefix `json:"podCIDR"`
	ServiceCIDR   []netip.Prefix `json:"serviceCIDR"`
	ClusterDomain Domain         `json:"clusterDomain"`
	KeyAlgorithm  KeyAlgorithm   `json:"keyAlgorithm"`
	CertLifetime  Duration       `json:"certLifetime"`
	// ConfigServer is the host of delivery.url.
	ConfigServer      string  `json:"configServer,omitempty"`
	ServedByFirstNode bool    `json:"servedByFirstMaster,omitempty"`
	AdminGeneration   uint    `json:"adminGeneration,omitempty"`
	ControlPlaneNodes []Node  `json:"masters"`
	Etcd              []Node  `json:"etcd,omitempty"`
	Metrics           Metrics `json:"metrics,omitzero"`
	// EtcdDisks are by member.
	EtcdDisks  map[string]string `json:"etcdDisks,omitempty"`
	Pools      []Pool            `json:"pools,omitempty"`
	Encryption Encryption        `json:"encryption,omitzero"`
	// Roots come from the secrets, so only the record of a real output has them.
	Roots Stages `json:"roots,omitempty"`
}

// The ConfigMap that holds the record, and the keys that a render gives it.
const (
	ConfigMapName = "cluster-config"
	DataKey       = "cluster.yaml"
	// NetworkKey lists the objects that make the pod network.
	NetworkKey = "network-objects"
)

// The keys that `render start`, `apply` and `deploy` add to it.
const (
	BootstrappedKey = "bootstrapped"
	RevisionKey     = "revision"
	PoolsPendingKey = "pools-pending"
	// AddonsPendingKey has the revision of a bootstrap that lacks only its add-ons and pools.
	AddonsPendingKey = "addons-pending"
	// RotationKey is where `render deploy` keeps how far each rotation has come.
	RotationKey = "rotation"
)

// Parse reads the record from the data of its ConfigMap.
func Parse(data map[string]string) (Record, error) {
	var r Record
	if err := yaml.Unmarshal([]byte(data[DataKey]), &r); err != nil {
		return r, fmt.Errorf("reading %s: %w", ConfigMapName, err)
	}
	lacksAddress := func(n Node) bool { return len(n.Addresses) == 0 }
	if len(r.ControlPlaneNodes) == 0 || slices.ContainsFunc(slices.Concat(r.ControlPlaneNodes, r.Etcd), lacksAddress) {
		return r, fmt.Errorf("%s lists no control-plane nodes, or one with no address", ConfigMapName)
	}
	return r, nil
}

// InManifest reads the record from the file of its ConfigMap.
func InManifest(manifest []byte) (Record, error) {
	var configMap struct{ Data map[string]string }
	if err := yaml.Unmarshal(manifest, &configMap); err != nil {
		return Record{}, fmt.Errorf("reading %s: %w", ConfigMapName, err)
	}
	return Parse(configMap.Data)
}

// CertifiedAnnotation is where a control-plane node's guard notes the CertificateDigest that its certificates follow.
const CertifiedAnnotation = "renderer/certified"

// FilesAnnotation is where a control-plane node's guard lists the files that the node has from its config, one path
// to a line, so that an apply gives no pod a flag whose file is not there yet. The guard of 0.1.0 does not set it.
const FilesAnnotation = "renderer/files"

// CertificateDigest changes whenever the control-plane nodes' certificates have to.
func (r Record) CertificateDigest() string {
	inputs := fmt.Append(nil, r.APINames(), r.KeyAlgorithm, r.CertLifetime)
	if r.Metrics.ControlPlane { // the controller-manager and the scheduler then serve with theirs
		inputs = append(inputs, " metrics"...)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(inputs))
}

// Nodes returns every named node. A control-plane node that is a member of etcd comes twice.
func (r Record) Nodes() []Node {
	nodes := slices.Concat(r.ControlPlaneNodes, r.Etcd)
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

// HasNode reports whether one of the nodes has this name.
func HasNode(nodes []Node, name string) bool {
	return slices.ContainsFunc(nodes, func(node Node) bool { return node.Name == name })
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
		"kubernetes",
		"kubernetes.default",
		"kubernetes.default.svc",
		"kubernetes.default.svc." + string(r.ClusterDomain),
	}
	for _, san := range r.ExtraSANs {
		names = append(names, string(san))
	}
	return slices.Concat(names, Strings(r.VIPs), Strings(r.serviceAddresses(apiServiceOffset)))
}

// Strings returns the text of each address or range.
func Strings[T fmt.Stringer](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.String()
	}
	return texts
}

// The offsets into the service range that Kubernetes and convention fix.
const (
	apiServiceOffset = 1
	dnsServiceOffset = 10
)

// DNSAddresses returns the address of the DNS Service in each IP family.
func (r Record) DNSAddresses() []netip.Addr { return r.serviceAddresses(dnsServiceOffset) }

func (r Record) serviceAddresses(offset int) []netip.Addr {
	var addresses []netip.Addr
	for _, services := range r.ServiceCIDR {
		ip := services.Addr()
		for range offset {
			ip = ip.Next()
		}
		addresses = append(addresses, ip)
	}
	return addresses
}
