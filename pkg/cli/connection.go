package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// connectionFlags are the flags that say how deploy and status get to a cluster.
type connectionFlags struct {
	dir    string
	ssh    remote.SSH
	user   *string
	server record.Endpoint
}

func (f *connectionFlags) addFlags(command *cobra.Command) {
	assetsFlag(command, &f.dir)
	flags := command.Flags()
	flags.Func("ssh", "the `command` to run in place of ssh, such as 'ssh -F my-config'", func(text string) error {
		f.ssh.Command = strings.TrimSpace(text)
		if f.ssh.Command == "" {
			return errors.New("the command is empty")
		}
		return nil
	})
	const userUsage = "log in under this `name`, or with '' as ssh's own config says (default the OS's usual user)"
	flags.Func("ssh-user", userUsage, func(name string) error {
		f.user = &name
		if strings.HasPrefix(name, "-") || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }) {
			return errors.New("expected the name of a user")
		}
		return nil
	})
	serverFlag(command, &f.server)
}

// credentialLifetime outlasts a deploy to a large cluster. The credentials never leave this process.
const credentialLifetime = 7 * 24 * time.Hour

// surveyor reads the output, and makes no connection yet.
func (f *connectionFlags) surveyor(ctx context.Context, streams Streams) (survey.Surveyor, error) {
	if err := f.ssh.Check(); err != nil {
		return survey.Surveyor{}, err
	}
	assets, err := readAssets(ctx, f.dir, streams)
	if errors.Is(err, outdir.ErrNotRendered) { // on a node a render may be yet to come, and here none is
		return survey.Surveyor{}, diag.Errorf("%v; --assets takes the --out of a render", err)
	}
	if err != nil {
		return survey.Surveyor{}, err
	}
	credentials, err := assets.AdminCredentials(time.Now(), credentialLifetime)
	if err != nil {
		return survey.Surveyor{}, err
	}
	s := survey.Surveyor{Assets: assets, Prober: survey.SSHProber{SSH: f.ssh}, Dial: credentials.Dial, User: f.user}
	if f.server.Host != "" {
		s.Server = f.server.URL()
	}
	return s, nil
}
