package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/boot"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/durable"
	"github.com/renderer/renderer/pkg/internal/guard"
)

// The commands that a node's units run.

func startCommand(streams Streams) *cobra.Command {
	var assets string
	timeout := 20 * time.Minute
	command := &cobra.Command{
		Use:   "start --assets FOLDER",
		Short: "Bootstrap the cluster, on its first master; safe to kill and rerun",
		Args:  cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			ctx, stop := untilSignalOr(ctx, timeout)
			defer stop()
			tree, err := readTree(ctx, assets, streams)
			if err != nil {
				return err
			}
			return boot.Start(ctx, tree, streams.say)
		}),
	}
	folderFlag(command, &assets, "assets", "the rendered tree")
	require(command, "assets")
	timeoutFlag(command, &timeout, "when to give up, leaving the bootstrap control plane running")
	return command
}

func guardCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "guard",
		Short: "On every master: bring the control plane back, and look after certificates",
		Args:  cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			return guard.Run(ctx, streams.say)
		}),
	}
}

func extractCommand() *cobra.Command {
	var target string
	command := &cobra.Command{
		Use:   "extract --to FILE",
		Short: "Copy this program out of its image",
		Args:  cobra.NoArgs,
		RunE: action(func(context.Context) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			program, err := os.ReadFile(self)
			if err != nil {
				return err
			}
			if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
				return diag.Position{File: target}.Errorf("--to names the new file, such as %s/render", target)
			}
			return durable.WriteFile(target, program, 0o755)
		}),
	}
	command.Flags().Var(pathValue{&target, "file"}, "to", "where to put the copy")
	require(command, "to")
	versionFlag(command)
	return command
}

func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

func untilSignalOr(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, stop := untilSignal(ctx)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("gave up after %s", timeout))
	return ctx, func() { cancel(); stop() }
}
