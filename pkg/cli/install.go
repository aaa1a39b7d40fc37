package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/install"
)

func localInstaller(streams Streams) install.Installer {
	return install.Installer{
		Host:          host.Local("/"),
		Build:         buildinfo.This(),
		ServerVersion: install.AskAPIServer,
		EtcdMembers:   install.AskEtcd,
		Log:           streams.say,
	}
}

func installCommand(streams Streams) *cobra.Command {
	var from string
	var dryRun bool
	installer := localInstaller(streams)
	command := &cobra.Command{
		Use:   "install --from FILE|URL",
		Short: "Install a node's config on a host that is already running",
		Example: `  # With this machine's file from the output's machines/
  sudo render install --from worker-1.ign --dry-run
  sudo render install --from worker-1.ign`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error { return runInstall(ctx, from, dryRun, installer, streams) }),
	}
	command.Flags().Var(pathValue{&from, "file"}, "from",
		"the node's file from machines/ or pointers/: a path, a URL, or - for standard input")
	require(command, "from")
	dirFlag(command, &installer.Host.Root, "root", "where the host's root file system is")
	choiceFlag(command, &installer.Only, "only", "for an upgrade, install these static pods alone",
		slices.Sorted(maps.Keys(install.Parts))...)
	command.Flags().BoolVar(&dryRun, "dry-run", false,
		"change nothing; name the files that would change and the units that would restart, and exit 1 if any")
	allowFlag(command, &installer.Allow, install.Permits)
	return command
}

func runInstall(ctx context.Context, from string, dryRun bool, installer install.Installer, streams Streams) error {
	m, source, err := loadNodeConfig(ctx, from, streams.In)
	if err != nil {
		return err
	}
	installer.Source = source
	installer.Host.Root, err = filepath.Abs(installer.Host.Root)
	if err != nil {
		return err
	}
	onTheHost := installer.Host.Root == "/"
	if onTheHost && !installer.Host.Booted() {
		return diag.Errorf("systemd is not running here; " +
			"in a container, mount the host with -v /:/host and add --root /host")
	}
	if dryRun {
		return previewInstall(ctx, m, installer, streams)
	}
	result, err := installer.Install(ctx, m)
	if err != nil {
		return err
	}
	streams.say("%s of the cluster %s: %d files written", result.Node.Name, result.Node.Cluster, result.Written)
	if len(result.Reboot) > 0 {
		streams.say("these take effect when the host reboots: %s", strings.Join(result.Reboot, ", "))
	}
	switch {
	case result.Pending && onTheHost:
		return installer.Activate(ctx)
	case result.Pending:
		streams.say("to put them into effect, reboot the host or run there: "+
			"systemctl daemon-reload && systemctl start %s", install.ActivationUnit)
	}
	return nil
}

// previewInstall prints a line for each thing that an installation would do.
func previewInstall(ctx context.Context, m *machine.Machine, installer install.Installer, streams Streams) error {
	preview, err := installer.Preview(ctx, m)
	if err != nil {
		return err
	}
	node := fmt.Sprintf("%s of the cluster %s", preview.Node.Name, preview.Node.Cluster)
	wouldActivate := preview.Pending && installer.Host.Root == "/"
	if !preview.Changes() && !wouldActivate {
		streams.say("%s: nothing would change", node)
		if preview.Pending {
			streams.say("an earlier install has yet to take effect; install again to see how")
		}
		return nil
	}
	var lines []byte
	list := func(format string, names []string) {
		for _, name := range names {
			lines = fmt.Appendf(lines, format+"\n", name)
		}
	}
	list("write %s", preview.Written)
	list("remove %s", preview.Removed)
	list("remove %s, once no pod names it", preview.Retired)
	if preview.Binary {
		lines = fmt.Appendln(lines, "replace the node's renderer with this build")
	}
	list("stop %s", preview.Stopped)
	list("restart %s", preview.Units)
	list("restart the pod %s", preview.Pods)
	list("needs a reboot: %s", preview.Reboot)
	if preview.Pending {
		lines = fmt.Appendln(lines, "finish an earlier install")
	}
	if err := streams.print(lines, nil); err != nil {
		return err
	}
	streams.say("%s: this was a dry run, and nothing has changed", node)
	return errFound
}
