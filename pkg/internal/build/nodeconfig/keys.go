package nodeconfig

import (
	"maps"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// trustedBy says which roots each program trusts. During a rotation, each of these files has two versions.
var trustedBy = map[pki.Holder][]string{
	pki.APIServer: {
		pki.KubernetesCA.Cert(), pki.EtcdCA.Cert(), pki.FrontProxyCA.Cert(), pki.KubeletCA.Cert(),
		secrets.ServiceAccountPublicKey,
	},
	pki.Scheduler: {pki.KubernetesCA.Cert()},
	pki.Kubelet:   {pki.KubernetesCA.Cert()},
	pki.Guard:     {pki.KubernetesCA.Cert()},
	pki.Etcd:      {pki.EtcdCA.Cert()},
}

// signersOf says which roots a program signs with. The controller-manager takes only one certificate in such a file.
// It can do with that as its only trusted CA too, since it talks to no other node.
var signersOf = map[pki.Holder][]string{
	pki.APIServer: {secrets.ServiceAccountKey},
	pki.ControllerManager: {
		pki.KubernetesCA.Cert(), pki.KubernetesCA.Key(), pki.KubeletCA.Cert(), pki.KubeletCA.Key(),
		secrets.ServiceAccountKey,
	},
}

// The files in a program's directory that are not keys themselves.
const (
	kubeconfigFile     = "kubeconfig"
	joinKubeconfigFile = "join-kubeconfig"
)

// keyFiles returns a directory for each of these programs on a named node.
func (b *builder) keyFiles(holders ...pki.Holder) asset.Set {
	files := asset.Set{}
	leaves := slices.Concat(pki.ControlPlaneLeaves(b.Cluster.Record, b.node.Node), pki.EtcdLeaves(b.node.Node))
	for _, holder := range holders {
		dir := b.rootFiles(holder)
		for _, leaf := range leaves {
			if leaf.Holder != holder {
				continue
			}
			dir[leaf.Name+".crt"], dir[leaf.Name+".key"] = b.keys.Leaf(leaf)
			if holder != pki.APIServer && leaf.CA == pki.KubernetesCA {
				dir[kubeconfigFile] = b.localKubeconfig(leaf)
			}
		}
		if holder == pki.APIServer {
			maps.Copy(dir, b.apiServerFiles())
		}
		files.Add(string(holder), dir)
	}
	return files
}

func (b *builder) rootFiles(holder pki.Holder) asset.Set {
	files := asset.Set{}
	for _, name := range trustedBy[holder] {
		files[name] = b.keys.Trusted(name)
	}
	for _, name := range signersOf[holder] {
		files[name] = b.keys.Signer(name)
	}
	podsTrustSeveral := b.Cluster.Config.PKI.CA != nil || b.keys.Stages()[record.CARoot].Rotating()
	if holder == pki.ControllerManager && podsTrustSeveral {
		files[secrets.CAChain] = b.keys.Trusted(secrets.CAChain)
	}
	return files
}

// apiServerFiles returns those in the API server's directory that are not from the table of certificates.
func (b *builder) apiServerFiles() asset.Set {
	cfg := b.Cluster.Config
	files := b.securityFiles()
	if external := cfg.Etcd.External; external != nil {
		key := asset.File{Data: external.Key.Decoded(), Secret: true}
		if b.keys.IsPlaceholders() {
			key.Data = []byte("<etcd.external.key>\n")
		}
		files[pki.EtcdCA.Cert()] = fileOf(external.CA)
		files["apiserver-etcd-client.crt"] = fileOf(external.Cert)
		files["apiserver-etcd-client.key"] = key
	}
	server := cfg.ControlPlane.APIServer
	if server.OIDC != nil && server.OIDC.CA != nil {
		files[cluster.OIDCCAFile] = fileOf(server.OIDC.CA)
	}
	if server.Audit.IsOn() {
		policy := asset.File{Data: server.Audit.PolicyFile(), Secret: server.Audit.Policy.IsSecret()}
		if server.Audit.Policy == nil {
			policy.Data = []byte(b.text("keys/audit-policy.yaml", noValues{}))
		}
		files["audit-policy.yaml"] = policy
	}
	return files
}

func fileOf(text *config.Text) asset.File {
	return asset.File{Data: text.Decoded(), Secret: text.IsSecret()}
}

// kubeconfigValues has the credentials inline if Suffix is -data. Without it they name files beside the
// kubeconfig, which can be renewed in place.
type kubeconfigValues struct {
	Cluster, Context, Server string
	Suffix                   string
	CA, Cert, Key, Token     string
}

func (b *builder) kubeconfig(user string, values kubeconfigValues) asset.File {
	values.Cluster = b.Cluster.Name
	values.Context = user + "@" + b.Cluster.Name
	return asset.File{Data: []byte(b.text("keys/kubeconfig.yaml", values)), Secret: true}
}

// localKubeconfig dials the node's own address: the one place where both a bootstrap and a self-hosted API server
// answer, and which needs no load balancer.
func (b *builder) localKubeconfig(leaf pki.Leaf) asset.File {
	return b.kubeconfig(leaf.Name, kubeconfigValues{
		Server: b.node.URL(record.APIServerPort),
		CA:     pki.KubernetesCA.Cert(),
		Cert:   leaf.Name + ".crt",
		Key:    leaf.Name + ".key",
	})
}

func (b *builder) inlineKubeconfig(leaf pki.Leaf, server string) asset.File {
	cert, key := b.keys.Leaf(leaf)
	return b.kubeconfig(leaf.Name, kubeconfigValues{
		Server: server,
		Suffix: "-data",
		CA:     b.keys.Inline(b.keys.Trusted(pki.KubernetesCA.Cert())),
		Cert:   b.keys.Inline(cert),
		Key:    b.keys.Inline(key),
	})
}

// addJoinToken adds all that a worker is trusted with: its pool's join token.
func (b *builder) addJoinToken() {
	files := b.rootFiles(pki.Kubelet)
	files[joinKubeconfigFile] = b.kubeconfig("join", kubeconfigValues{
		Server: b.Cluster.Endpoint.URL(),
		CA:     pki.KubernetesCA.Cert(),
		Token:  b.keys.JoinToken(b.node.Pool, b.node.TokenGeneration).String(),
	})
	b.model.AddFiles(path.Join(paths.Keys, string(pki.Kubelet)), files)
}
