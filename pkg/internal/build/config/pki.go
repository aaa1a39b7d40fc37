package config

import (
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// PKI is how keys and certificates are made.
type PKI struct {
	KeyAlgorithm    record.KeyAlgorithm `json:"keyAlgorithm,omitzero" doc:"The algorithm of new keys. Default: ecdsa-p256"`
	CertLifetime    record.Duration     `json:"certLifetime,omitzero" doc:"How long certificates last. CAs last ten years. Default: 365d"`
	CA              *OwnCA              `json:"ca,omitzero" doc:"Your own CA, to use as the cluster's main CA instead of a generated one"`
	AdminGeneration uint                `json:"adminGeneration,omitzero" doc:"Raise this number to replace auth/kubeconfig. render apply then revokes the previous one, unless that is of generation 0, which cannot be revoked. Default: 0"`
}

const minCertLifetime = 2 * time.Minute

func (p *PKI) setDefaults() {
	setDefault(&p.KeyAlgorithm, record.ECDSAP256)
	setDefault(&p.CertLifetime, record.Duration(365*24*time.Hour))
}

func (p PKI) check(r diag.Report) {
	if p.CA != nil {
		p.CA.load(r.At("ca"), time.Duration(p.CertLifetime), time.Now())
	}
	switch lifetime := time.Duration(p.CertLifetime); {
	case lifetime < minCertLifetime:
		r.At("certLifetime").Errorf("%s is shorter than the minimum, %s", lifetime, minCertLifetime)
	case lifetime < 24*time.Hour:
		r.At("certLifetime").Warnf("certificates that last %s may expire before the machines boot", lifetime)
	}
}
