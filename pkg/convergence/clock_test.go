package convergence

import (
	"context"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/clock"
)

// tick is the least that any wait takes. Loops that poll more often would cost time, and find the same.
const tick = 5 * time.Second

// coarseClock wakes no two sleepers at one instant. So in synctest they take turns, and a failure can be repeated.
type coarseClock struct {
	clock.System
	mutex sync.Mutex
	taken map[int64]bool
}

func newCoarseClock() *coarseClock { return &coarseClock{taken: map[int64]bool{}} }

func (c *coarseClock) Sleep(ctx context.Context, duration time.Duration) error {
	wake := time.Now().Add(tick)
	if duration >= 3*time.Second { // the check of a node's certificates, which costs the most
		wake = time.Now().Add(max(duration, 3*tick))
	}
	c.mutex.Lock()
	for c.taken[wake.UnixNano()] {
		wake = wake.Add(time.Nanosecond)
	}
	c.taken[wake.UnixNano()] = true
	c.mutex.Unlock()
	return c.System.Sleep(ctx, time.Until(wake))
}
