package apply

import (
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/certs"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// AdminCredentials issues credentials for one run, which exist only in memory. Those in auth/kubeconfig
// may have expired, or depend on a binding that is still to be applied.
func (a *Assets) AdminCredentials(now time.Time, lifetime time.Duration) (kube.Credentials, error) {
	ca, err := certs.Signer(a.Files)
	if err != nil {
		return kube.Credentials{}, a.errorf("%v", err)
	}
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: lifetime + time.Hour, Now: now}
	admin := pki.Leaf{User: "render", Groups: []string{pki.SuperuserGroup}, Client: true}
	pair, err := issuer.Issue(admin, ca)
	if err != nil {
		return kube.Credentials{}, err
	}
	cert, key, err := pair.Encode()
	if err != nil {
		return kube.Credentials{}, err
	}
	return kube.FromPEM(a.Trust().Bundle, cert, key), nil
}

// Trust returns the CAs by which the output knows its cluster.
func (a *Assets) Trust() pki.Trust {
	bundle := a.Files[path.Join(asset.TLS, string(pki.APIServer), pki.KubernetesCA.Cert())].Data
	return pki.TrustOf(bundle, a.Record.Roots)
}
