package cli

import (
	"context"
	"encoding/json"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/operate/nodebinary"
	"github.com/renderer/renderer/pkg/internal/operate/status"
)

func statusCommand(streams Streams) *cobra.Command {
	var connection connectionFlags
	format := "text"
	command := &cobra.Command{
		Use:   "status --assets DIR",
		Short: "Compare the cluster and each machine with an output",
		Long: `Compare the cluster and each machine with an output, over ssh, and change nothing. The exit status
is 1 if anything differs or is unhealthy.`,
		Example: `  render status --assets assets
  render status --assets assets --format json`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error { return runStatus(ctx, &connection, format, streams) }),
	}
	connection.addFlags(command)
	choiceFlag(command, &format, "format", "how to print it", "text", "json")
	return command
}

func runStatus(ctx context.Context, connection *connectionFlags, format string, streams Streams) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	surveyor, err := connection.surveyor(ctx, streams)
	if err != nil {
		return err
	}
	binaries, err := nodebinary.Load(buildinfo.This(), nil)
	if err != nil {
		return err
	}
	checker := status.Checker{Surveyor: surveyor, Build: binaries.ID, Now: time.Now()}
	if surveyor.Assets.Record.Renderer != buildinfo.Version {
		checker.Build = func(string) string { return "" } // this output wants another program than this one
	}
	found, err := checker.Check(ctx)
	if err != nil {
		return err
	}
	text := found.Text()
	if format == "json" {
		text, err = json.MarshalIndent(found, "", "  ")
		text = append(text, '\n')
	}
	if err := streams.print(text, err); err != nil || found.OK {
		return err
	}
	return errFound
}
