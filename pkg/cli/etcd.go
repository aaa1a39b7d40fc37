package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/etcd"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

func etcdCommand(streams Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "etcd",
		Short: "List, add and remove members of etcd, and take snapshots, on a member",
		Example: `  sudo render etcd list
  sudo render etcd backup`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("expected list, add, remove or backup") },
	}
	command.AddCommand(
		etcdListCommand(streams),
		etcdAddCommand(streams),
		etcdRemoveCommand(streams),
		etcdBackupCommand(streams),
	)
	return command
}

// onMember is action for work with the etcd member on this node.
func onMember(work func(context.Context, *etcd.Client, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return action(func(ctx context.Context) error {
			ctx, stop := untilSignalOr(ctx, time.Hour)
			defer stop()
			client, err := etcd.Connect(host.Local("/"), etcd.LocalEndpoint)
			if err != nil {
				return err
			}
			return work(ctx, client, args)
		})(command, args)
	}
}

func etcdListCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the members; exit status 3 if one does not answer",
		Example: `  sudo render etcd list`,
		Args:    cobra.NoArgs,
		RunE: onMember(func(ctx context.Context, client *etcd.Client, _ []string) error {
			members, err := client.List(ctx)
			if err != nil {
				return err
			}
			if err := streams.print(table(memberRows(members))); err != nil {
				return err
			}
			if slices.ContainsFunc(members, func(m etcd.Member) bool { return m.Version == "" }) {
				return errors.New("a member does not answer")
			}
			return nil
		}),
	}
}

func memberRows(members []etcd.Member) [][]string {
	rows := [][]string{{"NAME", "PEER URL", "ROLE", "VERSION"}}
	for _, m := range members {
		role := "voter"
		if m.IsLearner {
			role = "learner"
		}
		name := cmp.Or(m.Name, "(not started)")
		rows = append(rows, []string{name, strings.Join(m.PeerURLs, ","), role, cmp.Or(m.Version, "(no answer)")})
	}
	return rows
}

func etcdAddCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "add ADDRESS",
		Short:   "Announce a new member, wait for it, and give it a vote",
		Example: `  sudo render etcd add 192.0.2.13`,
		Args:    cobra.ExactArgs(1),
		RunE: onMember(func(ctx context.Context, client *etcd.Client, args []string) error {
			address, err := netip.ParseAddr(args[0])
			if err != nil {
				return diag.Errorf("%q is not an IP address; give the new member's, in the cluster's first family",
					args[0])
			}
			return client.Add(ctx, address, streams.say)
		}),
	}
}

func etcdRemoveCommand(streams Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME|ADDRESS",
		Short:   "Remove a member",
		Example: `  sudo render etcd remove node-3`,
		Args:    cobra.ExactArgs(1),
		RunE: onMember(func(ctx context.Context, client *etcd.Client, args []string) error {
			return client.Remove(ctx, args[0], streams.say)
		}),
	}
}

func etcdBackupCommand(streams Streams) *cobra.Command {
	dir := paths.EtcdBackups
	var keep uint
	command := &cobra.Command{
		Use:   "backup",
		Short: "Take a snapshot, and print its path",
		Example: `  # Keep the seven newest snapshots in /mnt/backups
  sudo render etcd backup --to /mnt/backups --keep 7`,
		Args: cobra.NoArgs,
		RunE: onMember(func(ctx context.Context, client *etcd.Client, _ []string) error {
			name, err := client.Snapshot(ctx, dir, int(min(keep, math.MaxInt)))
			return streams.print([]byte(name+"\n"), err)
		}),
	}
	dirFlag(command, &dir, "to", "where to keep snapshots")
	command.Flags().UintVar(&keep, "keep", 0, "remove all but this many of the newest (default: remove none)")
	return command
}
