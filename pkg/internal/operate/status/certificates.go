package status

import (
	"crypto/x509"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// longestNotice is how early a CA's end is reported.
const longestNotice = 90 * 24 * time.Hour

// checkCertificates reports one that is in the last twentieth of its life. A kubelet renews its own by the last
// tenth and the guard in the last third, so by then a renewal has failed.
func (c Checker) checkCertificates(cluster *survey.Cluster) Check {
	check := newCheck(unknown)
	var soonest *x509.Certificate
	seen := map[string]bool{}
	for _, m := range cluster.Machines {
		if !m.Installed() {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(m.Report.Files)) {
			text := m.Report.Files.Read(name)
			if !holdsCertificates(name) || m.HasLeftOver(name) || seen[string(text)] {
				continue
			}
			seen[string(text)] = true
			name := diag.Printable(name)
			for _, cert := range pki.CertsIn(text) {
				ends := cert.NotAfter.UTC().Format(time.RFC3339)
				left := cert.NotAfter.Sub(c.Now)
				switch {
				case left <= 0:
					check.add(fmt.Sprintf("%s on %s expired at %s", name, m.Name, ends))
				case left < min(cert.NotAfter.Sub(cert.NotBefore)/20, longestNotice):
					check.add(fmt.Sprintf("%s on %s expires at %s", name, m.Name, ends))
				}
				if soonest == nil || cert.NotAfter.Before(soonest.NotAfter) {
					soonest = cert
					check.State = fmt.Sprintf("good until %s, when %s on %s ends", ends, path.Base(name), m.Name)
				}
			}
		}
	}
	if len(check.Problems) > 0 {
		check.State = "at their end"
	}
	return check
}

func holdsCertificates(name string) bool {
	return strings.HasPrefix(name, paths.Keys+"/") || strings.HasPrefix(name, "/var/lib/kubelet/pki/")
}
