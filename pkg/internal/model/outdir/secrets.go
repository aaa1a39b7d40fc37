package outdir

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// SecretsSource says where the secrets are.
type SecretsSource struct {
	// At has no path for secrets/ in the output directory.
	At secrets.Location
	// New permits a new identity where there is none, and an output to change its identity.
	New bool
	// Unnamed is an encrypted store that the user has probably forgotten to name, or empty.
	Unnamed string
}

// SecretsPath returns where the secrets of the output in out are. named may be empty.
func SecretsPath(out, named string) string { return cmp.Or(named, filepath.Join(out, asset.Secrets)) }

// Secrets locks and loads the secrets, and issues in memory what is lacking. A new
// identity is made unasked only for a directory that has never had one.
func (d *Dir) Secrets(
	ctx context.Context, source SecretsSource, leaves []pki.Leaf, issuer pki.Issuer,
) (*secrets.Update, error) {
	stored, err := d.lockSecrets(ctx, source)
	if err != nil {
		return nil, err
	}
	d.secrets, err = stored.Fill(leaves, issuer)
	if err != nil {
		return nil, err
	}
	if other := differing(d.earlier.Identity, d.secrets.Identity()); len(other) > 0 && !source.New {
		return nil, diag.Position{File: SecretsPath(d.name, source.At.Path)}.Errorf(
			"%s was rendered with other secrets (%s differ); use the cluster's own, "+
				"or add --new-secrets to make this the output of another cluster",
			d.name, strings.Join(other, ", "))
	}
	return d.secrets, nil
}

func (d *Dir) lockSecrets(ctx context.Context, source SecretsSource) (secrets.Stored, error) {
	location := source.At
	location.Path = SecretsPath(d.name, source.At.Path)
	location.Waiting = d.waiting
	if !location.Exists() {
		// Checked before the lock as well, so that a refusal creates no directory.
		none := secrets.Stored{Empty: true}
		if err := d.checkFound(none, source); err != nil || d.readOnly {
			return none, err
		}
	}
	var err error
	d.store, err = location.Lock(ctx, d.locked)
	if err != nil {
		return secrets.Stored{}, err
	}
	return d.store.Stored, d.checkFound(d.store.Stored, source)
}

// checkFound refuses a store that has no roots, unless a new identity is wanted.
func (d *Dir) checkFound(stored secrets.Stored, source SecretsSource) error {
	const remedy = "or add --new-secrets to start a new cluster"
	place := SecretsPath(d.name, source.At.Path)
	isNamed := source.At.Path != ""
	nearby, isSlip := secrets.Nearby(place)
	switch at := (diag.Position{File: place}); {
	case stored.HasRoots():
	case isSlip && isNamed:
		return at.Errorf("this is not a secrets directory, but %s is", nearby)
	case source.New:
	case !stored.Empty:
		return at.Errorf("this directory holds files, but no roots/ with the cluster's CAs; "+
			"restore or decrypt them, %s", remedy)
	case isNamed:
		return at.Errorf("there are no secrets here; restore or decrypt them, %s", remedy)
	case source.Unnamed != "":
		return at.Errorf("there are no secrets here; did you mean --secrets %s? Name that, %s", source.Unnamed, remedy)
	case len(d.earlier.Identity) > 0:
		return at.Errorf("the secrets that %s was rendered with are not here; "+
			"restore them, name their directory or file with --secrets, %s", d.name, remedy)
	}
	return nil
}

func differing(earlier, now map[string]string) []string {
	names := slices.Sorted(maps.Keys(earlier))
	return slices.DeleteFunc(names, func(name string) bool { return earlier[name] == now[name] })
}
