// Package progress waits for things, and says meanwhile what stands in the way.
// A wait ends on success, on bad input, or when time is up. Every other error is tried again.
package progress

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Log prints one line of progress.
type Log func(format string, args ...any)

// Problem is why a wait goes on. Its detail changes too often to be printed each time it does.
type Problem struct{ Summary, Detail string }

func (p Problem) Error() string { return p.Summary + ": " + p.Detail }

const (
	shortestPause = 200 * time.Millisecond
	longestPause  = 5 * time.Second
	remindEvery   = 30 * time.Second
)

// Until calls done until it returns nil or bad input.
func (log Log) Until(ctx context.Context, clock clock.Clock, what string, done func(context.Context) error) error {
	var last error
	var said string
	var saidAt time.Time
	began := clock.Now()
	for {
		err := done(ctx)
		if _, badInput := diag.As(err); badInput || err == nil {
			return err
		}
		if last == nil || ctx.Err() == nil { // once time is up, every error is about that
			last = err
		}
		now := clock.Now()
		if summary(last) != said || now.Sub(saidAt) > remindEvery {
			log("waiting for %s: %v", what, last)
			said = summary(last)
			saidAt = now
		}
		pause := min(max(shortestPause, now.Sub(began)/60), longestPause)
		if err := clock.Sleep(ctx, pause); err != nil {
			return fmt.Errorf("%w while waiting for %s: %w", err, what, last)
		}
	}
}

func summary(err error) string {
	if problem, ok := errors.AsType[Problem](err); ok {
		return problem.Summary
	}
	// While a server is away, each try fails in other words, such as with another local port.
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.URL
	}
	return err.Error()
}
