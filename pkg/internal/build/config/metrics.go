package config

// Metrics says which metrics the cluster serves.
type Metrics struct {
	Server       bool `json:"server,omitzero" doc:"Run metrics-server, for kubectl top and autoscalers"`
	ControlPlane bool `json:"controlPlane,omitzero" doc:"Serve the metrics of the control plane, etcd and the guard to Prometheus, on TCP 10271 to 10275"`
}
