// Package paths is where a node keeps the cluster's files: the agreement between
// the node configs that put them there and the commands that run there.
package paths

// Paths on every kind of OS.
const (
	// StaticPods is the directory that the kubelet runs pods from.
	StaticPods = "/etc/kubernetes/manifests"
	// Keys has a directory for each program that holds keys.
	Keys = "/etc/kubernetes/pki"
	// BootstrapKeys is where bootkube copies tls/ for the time of its run.
	BootstrapKeys = "/etc/kubernetes/bootstrap-secrets"
	// ClusterCA is the CA of the cluster that the node belongs to.
	ClusterCA = Keys + "/kubelet/ca.crt"
	// KubeletConfig is the node's KubeletConfiguration.
	KubeletConfig = "/etc/kubernetes/kubelet.yaml"
	// KubeletKubeconfig is where a worker's kubelet keeps the credentials that it joined with.
	KubeletKubeconfig = "/var/lib/kubelet/kubeconfig"
	// KubeletClientCert has the certificate that a kubelet last got from the API, and its key.
	KubeletClientCert = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	// KubeletServerCert is the same for the certificate that it serves with.
	KubeletServerCert = "/var/lib/kubelet/pki/kubelet-server-current.pem"
	// ContainerdConfig is containerd's config.
	ContainerdConfig = "/etc/containerd/config.toml"
	// Hostname names a named node.
	Hostname = "/etc/hostname"
	// EtcdData is the data directory of an etcd member.
	EtcdData = "/var/lib/etcd"

	// EtcdOwnerUnit gives EtcdData to the user etcd. A member has it only under `profile: cis`.
	EtcdOwnerUnit = "/etc/systemd/system/render-etcd-owner.service"
	// EtcdBackups is where a member keeps its snapshots.
	EtcdBackups = "/var/lib/etcd-backup"

	// Own is the directory of the renderer's own files.
	Own = "/etc/render"
	// IdentityFile says which node of which cluster this is.
	IdentityFile = Own + "/node.yaml"
	// Inventory lists the files of the node's config, so that a later one can take away those that it lacks.
	Inventory = Own + "/inventory"
	// Environment has the proxy and the place of registry credentials, for every unit that fetches something.
	Environment = Own + "/environment"
	// RegistryCredentials is a directory with a config.json, for Docker or podman.
	RegistryCredentials = Own + "/registry"
	// Secrets is a control-plane node's copy of the roots, in the layout of secrets/.
	Secrets = Own + "/secrets"
	// RestoreKeys has the API server's encryption file with the keys that a rotation has dropped. No program reads it.
	RestoreKeys = Own + "/restore"
	// RenderedPods are a control-plane node's bootstrap pods as they were rendered, with its permanent keys.
	RenderedPods = Own + "/bootstrap-pods"
	// Config is the first control-plane node's copy of the config. What it names lies beside it.
	Config = Own + "/cluster.yaml"

	// State is what a control-plane node learns as it runs. Whoever starts or stops
	// bootstrap pods locks this directory.
	State = "/var/lib/render"
	// LastRecord is the cluster's record as a control-plane node last saw it.
	LastRecord = State + "/record.yaml"
	// KnownGoodPods are the bootstrap pods of the last revisions that did their job.
	KnownGoodPods = State + "/known-good"
)
