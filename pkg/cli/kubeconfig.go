package cli

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/access"
)

func kubeconfigCommand(streams Streams) *cobra.Command {
	var assets string
	request := access.Request{Lifetime: 8 * time.Hour}
	command := &cobra.Command{
		Use:     "kubeconfig --assets DIR --user NAME",
		Short:   "Print a short-lived kubeconfig for one person or job",
		Example: `  render kubeconfig --assets assets --user ci --group deployers --for 1h > ci.kubeconfig`,
		Args:    cobra.NoArgs,
		RunE: action(func(ctx context.Context) error {
			output, err := outdir.Read(ctx, assets, streams.waiting, access.Dirs...)
			if err != nil {
				return err
			}
			grant, err := access.Issue(output, request, time.Now())
			if err := streams.print(grant.Kubeconfig, err); err != nil {
				return err
			}
			if grant.CutShort {
				streams.say("warning: the cluster's CA expires sooner than --for, and this certificate with it")
			}
			streams.say("issued a certificate for %q in the groups %q; it is valid until %s, and cannot be revoked",
				request.User, request.Groups, grant.Expires.Format(time.RFC3339))
			return nil
		}),
	}
	assetsFlag(command, &assets)
	command.Flags().Func("user", "the user's `name`, as RBAC and the audit log have it", func(text string) error {
		request.User = text
		return checkSubjectName(text)
	})
	require(command, "user")
	listFlag(command, "group", "the `name` of a group that the user is in", func(text string) error {
		request.Groups = append(request.Groups, text)
		return checkSubjectName(text)
	})
	const forUsage = "how long it is valid: a `duration` such as 30m or 7d (default 8h)"
	command.Flags().Func("for", forUsage, func(text string) error {
		duration, err := record.ParseDuration(text)
		if err != nil || duration < time.Minute {
			return errors.New("expected a duration such as 30m, 8h or 7d: at least a minute, and at most 65535d")
		}
		request.Lifetime = duration
		return nil
	})
	allowFlag(command, &request.Allow, change.Permits{change.Superuser})
	return command
}

// checkSubjectName refuses what an unset variable or a careless paste leaves, which no binding would match.
func checkSubjectName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case name != strings.TrimSpace(name):
		return errors.New("the name starts or ends with a space")
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("the name holds a control character, or is not UTF-8")
	}
	return nil
}
