package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

func untilSignalOr(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, stop := untilSignal(ctx)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("gave up after %s", timeout))
	return ctx, func() {
		cancel()
		stop()
	}
}
