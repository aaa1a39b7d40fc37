// Package host is where a node keeps the cluster's files: the agreement between
// the node configs that put them there and the commands that run there.
package host

// Paths on every kind of OS.
const (
	// StaticPods is the folder that the kubelet runs pods from.
	StaticPods = "/etc/kubernetes/manifests"
	// Keys has a folder for each program that holds keys.
	Keys = "/etc/kubernetes/pki"
	// BootstrapKeys is where bootkube copies tls/ for the time of its run.
	BootstrapKeys = "/etc/kubernetes/bootstrap-secrets"
	// KubeletConfig is the node's KubeletConfiguration.
	KubeletConfig = "/etc/kubernetes/kubelet.yaml"
	// EtcdData is the data folder of an etcd member.
	EtcdData = "/var/lib/etcd"

	// Own is the folder of the renderer's own files.
	Own = "/etc/render"
	// Secrets is a master's copy of the roots, in the layout of secrets/.
	Secrets = Own + "/secrets"
)
