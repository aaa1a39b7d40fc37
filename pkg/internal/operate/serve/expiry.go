package serve

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"
)

// validity is the time in which every certificate of a chain is good.
type validity struct {
	from, until time.Time
	// notice is how long before its end the log warns. A render renews in the last third, and the first
	// control-plane node renders at least every eighth, so a server that is looked after never gets there.
	notice time.Duration
}

func validityOf(chain tls.Certificate) (validity, error) {
	var v validity
	for i, der := range chain.Certificate {
		cert, err := x509.ParseCertificate(der)
		if err != nil {
			return v, err
		}
		if i == 0 {
			v = validity{cert.NotBefore, cert.NotAfter, cert.NotAfter.Sub(cert.NotBefore) / 10}
		}
		if cert.NotBefore.After(v.from) {
			v.from = cert.NotBefore
		}
		if cert.NotAfter.Before(v.until) {
			v.until = cert.NotAfter
		}
	}
	return v, nil
}

func (v validity) covers(now time.Time) bool { return !now.Before(v.from) && !now.After(v.until) }

// problem returns what the operator has to know at this time, or "".
func (v validity) problem(now time.Time) string {
	until := v.until.UTC().Format(time.RFC3339)
	switch {
	case now.After(v.until):
		return fmt.Sprintf("the server's certificate expired at %s, so machines refuse it; render again", until)
	case now.Before(v.from):
		return fmt.Sprintf("the server's certificate is not valid before %s; check the clocks here and where it "+
			"was rendered", v.from.UTC().Format(time.RFC3339))
	case v.until.Sub(now) < v.notice:
		return fmt.Sprintf("the server's certificate expires at %s; render again before then", until)
	}
	return ""
}

// warnOfExpiry logs each problem once. The caller holds the mutex.
func (s *source) warnOfExpiry() {
	if s.last == nil {
		return
	}
	problem := s.last.validity.problem(s.clock.Now())
	if problem != "" && problem != s.expiryProblem {
		s.log("warning: %s", problem)
	}
	s.expiryProblem = problem
}
