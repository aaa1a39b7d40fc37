package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/cluster"
	"github.com/renderer/renderer/pkg/internal/config"
	"github.com/renderer/renderer/pkg/internal/diag"
)

// Identity is what a node knows of itself with no API to ask.
type Identity struct {
	Cluster string `json:"cluster"`
	// Node has the pool's name, on a machine that booted a pool's config.
	cluster.Node
	// Kubernetes is the kubelet's version, and API the server that it talks to, if any.
	Kubernetes string `json:"kubernetes"`
	API        string `json:"api,omitempty"`
	// Hosting is set on masters only.
	Hosting      config.Hosting `json:"hosting,omitempty"`
	Etcd         bool           `json:"etcd,omitempty"`
	ExternalEtcd bool           `json:"externalEtcd,omitempty"`
	// These are set on nodes that renew their own certificates.
	KeyAlgorithm config.KeyAlgorithm `json:"keyAlgorithm,omitempty"`
	CertLifetime config.Duration     `json:"certLifetime,omitempty"`
}

// ParseIdentity reads the text of IdentityFile.
func ParseIdentity(text []byte) (Identity, error) {
	var id Identity
	if err := yaml.Unmarshal(text, &id); err != nil || id.Name == "" {
		return id, diag.Position{File: IdentityFile}.Errorf("this file is damaged; install the node's config again")
	}
	return id, nil
}

// ThisNode returns the identity of the node that this process runs on.
func ThisNode() (Identity, error) {
	text, err := os.ReadFile(IdentityFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Identity{}, diag.Errorf("this runs on a node of the cluster, and this host has no %s; set it up with `render install --from machines/<node>.ign`", IdentityFile)
	} else if err != nil {
		return Identity{}, fmt.Errorf("reading this node's identity: %w", err)
	}
	return ParseIdentity(text)
}

// ThisMaster is ThisNode for what runs only on masters.
func ThisMaster() (Identity, error) {
	id, err := ThisNode()
	if err == nil && (id.Hosting == "" || len(id.Addresses) == 0) {
		err = diag.Errorf("this runs on a master, and %s is not one", id.Name)
	}
	return id, err
}
