package cli

import (
	"context"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/trial"
	"github.com/renderer/renderer/pkg/internal/operate/binaries"
)

const sandboxName = "sandbox"

func sandboxCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:    sandboxName,
		Short:  "What `render validate --binaries` runs in each sandbox",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   action(func(ctx context.Context) error { return binaries.Serve(ctx, streams.In, streams.Out) }),
	}
}

// askBinaries has the real programs in a directory judge a config, and says what they have checked.
func askBinaries(ctx context.Context, l *loaded, dir string, streams Streams) error {
	if runtime.GOOS != "linux" {
		return diag.Errorf("--binaries needs Linux, as the programs do; run it in CI or in a virtual machine")
	}
	self, err := os.Executable()
	if err != nil {
		return err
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
		results[i], err = binaries.Run(ctx, []string{self, sandboxName}, t)
		if err != nil {
			return err
		}
	}
	summary, err := preflight.Judge(results)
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
