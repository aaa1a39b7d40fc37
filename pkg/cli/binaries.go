package cli

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/trial"
	"github.com/renderer/renderer/pkg/internal/operate/binaries"
)

// A sandbox's first process is this program again. That may be any that imports this package, whose main knows
// nothing of sandboxes, so it must not get that far.
func init() {
	if !slices.Equal(os.Args, []string{binaries.ServerName}) {
		return
	}
	if err := binaries.Serve(context.Background(), os.Stdin, os.Stdout); err != nil {
		Streams{Err: os.Stderr}.say("%v", err)
		os.Exit(statusEnvironment)
	}
	os.Exit(statusDone)
}

// askBinaries has the real programs in a directory validate a config, and says what they have checked.
func askBinaries(ctx context.Context, l *loaded, dir string, streams Streams) error {
	if runtime.GOOS != "linux" {
		return diag.Errorf("--binaries needs Linux, as the programs do; run it in CI or in a virtual machine")
	}
	ctx, stop := untilSignal(ctx)
	defer stop()
	found, err := binaries.Find(ctx, dir, l.plan.Minors())
	if err != nil {
		return err
	}
	preflight, err := l.plan.Preflight(found)
	if err != nil {
		return err
	}
	results := make([]trial.Result, len(preflight.Trials))
	for i, t := range preflight.Trials {
		results[i], err = binaries.Run(ctx, t)
		if err != nil {
			return err
		}
	}
	summary, err := preflight.Summarize(results)
	if err != nil {
		return err
	}
	for _, line := range summary.Checked {
		streams.say("checked: %s", diag.Printable(line))
	}
	for _, line := range summary.Unchecked {
		streams.say("not checked: %s", diag.Printable(line))
	}
	return summary.Errors.Err()
}
