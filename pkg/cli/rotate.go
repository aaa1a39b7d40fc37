package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// allRoots stands for every root on the command line.
const allRoots = "all"

type rotateOptions struct {
	rotation secrets.Rotation
	secrets  storeFlags
	config   configSource
	allow    change.Permits
}

func rotateCommand(streams Streams) *cobra.Command {
	var o rotateOptions
	command := &cobra.Command{
		Use:   "rotate [ROOT...] --secrets DIR|FILE.age",
		Short: "Replace a CA or a key, one phase at a time",
		Long: `Rotate replaces a root of the cluster in three phases: add, switch and drop. Each run moves the
secrets on by one phase. Render and deploy after each. With no ROOT, it lists the phases.

ROOT is ` + strings.Join(rootNames(), ", ") + ".",
		Example: `  # List each root's phase
  render rotate --secrets assets/secrets

  # Replace the cluster's CA: run these three commands three times, once for each phase
  render rotate ca --secrets assets/secrets
  render --config cluster.yaml --out assets
  render deploy --assets assets`,
		ValidArgs: rootNames(),
		Args:      func(_ *cobra.Command, names []string) error { return o.setRoots(names) },
		RunE:      action(func(ctx context.Context) error { return o.run(ctx, streams) }),
	}
	o.secrets.add(command, "the cluster's secrets: a directory, or an encrypted FILE.age")
	require(command, "secrets")
	flags := command.Flags()
	flags.BoolVar(&o.rotation.Back, "back", false, "take the last phase back")
	flags.StringArrayVar(&o.rotation.Resume, "resume", nil,
		"add the version with this `ID` again, whose add was taken back; may repeat")
	flags.Var(pathValue{&o.config.path, "file"}, "config", "the config, to take pki.ca and pki.keyAlgorithm from")
	allowFlag(command, &o.allow, change.Permits{change.Lockout})
	command.MarkFlagsMutuallyExclusive("back", "resume")
	return command
}

func rootNames() []string {
	var names []string
	for _, root := range record.Roots {
		names = append(names, string(root))
	}
	return append(names, allRoots)
}

func (o *rotateOptions) setRoots(names []string) error {
	for _, name := range names {
		if !slices.Contains(rootNames(), name) {
			return fmt.Errorf("%q is no root; expected any of %s", name, strings.Join(rootNames(), ", "))
		}
	}
	if len(names) == 0 && (o.rotation.Back || len(o.rotation.Resume) > 0) {
		return errors.New("name the roots to move, or " + allRoots)
	}
	if len(names) == 0 && len(o.secrets.recipients) > 0 {
		return errors.New("to change only the recipients, run `render secrets recipients`")
	}
	for _, root := range record.Roots {
		if slices.Contains(names, string(root)) || slices.Contains(names, allRoots) {
			o.rotation.Roots = append(o.rotation.Roots, root)
		}
	}
	return nil
}

func (o *rotateOptions) run(ctx context.Context, streams Streams) error {
	location, err := o.secrets.location(streams, o.allow)
	if err != nil {
		return err
	}
	o.rotation.Issuer = pki.Issuer{Now: time.Now()}
	if o.config.path != "" {
		o.config.keys = location.Keys
		l, err := o.config.load(withSecrets, streams)
		if err != nil {
			return err
		}
		o.rotation.Issuer = l.issuer()
	}
	store, err := location.Open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if len(o.rotation.Roots) == 0 {
		return listPhases(store, streams)
	}
	moves, err := store.Rotate(o.rotation)
	if err != nil {
		return err
	}
	for _, move := range moves {
		streams.say("%s: %s", move.Root, describeMove(move))
	}
	streams.say("now render, and deploy")
	return nil
}

func listPhases(store *secrets.Store, streams Streams) error {
	stages, err := store.Stages()
	if err != nil {
		return err
	}
	rows := [][]string{{"ROOT", "PHASE"}}
	for _, root := range record.Roots {
		rows = append(rows, []string{string(root), stages[root].String()})
	}
	return streams.print(table(rows))
}

func describeMove(move secrets.Move) string {
	phase := "at the phase " + move.To.String()
	switch isBack := move.To.Step < move.From.Step; {
	case isBack && !move.To.Rotating():
		return fmt.Sprintf("the add is taken back; to go on with the same new version later, add --resume %s",
			move.From.Other)
	case isBack:
		return "back " + phase
	case move.To.Phase() == record.Add:
		return phase + ": the new version is trusted, and the old one is still used"
	case move.To.Phase() == record.Switch:
		return phase + ": the new version is used, and the old one is still trusted"
	}
	return phase + ": the old version is no longer trusted"
}
