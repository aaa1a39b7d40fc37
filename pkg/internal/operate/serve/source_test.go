package serve

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

func TestEachRenderIsPickedUp(t *testing.T) {
	s := newSite(t).render()
	s.wantW0(tokenOf("w0"), http.StatusOK, "config of w0")
	s.wantW0(tokenOf("w0"), http.StatusOK, "config of w0")
	if loads := strings.Count(s.takeLog(), "serving 4 node configs"); loads != 1 {
		t.Errorf("one render was loaded %d times", loads)
	}
	s.files["machines/w0.ign"] = "new config"
	s.files[asset.Generations] = "w0 1\n"
	s.render()
	s.wantW0(tokenOf("w0"), http.StatusForbidden, "the token is not")
	s.wantW0(secrets.DeliveryToken(tokenKey, "w0", 1), http.StatusOK, "new config")
}

func TestOnlyAWholeOutputIsServed(t *testing.T) {
	for reason, damage := range map[string]func(*site){
		"has no whole output":    func(s *site) { check(s.t, os.Remove(filepath.Join(s.dir, asset.Checksums))) },
		"not as it was rendered": func(s *site) { s.render().write("machines/e0.ign", "edited") },
		"reading " + asset.Generations: func(s *site) {
			s.files[asset.Generations] = "w0 first\n"
			s.render()
			delete(s.files, asset.Generations)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			s := newSite(t).render()
			s.wantW0(tokenOf("w0"), http.StatusOK, "config of w0")
			damage(s)
			for range 2 {
				s.wantW0(tokenOf("w0"), http.StatusServiceUnavailable, "not rendered yet")
				s.time.Advance(retryAfter)
			}
			if log := s.takeLog(); strings.Count(log, reason) != 1 {
				t.Errorf("want the reason once in:\n%s", log)
			}
			s.render().wantW0(tokenOf("w0"), http.StatusOK, "config of w0")
		})
	}
}

func TestARenderIsNotWaitedFor(t *testing.T) {
	s := newSite(t).render()
	locked, err := durable.TryLock(s.dir)
	check(t, err)
	s.wantW0(tokenOf("w0"), http.StatusServiceUnavailable, "not rendered yet")
	locked.Close()
	s.wantW0(tokenOf("w0"), http.StatusServiceUnavailable, "not rendered yet") // too soon to read it again
	s.time.Advance(retryAfter)
	s.wantW0(tokenOf("w0"), http.StatusOK, "config of w0")
}
