package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/node/start"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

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
