package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

func validateCommand(streams Streams) *cobra.Command {
	var source configSource
	var identities identityFlag
	var binariesDir string
	command := &cobra.Command{
		Use:   "validate --config FILE",
		Short: "Check a config and its overlays; needs no secrets, and writes nothing",
		Example: `  # Fail on warnings too, as in CI
  render validate --config cluster.yaml --strict

  # Also try the config on the Kubernetes and etcd programs in ./bin
  render validate --config cluster.yaml --binaries bin`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			keys, err := identities.read(streams)
			if err != nil {
				return err
			}
			source.keys = keys
			source.skipEncrypted = keys.IsEmpty()
			l, err := source.load(withSecrets, streams)
			if err != nil {
				return err
			}
			if _, err := l.plan.Files(secrets.Placeholders(l.plan.Leaves())); err != nil {
				return err
			}
			for _, name := range l.cluster.Config.Unopened() {
				streams.say("%s is encrypted, so its contents are not checked without --identity", name)
			}
			if binariesDir != "" {
				if err := askBinaries(ctx, l, binariesDir, streams); err != nil {
					return err
				}
			}
			streams.say("the config of %s is valid", l.cluster.Name)
			return nil
		}),
	}
	configFlags(command, &source)
	identities.add(command)
	dirFlag(command, &binariesDir, "binaries",
		"also ask the real etcd, control plane, kubelet and kube-proxy in this directory; needs Linux")
	return command
}
