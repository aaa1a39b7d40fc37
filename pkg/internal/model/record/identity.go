package record

import (
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// Identity is what a node knows of itself with no API to ask.
type Identity struct {
	Cluster string `json:"cluster"`
	// Node has the pool's name, on a machine that booted a pool's config.
	Node
	// Kubernetes is the kubelet's version, and API the server that it talks to, if any.
	Kubernetes string `json:"kubernetes"`
	API        string `json:"api,omitempty"`
	// Hosting is set on control-plane nodes only.
	Hosting      Hosting `json:"hosting,omitempty"`
	Etcd         bool    `json:"etcd,omitempty"`
	ExternalEtcd bool    `json:"externalEtcd,omitempty"`
	// MetricsAuthorizers are the API servers that the guard asks about a scraper's token, in turn.
	// With none it serves no metrics.
	MetricsAuthorizers []string `json:"metricsAuthorizers,omitempty"`
	// These are set on nodes that renew their own certificates.
	KeyAlgorithm KeyAlgorithm `json:"keyAlgorithm,omitempty"`
	CertLifetime Duration     `json:"certLifetime,omitempty"`
	// Roots has those of HeldRoots that have been rotated.
	Roots Stages `json:"roots,omitempty"`
}

// ParseIdentity reads the text of IdentityFile.
func ParseIdentity(text []byte) (Identity, error) {
	var id Identity
	if err := yaml.Unmarshal(text, &id); err != nil || id.Name == "" {
		at := diag.Position{File: paths.IdentityFile}
		return id, at.Errorf("this file is damaged; install the node's config again")
	}
	return id, nil
}
