package certs

import (
	"fmt"
	"path"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// Signer returns the cluster's CA with which an output's controller-manager signs.
func Signer(output asset.Set) (pki.Pair, error) {
	dir := path.Join(asset.TLS, string(pki.ControllerManager))
	cert := output[path.Join(dir, pki.KubernetesCA.Cert())]
	key := output[path.Join(dir, pki.KubernetesCA.Key())]
	ca, err := pki.ParsePair(cert.Data, key.Data)
	if err != nil {
		return pki.Pair{}, fmt.Errorf("%s has no CA: %w", dir, err)
	}
	return ca, nil
}
