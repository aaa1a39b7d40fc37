package render

import (
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// rootsOf says which roots each program is given, besides its own leaves.
var rootsOf = map[pki.Holder][]string{
	pki.APIServer: {
		pki.KubernetesCA.Cert(), pki.EtcdCA.Cert(), pki.FrontProxyCA.Cert(), pki.KubeletCA.Cert(),
		secrets.ServiceAccountKey, secrets.ServiceAccountPublicKey,
	},
	pki.ControllerManager: {
		pki.KubernetesCA.Cert(), pki.KubernetesCA.Key(), pki.KubeletCA.Cert(), pki.KubeletCA.Key(),
		secrets.ServiceAccountKey,
	},
	pki.Scheduler: {pki.KubernetesCA.Cert()},
	pki.Kubelet:   {pki.KubernetesCA.Cert()},
	pki.Guard:     {pki.KubernetesCA.Cert()},
	pki.Etcd:      {pki.EtcdCA.Cert()},
}

// The files in a holder's directory that are not keys themselves.
const (
	kubeconfigFile     = "kubeconfig"
	joinKubeconfigFile = "join-kubeconfig"
)

// kubeconfig is what its template sees. With the suffix -data the credentials are
// inline; without, they name files beside it, which can be renewed in place.
type kubeconfig struct {
	Cluster, Context, Server string
	Suffix                   string
	CA, Cert, Key, Token     string
}

func (k kubeconfig) file() (asset.File, error) {
	text, err := tmpl.Execute("keys/kubeconfig.yaml", k)
	return asset.File{Data: text, Secret: true}, err
}

// keyFiles returns a directory for each of these programs on a named node.
func (t *tree) keyFiles(node record.Node, holders ...pki.Holder) (asset.Set, error) {
	files := asset.Set{}
	leaves := slices.Concat(pki.ControlPlaneLeaves(t.cluster.Record, node), pki.EtcdLeaves(node))
	for _, holder := range holders {
		folder := t.rootFiles(holder)
		var err error
		for _, leaf := range leaves {
			if leaf.Holder != holder {
				continue
			}
			folder[leaf.Name+".crt"], folder[leaf.Name+".key"] = t.keys.Leaf(leaf)
			if holder != pki.APIServer && leaf.CA == pki.KubernetesCA {
				folder[kubeconfigFile], err = t.localKubeconfig(node, leaf).file()
			}
		}
		if holder == pki.APIServer {
			err = t.addAPIServerFiles(folder)
		}
		if err != nil {
			return nil, err
		}
		files.Add(string(holder), folder)
	}
	return files, nil
}

func (t *tree) rootFiles(holder pki.Holder) asset.Set {
	files := asset.Set{}
	for _, name := range rootsOf[holder] {
		files[name] = t.keys.Root(name)
	}
	if holder == pki.ControllerManager && t.cluster.Config.PKI.CA != nil {
		files[secrets.CAChain] = t.keys.Root(secrets.CAChain)
	}
	return files
}

// localKubeconfig dials the node's own address: the one place where both a bootstrap
// and a self-hosted API server answer, and which needs no load balancer.
func (t *tree) localKubeconfig(node record.Node, leaf pki.Leaf) kubeconfig {
	return kubeconfig{
		Cluster: t.cluster.Name, Context: leaf.Name + "@" + t.cluster.Name, Server: node.URL(record.APIServerPort),
		CA: pki.KubernetesCA.Cert(), Cert: leaf.Name + ".crt", Key: leaf.Name + ".key",
	}
}

// workerKeyFiles returns all that a worker is trusted with: its pool's join token.
func (t *tree) workerKeyFiles(m cluster.Machine) (asset.Set, error) {
	join, err := kubeconfig{
		Cluster: t.cluster.Name, Context: "join@" + t.cluster.Name, Server: t.cluster.Endpoint.URL(),
		CA: pki.KubernetesCA.Cert(), Token: t.keys.JoinToken(m.Pool, m.TokenGeneration).String(),
	}.file()
	files := asset.Set{path.Join(string(pki.Kubelet), joinKubeconfigFile): join}
	files.Add(string(pki.Kubelet), t.rootFiles(pki.Kubelet))
	return files, err
}

// addAuth adds the kubeconfigs that stand alone: the admin's, and that of the first control-plane node's kubelet.
func (t *tree) addAuth() error {
	first := t.cluster.ControlPlaneNodes[0]
	leaves := pki.ControlPlaneLeaves(t.cluster.Record, first)
	kubelet := leaves[slices.IndexFunc(leaves, func(l pki.Leaf) bool { return l.Holder == pki.Kubelet })]
	configs := map[string]kubeconfig{
		"kubeconfig":         t.inlineKubeconfig(pki.Admin(t.cluster.Record), t.cluster.Endpoint.URL()),
		"kubeconfig-kubelet": t.inlineKubeconfig(kubelet, first.URL(record.APIServerPort)),
	}
	for name, k := range configs {
		file, err := k.file()
		if err != nil {
			return err
		}
		t.files[path.Join(asset.Auth, name)] = file
	}
	return nil
}

func (t *tree) inlineKubeconfig(leaf pki.Leaf, server string) kubeconfig {
	cert, key := t.keys.Leaf(leaf)
	return kubeconfig{
		Cluster: t.cluster.Name, Context: leaf.Name + "@" + t.cluster.Name, Server: server, Suffix: "-data",
		CA: t.keys.Inline(t.keys.Root(pki.KubernetesCA.Cert())), Cert: t.keys.Inline(cert), Key: t.keys.Inline(key),
	}
}

// checkOwnCA finds names that the user's CA may not certify.
func (p *Plan) checkOwnCA() error {
	if own := p.cluster.Config.PKI.CA; own != nil {
		if names := pki.Forbidden(own.Chain, p.Leaves()); len(names) > 0 {
			p.cluster.Config.Source.At("pki", "ca", "cert").Errorf("its name constraints rule out %s, which the API servers' certificates need", strings.Join(names, ", "))
		}
	}
	return nil
}
