package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

// onAssets is action for work that takes a rendered output to a cluster. The pointers are to its flags.
func onAssets(
	dir *string, timeout *time.Duration, streams Streams, work func(context.Context, *apply.Assets) error,
) func(*cobra.Command, []string) error {
	return action(func(ctx context.Context) error {
		ctx, stop := untilSignalOr(ctx, *timeout)
		defer stop()
		assets, err := readAssets(ctx, *dir, streams)
		if err != nil {
			return err
		}
		return work(ctx, assets)
	})
}

func readAssets(ctx context.Context, dir string, streams Streams) (*apply.Assets, error) {
	files, err := outdir.Read(ctx, dir, streams.waiting)
	if err != nil {
		return nil, err
	}
	return apply.NewAssets(dir, files)
}
