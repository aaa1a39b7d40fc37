package render

import (
	"path"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

const oidcCAFile = "oidc-ca.crt"

// apiServerArgs returns the flags of oidc, with extraArgs laid over them.
func apiServerArgs(c *config.Config) []cmdline.Flag {
	server := c.ControlPlane.APIServer
	if server.OIDC == nil {
		return server.ExtraArgs
	}
	oidc, caFile := server.OIDC, ""
	if oidc.CA != nil {
		caFile = path.Join(paths.Keys, string(pki.APIServer), oidcCAFile)
	}
	var args []string
	for _, flag := range [][2]string{
		{"issuer-url", oidc.IssuerURL}, {"client-id", oidc.ClientID}, {"ca-file", caFile},
		{"username-claim", oidc.UsernameClaim}, {"username-prefix", oidc.UsernamePrefix},
		{"groups-claim", oidc.GroupsClaim}, {"groups-prefix", oidc.GroupsPrefix},
	} {
		if flag[1] != "" {
			args = append(args, "--oidc-"+flag[0]+"="+flag[1])
		}
	}
	var flags []cmdline.Flag
	for _, arg := range cmdline.Override(args, server.ExtraArgs) {
		flags = append(flags, cmdline.Flag(arg))
	}
	return flags
}

// addAPIServerFiles adds to its directory what is not from the table of certificates.
func (t *tree) addAPIServerFiles(folder asset.Set) error {
	cfg := t.cluster.Config
	file := func(text *config.Text) asset.File {
		return asset.File{Data: text.Decoded(), Secret: text.IsSecret()}
	}
	if external := cfg.Etcd.External; external != nil {
		key := asset.File{Data: external.Key.Decoded(), Secret: true}
		if t.keys.IsPlaceholders() {
			key.Data = []byte("<etcd.external.key>\n")
		}
		folder[pki.EtcdCA.Cert()], folder["apiserver-etcd-client.crt"], folder["apiserver-etcd-client.key"] = file(external.CA), file(external.Cert), key
	}
	server := cfg.ControlPlane.APIServer
	if server.OIDC != nil && server.OIDC.CA != nil {
		folder[oidcCAFile] = file(server.OIDC.CA)
	}
	if server.Audit.Enabled {
		policy := file(server.Audit.Policy)
		if server.Audit.Policy == nil {
			var err error
			if policy.Data, err = tmpl.Execute("keys/audit-policy.yaml", struct{}{}); err != nil {
				return err
			}
		}
		folder["audit-policy.yaml"] = policy
	}
	encryption, err := tmpl.Execute("keys/encryption.yaml", t.keys.EncryptionKey())
	folder["encryption.yaml"] = asset.File{Data: encryption, Secret: true}
	return err
}
