package filecheck

import (
	"k8s.io/apiserver/pkg/apis/apiserver"
	tracingapi "k8s.io/component-base/tracing/api/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

func tracing(c *check, r diag.Report, data []byte) {
	want := kind{name: "TracingConfiguration", apiVersion: apiServerV1beta1}
	if config, ok := decode[*apiserver.TracingConfiguration](c, r, data, want); ok {
		c.reportAll(r, tracingapi.ValidateTracingConfiguration(&config.TracingConfiguration, nil, nil))
	}
}
