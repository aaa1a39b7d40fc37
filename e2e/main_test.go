// Package e2e has the real consumers validate the renderer's output. CI runs the tests
// whose names start with TestCore; `make e2e` runs all.
package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	lab.Init()
	os.Exit(m.Run())
}

// eventually waits until done returns no error, and fails with its last one.
func eventually(t testing.TB, limit time.Duration, what string, done func() error) {
	t.Helper()
	started := time.Now()
	for {
		err := done()
		if err == nil {
			t.Logf("%s, after %.1f s", what, time.Since(started).Seconds())
			return
		}
		if time.Since(started) > limit {
			t.Fatalf("waited %s in vain until %s: %v", limit, what, err)
		}
		time.Sleep(250 * time.Millisecond)
	}
}
