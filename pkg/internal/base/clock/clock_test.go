package clock

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock System
		timeUp := errors.New("time is up")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 90*time.Second, timeUp)
		defer cancel()
		began := clock.Now()
		if err := clock.Sleep(ctx, time.Minute); err != nil {
			t.Errorf("within the limit: %v", err)
		}
		err := clock.Sleep(ctx, time.Minute)
		if slept := clock.Now().Sub(began); !errors.Is(err, timeUp) || slept != 90*time.Second {
			t.Errorf("past the limit: %v, after %s", err, slept)
		}
	})
}
