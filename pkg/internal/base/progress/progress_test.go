package progress_test

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/clock/clocktest"
	"github.com/renderer/renderer/pkg/internal/base/progress"
)

func TestAServerThatIsAwayIsToldOfOnce(t *testing.T) {
	var lines []string
	log := progress.Log(func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) })
	tries := 0
	err := log.Until(t.Context(), clocktest.New(time.Minute), "the API", func(context.Context) error {
		tries++
		if tries > 5 {
			return nil
		}
		return &url.Error{Op: "Get", URL: "https://api.test", Err: fmt.Errorf("port %d: reset", 40000+tries)}
	})
	want := []string{`waiting for the API: Get "https://api.test": port 40001: reset`}
	if err != nil || !slices.Equal(lines, want) {
		t.Errorf("got %q (%v), want %q", lines, err, want)
	}
}

func TestOnlyLongWorkIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines []string
		log := progress.Log(func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) })
		for _, seconds := range []time.Duration{2, 7} {
			stop := log.While("building")
			time.Sleep(seconds * time.Second)
			stop()
		}
		time.Sleep(time.Minute)
		if want := []string{"still building (3s)", "still building (6s)"}; !slices.Equal(lines, want) {
			t.Errorf("got %q, want %q", lines, want)
		}
	})
}
