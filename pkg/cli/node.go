package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/apply"
	"github.com/renderer/renderer/pkg/internal/backup"
	"github.com/renderer/renderer/pkg/internal/boot"
	"github.com/renderer/renderer/pkg/internal/diag"
	"github.com/renderer/renderer/pkg/internal/durable"
	"github.com/renderer/renderer/pkg/internal/guard"
	"github.com/renderer/renderer/pkg/internal/host"
	"github.com/renderer/renderer/pkg/internal/outdir"
)

// The commands that a node's units run.

func startCommand(streams Streams) *cobra.Command {
	var assets string
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "start --assets FOLDER",
		Short: "Bootstrap the cluster, on its first master; safe to kill and rerun",
		Args:  cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if timeout <= 0 {
				return errors.New("--timeout must be more than zero")
			}
			return nil
		},
		RunE: action(func(ctx context.Context) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("gave up after %s", timeout))
			defer cancel()
			files, err := outdir.Read(ctx, assets, streams.waiting)
			if err != nil {
				return err
			}
			tree, err := apply.NewTree(assets, files)
			if err != nil {
				return err
			}
			return boot.Start(ctx, tree, streams.say)
		}),
	}
	folderFlag(command, &assets, "assets", "the rendered tree")
	require(command, "assets")
	command.Flags().DurationVar(&timeout, "timeout", 20*time.Minute, "when to give up, leaving the bootstrap control plane running")
	return command
}

func guardCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "guard",
		Short: "On every master: bring the control plane back, and approve kubelets' certificates",
		Args:  cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			return guard.Run(ctx, streams.say)
		}),
	}
}

func backupCommand(streams Streams) *cobra.Command {
	dir, keep := host.EtcdBackups, 0
	command := &cobra.Command{
		Use:   "backup",
		Short: "On a member of etcd: take a snapshot, and print its path",
		Args:  cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			if keep < 0 {
				return diag.Errorf("--keep cannot be negative")
			}
			ctx, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			name, err := backup.Take(ctx, dir, cmp.Or(keep, math.MaxInt))
			if err == nil {
				_, err = fmt.Fprintln(streams.Out, name)
			}
			return err
		}),
	}
	folderFlag(command, &dir, "to", "where to keep snapshots")
	command.Flags().IntVar(&keep, "keep", 0, "remove all but this many of the newest (default: remove none)")
	return command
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
