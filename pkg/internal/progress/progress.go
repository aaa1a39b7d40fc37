// Package progress waits for things, and says meanwhile what stands in the way.
package progress

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/renderer/renderer/pkg/internal/diag"
)

// Log prints one line of progress.
type Log func(format string, args ...any)

// Problem is why a wait goes on. Its detail changes too often to be printed each time it does.
type Problem struct{ Summary, Detail string }

func (p Problem) Error() string { return p.Summary + ": " + p.Detail }

const (
	pollEvery   = 200 * time.Millisecond
	remindEvery = 30 * time.Second
)

// Until calls done until it returns nil or bad input.
func (log Log) Until(ctx context.Context, what string, done func(context.Context) error) error {
	var last error
	var said string
	began, saidAt := time.Now(), time.Time{}
	for {
		err := done(ctx)
		if _, final := diag.As(err); final || err == nil {
			return err
		}
		if last == nil || ctx.Err() == nil { // once time is up, every error is about that
			last = err
		}
		summary := last.Error()
		if p, ok := errors.AsType[Problem](last); ok {
			summary = p.Summary
		}
		if summary != said || time.Since(saidAt) > remindEvery {
			log("waiting for %s: %v", what, last)
			said, saidAt = summary, time.Now()
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for %s: %w", context.Cause(ctx), what, last)
		case <-time.After(min(max(pollEvery, time.Since(began)/60), 5*time.Second)):
		}
	}
}
