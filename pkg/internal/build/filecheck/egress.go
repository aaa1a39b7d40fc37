package filecheck

import (
	"k8s.io/apiserver/pkg/apis/apiserver"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

func egressSelector(c *check, r diag.Report, data []byte) {
	want := kind{name: "EgressSelectorConfiguration", apiVersion: "apiserver.k8s.io/v1beta1"}
	config, ok := decode[*apiserver.EgressSelectorConfiguration](c, r, data, want)
	if !ok {
		return
	}
	for i, selection := range config.EgressSelections {
		transport := selection.Connection.Transport
		if transport == nil || transport.TCP == nil || transport.TCP.TLSConfig == nil {
			continue
		}
		at := r.At("egressSelections").Index(i).At("connection", "transport", "tcp", "tlsConfig")
		files := transport.TCP.TLSConfig
		c.refer(at.At("caBundle"), workingDir, files.CABundle, nil)
		c.refer(at.At("clientCert"), workingDir, files.ClientCert, nil)
		c.refer(at.At("clientKey"), workingDir, files.ClientKey, nil)
	}
}
