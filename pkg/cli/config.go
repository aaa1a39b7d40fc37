package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"
)

func configCommand(streams Streams) *cobra.Command {
	var source configSource
	command := &cobra.Command{
		Use:     "config --config FILE",
		Short:   "Print a config merged with those that it extends, without its secrets",
		Example: `  render config --config staging/cluster.yaml`,
		Args:    cobra.NoArgs,
		RunE: action(func(context.Context) error {
			l, err := source.load(withoutSecrets, streams)
			if err != nil {
				return err
			}
			flat, err := l.cluster.Config.Flatten(filepath.Dir(source.path))
			if err != nil {
				return err
			}
			streams.report(flat.Hidden)
			if source.strict && len(flat.Hidden) > 0 {
				return errStrict
			}
			return streams.print(flat.Text, nil)
		}),
	}
	configFlags(command, &source)
	return command
}
