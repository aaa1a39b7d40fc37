package serve

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestTheLogTellsOfTheCertificatesEnd(t *testing.T) {
	s := newSite(t).render() // its certificate lasts an hour
	for _, c := range []struct {
		after  time.Duration
		says   string
		health int
	}{
		{-time.Hour, "is not valid before", http.StatusServiceUnavailable},
		{time.Hour, "", http.StatusOK},
		{55 * time.Minute, "expires at", http.StatusOK},
		{10 * time.Minute, "expired at", http.StatusServiceUnavailable},
	} {
		s.time.Advance(c.after)
		for range 2 {
			if got := s.request(http.MethodGet, healthPath, "", "").Code; got != c.health {
				t.Errorf("%q: the health check gives %d", c.says, got)
			}
		}
		log := s.takeLog()
		if strings.Count(log, "warning") != min(len(c.says), 1) || !strings.Contains(log, c.says) {
			t.Errorf("want %q once in:\n%s", c.says, log)
		}
	}
}
