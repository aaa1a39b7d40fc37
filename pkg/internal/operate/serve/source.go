package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/progress"
)

// retryAfter keeps a crowd of machines from having a damaged output read for each request.
const retryAfter = 500 * time.Millisecond

// source follows the renders in a directory. It gives out only an output that is whole and is on disk now,
// and it logs each failure once. It is safe for concurrent use.
type source struct {
	dir   string
	clock clock.Clock
	log   progress.Log

	mutex    sync.Mutex
	last     *output     // the last that loaded; its certificate is used until another does
	lastSums os.FileInfo // of its SHA256SUMS
	failure  error
	failedAt time.Time
	// expiryProblem is what was last logged of the certificate.
	expiryProblem string
}

// current returns the output that is on disk now, or nil if none is whole.
func (s *source) current() *output {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer s.warnOfExpiry()
	sums, err := os.Stat(filepath.Join(s.dir, asset.Checksums))
	switch {
	case err != nil && !errors.Is(err, os.ErrPermission):
		s.fail(fmt.Errorf("%s has no whole output; waiting for a render", s.dir))
		return nil
	case err == nil && s.isLoaded(sums):
		return s.last
	case s.clock.Now().Sub(s.failedAt) < retryAfter:
		return nil
	}
	loaded, err := load(s.dir)
	if err != nil {
		s.fail(err)
		s.failedAt = s.clock.Now()
		return nil
	}
	s.log("serving %d node configs from %s", len(loaded.configs), s.dir)
	s.last = loaded
	s.lastSums = sums
	s.failure = nil
	return loaded
}

// isLoaded needs only one stat, since each render that changes anything puts a new SHA256SUMS in place.
func (s *source) isLoaded(sums os.FileInfo) bool {
	if s.last == nil {
		return false
	}
	return os.SameFile(sums, s.lastSums) && sums.ModTime().Equal(s.lastSums.ModTime())
}

func (s *source) fail(err error) {
	if s.failure == nil || s.failure.Error() != err.Error() {
		s.log("not serving: %v", err)
	}
	s.failure = err
}

// certificate returns that of the newest output that was whole, or nil.
func (s *source) certificate() *tls.Certificate {
	s.current()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.last == nil {
		return nil
	}
	return &s.last.cert
}
