package cli

import (
	"context"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/operate/serve"
)

func serveCommand(streams Streams) *cobra.Command {
	var assets, address string
	command := &cobra.Command{
		Use:   "serve --assets DIR",
		Short: "Serve node configs to booting machines, each by its own token",
		Example: `  # Listen on every address, where the config's delivery.url points
  render serve --assets assets --listen :22623`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			if _, port, err := net.SplitHostPort(address); err != nil || !isPort(port) {
				return diag.Errorf("--listen takes an address and a port, " +
					"such as 192.0.2.1:22623, or :22623 for every address")
			}
			log := streams.concurrentSay()
			handler := serve.NewHandler(assets, clock.System{}, log)
			if err := handler.Check(); err != nil {
				return err
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			log("listening on https://%s", listener.Addr())
			return handler.Serve(ctx, listener)
		}),
	}
	dirFlag(command, &assets, "assets", "the rendered output; it need not be there yet")
	require(command, "assets")
	command.Flags().StringVar(&address, "listen", "127.0.0.1:22623", "the `address` to listen on")
	return command
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}
