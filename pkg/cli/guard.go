package cli

import (
	"context"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/guard"
)

func guardCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "guard",
		Short: "Recover the control plane and renew certificates, on each control-plane node",
		Example: `  # A unit runs this, and journalctl -u render-guard shows its log
  sudo render guard`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			return guard.Run(ctx, controlplane.Local(), journalLogger(streams.Err))
		}),
	}
}

// journalLogger leaves the time out, since journald adds it.
func journalLogger(w io.Writer) *slog.Logger {
	dropTime := func(groups []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey && len(groups) == 0 {
			return slog.Attr{}
		}
		return attr
	}
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{ReplaceAttr: dropTime}))
}
