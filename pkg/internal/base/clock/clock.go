// Package clock is the time as a value, so that code which waits is tested without waiting.
package clock

import (
	"context"
	"time"
)

// Clock tells the time and waits.
type Clock interface {
	Now() time.Time
	// Sleep returns early, with the cause, if ctx ends.
	Sleep(ctx context.Context, duration time.Duration) error
}

// System is the machine's own clock.
type System struct{}

// Now returns the current time.
func (System) Now() time.Time { return time.Now() }

// Sleep waits for the duration, or until ctx ends.
func (System) Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
