package cli

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/guard"
	"github.com/renderer/renderer/pkg/internal/node/start"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

// The commands that a node's units run.

func startCommand(streams Streams) *cobra.Command {
	var assets string
	timeout := 20 * time.Minute
	command := &cobra.Command{
		Use:   "start --assets DIR",
		Short: "Bootstrap the cluster, on its first control-plane node",
		Long:  `Bootstrap the cluster, on its first control-plane node. It is safe to kill and rerun.`,
		Example: `  # A unit runs this at the first boot
  sudo render start --assets /var/lib/render/assets`,
		Args: cobra.NoArgs,
		RunE: onAssets(&assets, &timeout, streams, func(ctx context.Context, output *apply.Assets) error {
			return start.Run(ctx, controlplane.Local(), output, streams.say)
		}),
	}
	assetsFlag(command, &assets)
	timeoutFlag(command, &timeout, "when to give up, leaving the bootstrap control plane running")
	return command
}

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
