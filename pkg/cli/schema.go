package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/build/schema"
)

func schemaCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the config's JSON Schema, for editors",
		Example: `  render schema > cluster.schema.json`,
		Args:    cobra.NoArgs,
		RunE:    action(func(context.Context) error { return streams.print(schema.JSON()) }),
	}
}
