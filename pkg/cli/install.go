package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/install"
)

const maxNodeConfig = 64 << 20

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

// loadNodeConfig reads what --from names. If that is a pointer, it fetches the config that it points to.
func loadNodeConfig(ctx context.Context, from string, in io.Reader) (m *machine.Machine, text []byte, err error) {
	name, text, err := readNodeConfig(ctx, from, in)
	if err != nil {
		return nil, nil, err
	}
	text, err = decodeNodeConfig(name, text)
	if err != nil {
		return nil, nil, err
	}
	if pointer, isPointer := machine.DecodePointer(text); isPointer {
		name, text, err = fetch(ctx, pointer)
		if err != nil {
			return nil, nil, err
		}
	}
	m, err = machine.Decode(text)
	if err != nil {
		return nil, nil, diag.Position{File: name}.Errorf("%v", err)
	}
	return m, text, nil
}

// decodeNodeConfig undoes what an editor or a Windows shell does to a file on its way to the machine.
func decodeNodeConfig(name string, data []byte) ([]byte, error) {
	text := textfile.Decode(data)
	if textfile.NULLine(text) > 0 {
		return nil, diag.Position{File: name}.Errorf("%v", textfile.ErrEncoding)
	}
	if damage := textfile.FindDamage(data); len(damage) > 0 {
		return nil, diag.Position{File: name, Line: damage[0].Line}.Errorf("%v", textfile.ErrDamaged)
	}
	return text, nil
}

func readNodeConfig(ctx context.Context, from string, in io.Reader) (name string, text []byte, err error) {
	if !strings.Contains(from, "://") {
		return readInput(from, in, maxNodeConfig)
	}
	return fetch(ctx, machine.Pointer{URL: from})
}

func isWebURL(address *url.URL) bool {
	return slices.Contains([]string{"http", "https"}, address.Scheme) && address.Host != ""
}

// fetch downloads a node config. The name is its URL without the user and the query, which may hold a token.
func fetch(ctx context.Context, from machine.Pointer) (name string, text []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from.URL, nil)
	if err != nil || !isWebURL(request.URL) {
		return "", nil, diag.Errorf("--from takes a file, or an http or https URL")
	}
	name = request.URL.Scheme + "://" + request.URL.Host + request.URL.Path
	client := http.DefaultClient
	if from.Token != "" {
		trust := &tls.Config{RootCAs: x509.NewCertPool()}
		trust.RootCAs.AppendCertsFromPEM(from.CA)
		client = &http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
		request.Header.Set("Authorization", "Bearer "+from.Token)
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return name, nil, fmt.Errorf("fetching %s: %w", name, failed.Err)
	}
	defer func() { _ = response.Body.Close() }()
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return name, nil, fmt.Errorf("fetching %s: %s", name, response.Status)
	case status != http.StatusOK:
		return name, nil, diag.Position{File: name}.Errorf("the server says %s", response.Status)
	}
	text, err = io.ReadAll(io.LimitReader(response.Body, maxNodeConfig))
	return name, text, err
}
