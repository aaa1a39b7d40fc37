package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

func applyCommand(streams Streams) *cobra.Command {
	var dir string
	var server record.Endpoint
	timeout := 30 * time.Minute
	options := apply.Options{Print: streams.printLine}
	command := &cobra.Command{
		Use:   "apply --assets DIR",
		Short: "Bring only the cluster's objects to an output, through the API",
		Long: `Bring the cluster's objects to an output, through the API. The files on the machines stay as they
are; render deploy changes both. It is safe to kill and rerun.`,
		Example: `  render apply --assets assets --dry-run
  render apply --assets assets`,
		Args: cobra.NoArgs,
		RunE: onAssets(&dir, &timeout, streams, func(ctx context.Context, assets *apply.Assets) error {
			credentials, err := assets.AdminCredentials(time.Now(), timeout)
			if err != nil {
				return err
			}
			api, err := dialForApply(ctx, credentials, assets, server)
			if err != nil {
				return err
			}
			return apply.Applier{API: api, Assets: assets, Clock: clock.System{}, Log: streams.say}.Run(ctx, options)
		}),
	}
	assetsFlag(command, &dir)
	command.Flags().BoolVar(&options.DryRun, "dry-run", false,
		"have the API validate every object, print what would change, and change nothing")
	serverFlag(command, &server)
	timeoutFlag(command, &timeout, "when to stop waiting for rollouts")
	allowFlag(command, &options.Allow, slices.Concat(change.ChangePermits, apply.Permits))
	return command
}

// dialForApply turns to a control-plane node if a virtual IP does not answer, since only an apply brings up a new one.
func dialForApply(
	ctx context.Context, credentials kube.Credentials, assets *apply.Assets, server record.Endpoint,
) (*kube.Client, error) {
	if server.Host == "" && len(assets.Record.VIPs) > 0 {
		// With no answer at all, the apply waits for the endpoint and says why.
		if api, _ := (survey.Surveyor{Assets: assets, Dial: credentials.Dial}).Connect(ctx); api != nil {
			return api, nil
		}
	}
	return credentials.Dial(ctx, cmp.Or(server, assets.Record.Endpoint).URL())
}
