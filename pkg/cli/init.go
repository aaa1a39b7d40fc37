package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/release"
	"github.com/renderer/renderer/pkg/internal/model/tmpl"
)

// initValues is what the templates of a new config see.
type initValues struct{ Platform, Kubernetes, Renderer string }

func initCommand(streams Streams) *cobra.Command {
	platform := "metal"
	command := &cobra.Command{
		Use:   "init [--platform NAME]",
		Short: "Print a commented config to start from",
		Example: `  render init > cluster.yaml
  render init --platform aws > cluster.yaml`,
		Args: cobra.NoArgs,
		RunE: action(func(context.Context) error {
			newest := release.All()[len(release.All())-1]
			values := initValues{Platform: platform, Kubernetes: newest.String(), Renderer: buildinfo.Version}
			head, headErr := tmpl.Execute("init/head.yaml", values)
			body, bodyErr := tmpl.Execute(platform+"/init.yaml", values)
			return streams.print(slices.Concat(head, body), errors.Join(headErr, bodyErr))
		}),
	}
	choiceFlag(command, &platform, "platform", "where the machines run", config.Platforms()...)
	return command
}
