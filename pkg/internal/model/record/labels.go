package record

// The labels that the renderer gives to nodes. A kubelet may set both on itself.
const (
	ControlPlaneLabel = "node.kubernetes.io/control-plane"
	PoolLabel         = "node.kubernetes.io/pool"
)

// ControlPlaneRole is the key of the control-plane nodes' taint, and of the role label that kubectl shows.
const ControlPlaneRole = "node-role.kubernetes.io/control-plane"

// Where the objects for Cluster API are, and the service account with which it reaches Nodes.
const (
	PoolNamespace = "render-pools"
	PoolAccount   = "cluster-api"
)
