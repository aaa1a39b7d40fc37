package secrets

import (
	"crypto/x509"
	"fmt"
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// A CA is near its end once it cuts its certificates short, but within these bounds.
const (
	leastNotice = 90 * 24 * time.Hour
	mostNotice  = 365 * 24 * time.Hour
)

// expiryWarnings names each CA that is near its end, or that machines would not accept yet.
func (r *roots) expiryWarnings(dir string, issuer pki.Issuer) diag.Diagnostics {
	var warnings diag.Diagnostics
	for _, name := range pki.Authorities {
		file := name.Cert()
		signer := r.keyrings[name.Root()].signer
		if signer.ca.Chain != nil {
			file = CAChain
		}
		for _, cert := range signer.ca.CAs() {
			configWarns := file == CAChain && issuer.Own != nil && cert.NotAfter.Sub(issuer.Now) < issuer.Lifetime
			if problem := validityProblem(cert, issuer); problem != "" && !configWarns {
				at := diag.Position{File: path.Join(dir, rootPath(file))}
				message := fmt.Sprintf("the CA %q %s", cert.Subject, problem)
				warnings = append(warnings, diag.Diagnostic{Position: at, Warning: true, Message: message})
			}
		}
	}
	return warnings
}

func validityProblem(cert *x509.Certificate, issuer pki.Issuer) string {
	notice := min(max(issuer.Lifetime, leastNotice), mostNotice)
	end := cert.NotAfter.Format(time.DateOnly)
	switch left := cert.NotAfter.Sub(issuer.Now); {
	case issuer.Now.Before(cert.NotBefore):
		return "is not valid before " + cert.NotBefore.Format(time.RFC3339) + "; is this machine's clock right?"
	case left < 0:
		return "expired on " + end + ", and every certificate below it with it"
	case left < notice:
		return "expires on " + end + ", and every certificate below it with it; " +
			"replace it with `render rotate` before then"
	}
	return ""
}
