package apply

import (
	"errors"
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// AdminCredentials are for one run, and exist only in memory. Those of auth/kubeconfig may have
// expired, or depend on a binding that is still to be applied.
func (t *Assets) AdminCredentials(now time.Time, lifetime time.Duration) (kube.Credentials, error) {
	folder := path.Join(asset.TLS, string(pki.ControllerManager))
	caPEM := t.Files[path.Join(folder, pki.KubernetesCA.Cert())].Data
	caCert, certErr := pki.ParseCert(caPEM)
	caKey, keyErr := pki.ParseKey(t.Files[path.Join(folder, pki.KubernetesCA.Key())].Data)
	if err := errors.Join(certErr, keyErr); err != nil {
		return kube.Credentials{}, diag.Position{File: t.Dir}.Errorf("%s has no CA: %v", folder, err)
	}
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: lifetime + time.Hour, Now: now}
	pair, err := issuer.Issue(pki.Leaf{User: "render", Groups: []string{pki.MastersGroup}, Client: true}, pki.Pair{Cert: caCert, Key: caKey})
	if err != nil {
		return kube.Credentials{}, err
	}
	cert, key, err := pair.Encode()
	return kube.FromPEM(caPEM, cert, key), err
}
