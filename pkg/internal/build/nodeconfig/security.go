package nodeconfig

import (
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// securityFiles returns the API server's files for encryption, Pod Security and authentication.
func (b *builder) securityFiles() asset.Set {
	keys, _ := b.keys.EncryptionKeys()
	files := b.encryptionFile(keys)
	server := b.Cluster.Config.ControlPlane.APIServer
	if server.PodSecurity != nil {
		files[cluster.PodSecurityFile] = asset.File{Data: []byte(b.text("keys/pod-security.yaml", server.PodSecurity))}
	}
	if server.Authentication != nil {
		files[cluster.AuthenticationFile] = fileOf(server.Authentication)
	}
	return files
}

// restoreFiles returns what an API server needs to read a snapshot from before a rotation, if there has been one.
func (b *builder) restoreFiles() asset.Set {
	trusted, retired := b.keys.EncryptionKeys()
	if len(retired) == 0 {
		return nil
	}
	return b.encryptionFile(append(trusted, retired...))
}

func (b *builder) encryptionFile(keys []secrets.EncryptionKey) asset.Set {
	encryption := b.Cluster.Encryption
	values := encryptionValues{Encryption: encryption, Providers: providersOf(encryption), Keys: keys}
	return asset.Set{encryption.FileName(): {Data: []byte(b.text("keys/encryption.yaml", values)), Secret: true}}
}

type encryptionValues struct {
	record.Encryption
	Providers []provider
	Keys      []secrets.EncryptionKey
}

// provider is a KMS plugin, or with no name the cluster's own key.
type provider struct {
	Name, Endpoint string
	Timeout        time.Duration
}

// providersOf has the one that encrypts first. The cluster's own key can always decrypt.
func providersOf(e record.Encryption) []provider {
	providers := []provider{{}}
	for _, plugin := range e.KMS {
		p := provider{plugin.Name, "unix://" + plugin.SocketInPod(), time.Duration(plugin.Timeout)}
		if plugin.DecryptOnly {
			providers = append(providers, p)
		} else {
			providers = append([]provider{p}, providers...)
		}
	}
	return providers
}
