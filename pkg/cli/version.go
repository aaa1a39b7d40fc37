package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/build/release"
)

func versionCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, the supported Kubernetes versions and the build id",
		Example: `  render version`,
		Args:    cobra.NoArgs,
		RunE: action(func(context.Context) error {
			lines := []string{"render " + buildinfo.Version}
			for _, r := range release.All() {
				lines = append(lines, fmt.Sprintf("kubernetes %s (%s)", r.MinorName(), r))
			}
			id, err := buildinfo.This().ID()
			if err != nil {
				return err
			}
			lines = append(lines, "build "+id)
			_, err = fmt.Fprintln(streams.Out, strings.Join(lines, "\n"))
			return err
		}),
	}
}
