// Package clocktest has a clock for tests, on which a wait takes no time.
package clocktest

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrTimeUp is what Sleep returns once the clock's limit has passed. It stands for a command's --timeout.
var ErrTimeUp = errors.New("time is up")

// Clock moves only when something sleeps on it or advances it. It is safe for concurrent use.
type Clock struct {
	mutex sync.Mutex
	now   time.Time
	end   time.Time
}

// New returns a clock that starts at the present, and on which waits fail after limit.
func New(limit time.Duration) *Clock {
	now := time.Now()
	return &Clock{now: now, end: now.Add(limit)}
}

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.now
}

// Advance moves the clock on.
func (c *Clock) Advance(duration time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.now = c.now.Add(duration)
}

// Sleep moves the clock on, and returns at once.
func (c *Clock) Sleep(ctx context.Context, duration time.Duration) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.Advance(duration)
	if c.Now().After(c.end) {
		return ErrTimeUp
	}
	return nil
}
