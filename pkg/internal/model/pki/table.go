// Package pki lists a cluster's certificates, issues them, and reads and writes certificates and keys as PEM.
// It touches no file, and its errors show nothing of a key.
package pki

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Authority names a CA, and its files.
type Authority string

// Each CA is trusted for one purpose, so that a certificate is good for no other.
const (
	KubernetesCA Authority = "ca"
	EtcdCA       Authority = "etcd-ca"
	FrontProxyCA Authority = "front-proxy-ca"
	// KubeletCA signs the serving certificates that kubelets ask for. No client
	// of the API trusts it, so none of them can pass for an API server.
	KubeletCA Authority = "kubelet-ca"
)

// Authorities lists every CA.
var Authorities = []Authority{KubernetesCA, EtcdCA, FrontProxyCA, KubeletCA}

// Cert returns the name of the CA's certificate file.
func (a Authority) Cert() string { return string(a) + ".crt" }

// Key returns the name of the CA's key file.
func (a Authority) Key() string { return string(a) + ".key" }

// Holder is a program on a node. Each has a directory of keys, and mounts no other's.
type Holder string

// The holders of keys.
const (
	APIServer         Holder = "kube-apiserver"
	ControllerManager Holder = "kube-controller-manager"
	Scheduler         Holder = "kube-scheduler"
	Etcd              Holder = "etcd"
	Kubelet           Holder = "kubelet"
	Guard             Holder = "guard"
)

// Leaf describes a certificate that a CA issues.
type Leaf struct {
	Name   string // its files are <Name>.crt and <Name>.key
	Node   string // empty if it belongs to no node
	Holder Holder
	CA     Authority
	User   string // the common name
	Groups []string
	Serves []string // DNS names and addresses; with none it is no server
	Client bool
}

// SuperuserGroup may do anything, with no RBAC binding, and so can never be revoked.
const SuperuserGroup = "system:masters"

// Admin returns the certificate in auth/kubeconfig. The first has to work for bootkube, before any
// binding exists. Each later one has a group of its own, and ends with its binding.
func Admin(r record.Record) Leaf {
	group := SuperuserGroup
	if r.AdminGeneration > 0 {
		group = fmt.Sprint("render:admins:", r.AdminGeneration)
	}
	return Leaf{Name: "admin", CA: KubernetesCA, User: "kubernetes-admin", Groups: []string{group}, Client: true}
}

// IsLeafName reports whether a node's certificate has this name.
func IsLeafName(name string) bool {
	withEtcd := record.Record{Etcd: []record.Node{{}}}
	all := slices.Concat(ControlPlaneLeaves(withEtcd, record.Node{}), EtcdLeaves(record.Node{}))
	return slices.ContainsFunc(all, func(l Leaf) bool { return l.Name == name })
}

// Leaves returns every certificate of a cluster.
func Leaves(r record.Record) []Leaf {
	leaves := []Leaf{Admin(r)}
	for _, node := range r.ControlPlaneNodes {
		leaves = append(leaves, ControlPlaneLeaves(r, node)...)
	}
	for _, node := range r.Etcd {
		leaves = append(leaves, EtcdLeaves(node)...)
	}
	if r.ConfigServer != "" {
		leaves = append(leaves, ConfigServer(r))
	}
	return leaves
}

// ConfigServer returns the certificate of `render serve`.
func ConfigServer(r record.Record) Leaf {
	return Leaf{Name: "config-server", CA: KubernetesCA, User: "render-serve", Serves: []string{r.ConfigServer}}
}

// ControlPlaneLeaves returns the certificates of one control-plane node.
func ControlPlaneLeaves(r record.Record, node record.Node) []Leaf {
	leaves := onNode(node, []Leaf{
		{
			Name: "apiserver", Holder: APIServer, CA: KubernetesCA,
			User: "kube-apiserver", Serves: slices.Concat(r.APINames(), node.LocalNames()),
		},
		{
			Name: "apiserver-kubelet-client", Holder: APIServer, CA: KubernetesCA,
			User: "kube-apiserver-kubelet-client", Client: true,
		},
		{
			Name: "apiserver-etcd-client", Holder: APIServer, CA: EtcdCA,
			User: "kube-apiserver-etcd-client", Client: true,
		},
		{Name: "front-proxy-client", Holder: APIServer, CA: FrontProxyCA, User: "front-proxy-client", Client: true},
		{
			Name: "controller-manager", Holder: ControllerManager, CA: KubernetesCA,
			User: "system:kube-controller-manager", Client: true, Serves: relayedAs(r, ControllerManager),
		},
		{
			Name: "scheduler", Holder: Scheduler, CA: KubernetesCA,
			User: "system:kube-scheduler", Client: true, Serves: relayedAs(r, Scheduler),
		},
		{
			Name: "kubelet", Holder: Kubelet, CA: KubernetesCA,
			User: "system:node:" + node.Name, Groups: []string{"system:nodes"}, Client: true,
		},
		{
			Name: "guard", Holder: Guard, CA: KubernetesCA,
			User: "render:guard:" + node.Name, Groups: []string{"render:guards"}, Client: true,
		},
	})
	// An external etcd trusts the user's certificate, not our CA.
	return slices.DeleteFunc(leaves, func(l Leaf) bool { return l.CA == EtcdCA && len(r.Etcd) == 0 })
}

// EtcdLeaves returns the certificates of one etcd member. Both are also clients:
// a peer dials its peers, and etcd's HTTP gateway dials etcd with the server's.
func EtcdLeaves(node record.Node) []Leaf {
	return onNode(node, []Leaf{
		{Name: "etcd-server", Holder: Etcd, CA: EtcdCA, User: node.Name, Serves: node.LocalNames(), Client: true},
		{
			Name: "etcd-peer", Holder: Etcd, CA: EtcdCA,
			User: node.Name, Serves: append(record.Strings(node.Addresses), node.Name), Client: true,
		},
	})
}

// NodeLeaves returns the certificates that a node issues for itself, without the names that the cluster's record adds.
func NodeLeaves(node record.Identity) []Leaf {
	var leaves []Leaf
	if node.Etcd {
		leaves = EtcdLeaves(node.Node)
	}
	if node.Hosting == "" {
		return leaves
	}
	var rec record.Record
	if !node.ExternalEtcd { // the client certificate for an external etcd is the user's
		rec.Etcd = []record.Node{node.Node}
	}
	return append(leaves, ControlPlaneLeaves(rec, node.Node)...)
}

func onNode(node record.Node, leaves []Leaf) []Leaf {
	for i := range leaves {
		leaves[i].Node = node.Name
		leaves[i].Serves = slices.Compact(slices.Sorted(slices.Values(leaves[i].Serves)))
	}
	return leaves
}
