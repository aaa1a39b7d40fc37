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
)

// onMember returns a command that works with the etcd member on this node.
func onMember(use, short string, arguments int, work func(ctx context.Context, member *etcd.Client, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(arguments), RunE: func(command *cobra.Command, args []string) error {
		return action(func(ctx context.Context) error {
			ctx, stop := untilSignalOr(ctx, time.Hour)
			defer stop()
			member, err := etcd.Connect()
			if err != nil {
				return err
			}
			return work(ctx, member, args)
		})(command, args)
	}}
}

func etcdCommand(streams Streams) *cobra.Command {
	command := &cobra.Command{Use: "etcd list|add|remove|backup", Short: "On a member of etcd: list, add and remove members, and take snapshots", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("expected list, add, remove or backup") }}
	command.AddCommand(
		onMember("list", "List the members; exit status 3 if one does not answer", 0, func(ctx context.Context, member *etcd.Client, _ []string) error {
			members, err := member.List(ctx)
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "PEER URL", "ROLE", "VERSION"}}
			for _, m := range members {
				role := map[bool]string{true: "learner", false: "voter"}[m.IsLearner]
				rows = append(rows, []string{cmp.Or(m.Name, "(not started)"), strings.Join(m.PeerURLs, ","), role, cmp.Or(m.Version, "(no answer)")})
			}
			if err = streams.print(table(rows)); err == nil && slices.ContainsFunc(members, func(m etcd.Member) bool { return m.Version == "" }) {
				err = errors.New("a member does not answer")
			}
			return err
		}),
		onMember("add ADDRESS", "Announce a new member, wait for it, and give it a vote", 1, func(ctx context.Context, member *etcd.Client, args []string) error {
			address, err := netip.ParseAddr(args[0])
			if err != nil {
				return diag.Errorf("%q is not an IP address; give the new member's, in the cluster's first family", args[0])
			}
			return member.Add(ctx, address, streams.say)
		}),
		onMember("remove NAME|ADDRESS", "Remove a member", 1, func(ctx context.Context, member *etcd.Client, args []string) error {
			return member.Remove(ctx, args[0], streams.say)
		}),
		backupCommand(streams),
	)
	return command
}

func backupCommand(streams Streams) *cobra.Command {
	dir, keep := paths.EtcdBackups, uint(0)
	command := onMember("backup", "Take a snapshot, and print its path", 0, func(ctx context.Context, member *etcd.Client, _ []string) error {
		name, err := member.Snapshot(ctx, dir, cmp.Or(int(min(keep, math.MaxInt)), math.MaxInt))
		return streams.print([]byte(name+"\n"), err)
	})
	dirFlag(command, &dir, "to", "where to keep snapshots")
	command.Flags().UintVar(&keep, "keep", 0, "remove all but this many of the newest (default: remove none)")
	return command
}
