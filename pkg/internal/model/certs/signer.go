package certs

import (
	"errors"
	"fmt"
	"path"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// Signer returns the cluster's CA with which an output's controller-manager signs.
func Signer(output asset.Set) (pki.Pair, error) {
	dir := path.Join(asset.TLS, string(pki.ControllerManager))
	cert, certErr := pki.ParseCert(output[path.Join(dir, pki.KubernetesCA.Cert())].Data)
	key, keyErr := pki.ParseKey(output[path.Join(dir, pki.KubernetesCA.Key())].Data)
	if err := errors.Join(certErr, keyErr); err != nil {
		return pki.Pair{}, fmt.Errorf("%s has no CA: %w", dir, err)
	}
	return pki.Pair{Cert: cert, Key: key}, nil
}
