package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/nodebinary"
)

// deployment is what `render deploy` was asked for.
type deployment struct {
	connectionFlags
	options      deploy.Options
	nodeBinaries []string
}

func deployCommand(streams Streams) *cobra.Command {
	d := &deployment{options: deploy.Options{MaxUnavailable: intstr.FromInt32(1), Timeout: 15 * time.Minute}}
	command := &cobra.Command{
		Use:   "deploy --assets DIR",
		Short: "Bring every machine and object to an output, over ssh",
		Long: `Bring every machine and object to an output, in a safe order. It logs in to the machines with your
own ssh, and is safe to kill and rerun.`,
		Example: `  # Read the plan, and then carry it out
  render deploy --assets assets --dry-run
  render deploy --assets assets

  # One pool, a quarter of its machines at a time
  render deploy --assets assets --pool workers --max-unavailable 25%

  # Through a jump host
  render deploy --assets assets --ssh 'ssh -J jump.example.com'`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context) error { return d.run(ctx, streams) }),
	}
	d.addFlags(command)
	flags := command.Flags()
	flags.BoolVar(&d.options.DryRun, "dry-run", false,
		"print the plan and change nothing; exit status 1 if it has a step")
	flags.BoolVar(&d.options.Reboot, "reboot", false, "reboot the machines on which a change takes effect only then")
	listFlag(command, "pool", "work only on the pool of this `name`, or on control-plane",
		appendNames(&d.options.Pools))
	listFlag(command, "node", "work only on the machine of this `name`", appendNames(&d.options.Nodes))
	flags.Func("max-unavailable", "the `number` of workers to work on at a time, or a share such as 10% (default 1)",
		d.setMaxUnavailable)
	listFlag(command, "node-binary",
		"a `file` with the Linux build of render for machines, one for each architecture (default this program)",
		d.addNodeBinary)
	timeoutFlag(command, &d.options.Timeout, "how long to wait for any one thing, such as a drain")
	allowFlag(command, &d.options.Allow,
		slices.Concat(change.ChangePermits, apply.Permits, change.Permits{change.RemoveMachines}))
	return command
}

// appendNames refuses an empty name, as an unset shell variable would leave it: selecting nothing means everything.
func appendNames(names *[]string) listValue {
	return func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			name = strings.TrimSpace(name)
			if name == "" {
				return errors.New("a name is empty")
			}
			*names = append(*names, name)
		}
		return nil
	}
}

func (d *deployment) addNodeBinary(path string) error {
	if path == "" {
		return errEmptyPath
	}
	d.nodeBinaries = append(d.nodeBinaries, path)
	return nil
}

func (d *deployment) setMaxUnavailable(text string) error {
	digits, isShare := strings.CutSuffix(text, "%")
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || number < 1 || isShare && number > 100 {
		return errors.New("expected a number of at least 1, or a share from 1% to 100%")
	}
	d.options.MaxUnavailable = intstr.Parse(text)
	return nil
}

func (d *deployment) run(ctx context.Context, streams Streams) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	surveyor, err := d.surveyor(ctx, streams)
	if err != nil {
		return err
	}
	binaries, err := nodebinary.Load(buildinfo.This(), d.nodeBinaries)
	if err != nil {
		return err
	}
	log := streams.concurrentSay()
	deployer := deploy.Deployer{
		Surveyor: surveyor,
		Agents:   &deploy.SSHAgents{SSH: d.ssh, Binaries: binaries, Program: agentapi.Program},
		Lock:     &deploy.SSHLock{SSH: d.ssh, File: deploy.LockFile, Patience: deploy.LockPatience, Holder: holder()},
		Apply: func(ctx context.Context, api *kube.Client, options apply.Options) error {
			return apply.Applier{API: api, Assets: surveyor.Assets, Clock: clock.System{}, Log: log}.Run(ctx, options)
		},
		Version: buildinfo.Version,
		Clock:   clock.System{},
		Print:   streams.printLine,
		Log:     log,
	}
	differs, err := deployer.Run(ctx, d.options)
	if err == nil && differs && d.options.DryRun {
		return errFound
	}
	return err
}

// holder tells a colleague whose deploy has the lock.
func holder() string {
	host, _ := os.Hostname() // the rest still helps
	return fmt.Sprintf("%s on %s (process %d), since %s",
		cmp.Or(os.Getenv("USER"), "someone"), host, os.Getpid(), time.Now().UTC().Format(time.RFC3339))
}
