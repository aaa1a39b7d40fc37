package apply

import (
	"errors"
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// AdminCredentials issues credentials for one run, which exist only in memory. Those in auth/kubeconfig
// may have expired, or depend on a binding that is still to be applied.
func (a *Assets) AdminCredentials(now time.Time, lifetime time.Duration) (kube.Credentials, error) {
	dir := path.Join(asset.TLS, string(pki.ControllerManager))
	caPEM := a.Files[path.Join(dir, pki.KubernetesCA.Cert())].Data
	caCert, certErr := pki.ParseCert(caPEM)
	caKey, keyErr := pki.ParseKey(a.Files[path.Join(dir, pki.KubernetesCA.Key())].Data)
	if err := errors.Join(certErr, keyErr); err != nil {
		return kube.Credentials{}, a.errorf("%s has no CA: %v", dir, err)
	}
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: lifetime + time.Hour, Now: now}
	admin := pki.Leaf{User: "render", Groups: []string{pki.SuperuserGroup}, Client: true}
	pair, err := issuer.Issue(admin, pki.Pair{Cert: caCert, Key: caKey})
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
