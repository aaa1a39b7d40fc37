package cli

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/diff"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

type renderOptions struct {
	config     configSource
	out        string
	secrets    storeFlags
	newSecrets bool
	review     bool
	allow      change.Permits
}

func renderCommand(streams Streams) *cobra.Command {
	var o renderOptions
	command := &cobra.Command{
		Use:   "render --config FILE --out DIR",
		Short: "Turn one file into everything a Kubernetes cluster needs",
		Long: `Render turns one file into everything a Kubernetes cluster needs: keys, the control
plane, etcd, the network, and each machine's Ignition or cloud-init config.

Exit status: 0 done; 1 differences found; 2 bad input, retrying will not help; 3 the
environment failed, retrying may help.`,
		Example: `  # Start a config, edit it, and render it
  render init > cluster.yaml
  render --config cluster.yaml --out assets

  # Bring the machines to that output
  render deploy --assets assets

  # Keep the secrets in an encrypted file; only the first render needs --new-secrets
  render --config cluster.yaml --out assets --secrets secrets.age --identity key.txt --new-secrets

  # Render an output without secrets, to commit and review
  render --config cluster.yaml --out review --review`,
		RunE: action(func(ctx context.Context) error { return o.run(ctx, streams) }),
	}
	o.flags(command, "where to write the output")
	versionFlag(command)
	return command
}

func (o *renderOptions) flags(command *cobra.Command, outUsage string) {
	configFlags(command, &o.config)
	dirFlag(command, &o.out, "out", outUsage)
	require(command, "out")
	o.secrets.add(command, "the cluster's secrets: a directory, or an encrypted FILE.age (default <out>/secrets)")
	command.Flags().BoolVar(&o.newSecrets, "new-secrets", false, "start a new cluster if there are no secrets")
	command.Flags().BoolVar(&o.review, "review", false,
		"an output to commit: no secrets, and node configs as plain files")
	allowFlag(command, &o.allow, append(slices.Clone(change.ChangePermits), change.Lockout))
	command.MarkFlagsMutuallyExclusive("review", "secrets")
	command.MarkFlagsMutuallyExclusive("review", "new-secrets")
	command.MarkFlagsMutuallyExclusive("review", "recipient")
}

func (o renderOptions) run(ctx context.Context, streams Streams) error {
	return o.withOutput(ctx, streams, outdir.Open, func(r rendered) error {
		warnings, err := o.effectsToWarnOf(r)
		if err != nil {
			return err
		}
		_, hadOutput := r.dir.EarlierRecord()
		changes, err := r.dir.Write(r.files)
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			streams.say("%s: warning: %s", o.out, warning)
		}
		o.report(streams, r.secrets, changes)
		// A node's own render finds the secrets in place, and so does a colleague's.
		if r.secrets.NewIdentity || o.review && !hadOutput {
			streams.say("\n%s", o.firstRender(r.config).nextSteps())
		}
		return nil
	})
}

// effectsToWarnOf is for whoever has not read the diff, which is gone once the directory is written.
func (o renderOptions) effectsToWarnOf(r rendered) ([]string, error) {
	if _, sameCluster := r.dir.EarlierRecord(); !sameCluster {
		return nil, nil
	}
	earlier, err := r.dir.Earlier()
	if err != nil {
		return nil, err
	}
	plan, err := change.Between(earlier, r.files, o.review)
	return append(diff.Losses(plan), plan.Warnings...), err
}

// rendered is an output in memory, and the locked directory that it is meant for.
type rendered struct {
	dir     *outdir.Dir
	files   asset.Set
	secrets *secrets.Update
	config  *config.Config
}

// opener is outdir.Open or outdir.Look.
type opener func(ctx context.Context, dir string, review bool, waiting func(dir string)) (*outdir.Dir, error)

// withOutput renders in memory, and calls use while the directory is locked.
func (o renderOptions) withOutput(ctx context.Context, streams Streams, open opener, use func(rendered) error) error {
	location, err := o.secrets.location(streams, o.allow)
	if err != nil {
		return err
	}
	o.config.keys = location.Keys
	l, err := o.config.load(!o.review, streams)
	if err != nil {
		return err
	}
	if err := outdir.CheckApart(o.out, o.secrets.path, l.inputs); err != nil {
		return err
	}
	dir, err := open(ctx, o.out, o.review, streams.waiting)
	if err != nil {
		return err
	}
	defer dir.Close()
	update, err := o.fillSecrets(ctx, dir, location, l)
	if err != nil {
		return err
	}
	if err := o.checkChange(dir, update, l, streams); err != nil {
		return err
	}
	files, err := l.plan.Files(update.Bundle)
	if err != nil {
		return err
	}
	return use(rendered{dir: dir, files: files, secrets: update, config: l.cluster.Config})
}

func (o renderOptions) fillSecrets(
	ctx context.Context, dir *outdir.Dir, location secrets.Location, l *loaded,
) (*secrets.Update, error) {
	if o.review {
		return &secrets.Update{Bundle: secrets.Placeholders(l.plan.Leaves())}, nil
	}
	source := outdir.SecretsSource{At: location, New: o.newSecrets, Unnamed: o.storeNearby()}
	return dir.Secrets(ctx, source, l.plan.Leaves(), l.issuer())
}

// storeNearby returns an encrypted store where the docs put it. A fresh clone has that and no output, so a render that
// forgets --secrets would start a new cluster.
func (o renderOptions) storeNearby() string {
	for _, beside := range []string{o.config.path, filepath.Clean(o.out)} {
		store := secrets.Location{Path: filepath.Join(filepath.Dir(beside), "secrets.age")}
		if store.Exists() && store.IsEncrypted() {
			return store.Path
		}
	}
	return ""
}

func (l *loaded) issuer() pki.Issuer {
	issuer := pki.Issuer{
		Algorithm: l.cluster.KeyAlgorithm,
		Lifetime:  time.Duration(l.cluster.CertLifetime),
		Now:       time.Now(),
	}
	if own := l.cluster.Config.PKI.CA; own != nil {
		issuer.Own = &own.OwnCA
	}
	return issuer
}

func (o renderOptions) secretsPath() string { return outdir.SecretsPath(o.out, o.secrets.path) }

func (o renderOptions) report(streams Streams, update *secrets.Update, changes outdir.Changes) {
	if update.NewIdentity {
		streams.say("created the cluster's secrets in %s", o.secretsPath())
	} else {
		for _, issued := range update.Issued {
			streams.say("issued %s: %s", issued.Name, issued.Reason)
		}
	}
	for _, name := range changes.Edited {
		streams.say("%s: warning: a change made by hand is undone; make it in the config or an overlay",
			filepath.Join(o.out, name))
	}
	for _, name := range changes.Foreign {
		streams.say("%s: warning: no render wrote this; it is left alone, but bootkube would apply it",
			filepath.Join(o.out, name))
	}
	if len(changes.Written)+len(changes.Removed) == 0 {
		streams.say("%s is up to date", o.out)
	} else {
		streams.say("%s: %d files written, %d removed", o.out, len(changes.Written), len(changes.Removed))
	}
}
