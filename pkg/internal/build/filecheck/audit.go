package filecheck

import (
	"k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/apis/audit/validation"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// auditPolicy takes the steps of the API server's loader, which would log.
func auditPolicy(c *check, r diag.Report, data []byte) {
	want := kind{name: "Policy", impliedKind: "Policy", apiVersion: "audit.k8s.io/v1", lenient: true}
	policy, ok := decode[*audit.Policy](c, r, data, want)
	if !ok {
		return
	}
	c.reportAll(r, validation.ValidatePolicy(policy))
	if len(policy.Rules) == 0 {
		r.At("rules").Errorf("required: at least one rule, such as {level: Metadata}")
	}
}
