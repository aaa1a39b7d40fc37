package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func imagesCommand(streams Streams) *cobra.Command {
	var source configSource
	command := &cobra.Command{
		Use:     "images --config FILE",
		Short:   "List each image and download, by its source and its mirrored name",
		Example: `  render images --config cluster.yaml`,
		Args:    cobra.NoArgs,
		RunE: action(func(context.Context) error {
			l, err := source.load(withoutSecrets, streams)
			if err != nil {
				return err
			}
			var lines strings.Builder
			list := func(kind string, sources map[string]string) {
				for _, name := range slices.Sorted(maps.Keys(sources)) {
					fmt.Fprintf(&lines, "%s\t%s\t%s\n", kind, sources[name], name)
				}
			}
			images := l.plan.MentionedImages()
			maps.Copy(images, l.plan.ImageSources())
			list("image", images)
			list("download", l.plan.DownloadSources())
			_, err = io.WriteString(streams.Out, lines.String())
			return err
		}),
	}
	configFlags(command, &source)
	return command
}
