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
	Dir string // empty for secrets/ in the output directory
	// New permits a new identity where there is none, and an output to change its identity.
	New bool
}

// Path returns where the secrets of the output in out are.
func (s SecretsSource) Path(out string) string {
	return cmp.Or(s.Dir, filepath.Join(out, asset.Secrets))
}

// Secrets locks and loads the secrets, and issues in memory what is lacking. A new
// identity is made unasked only for a directory that has never had one.
func (d *Dir) Secrets(
	ctx context.Context, source SecretsSource, leaves []pki.Leaf, issuer pki.Issuer,
) (*secrets.Update, error) {
	dir := source.Path(d.name)
	// Checked before the lock as well, so that a refusal creates no directory.
	if _, err := d.readSecrets(dir, source); err != nil {
		return nil, err
	}
	var err error
	if !d.readOnly {
		d.secretsDir, err = createAndLock(ctx, dir, 0o700, d.waiting)
		if err != nil {
			return nil, err
		}
	}
	stored, err := d.readSecrets(dir, source)
	if err != nil {
		return nil, err
	}
	d.secrets, err = stored.Fill(leaves, issuer)
	if err != nil {
		return nil, err
	}
	if other := differing(d.earlier.Identity, d.secrets.Identity()); len(other) > 0 && !source.New {
		return nil, diag.Position{File: dir}.Errorf(
			"%s was rendered with other secrets (%s differ); use the cluster's own, "+
				"or add --new-secrets to make this the output of another cluster",
			d.name, strings.Join(other, ", "))
	}
	return d.secrets, nil
}

func (d *Dir) readSecrets(dir string, source SecretsSource) (secrets.Stored, error) {
	stored, err := secrets.Read(dir)
	const remedy = "or add --new-secrets to start a new cluster"
	nearby, isSlip := secrets.Nearby(dir)
	switch at := (diag.Position{File: dir}); {
	case err != nil || stored.HasRoots():
		return stored, err
	case isSlip && source.Dir != "":
		return stored, at.Errorf("this is not a secrets directory, but %s is", nearby)
	case source.New:
	case !stored.Empty:
		return stored, at.Errorf("this directory holds files, but no roots/ with the cluster's CAs; "+
			"restore or decrypt them, %s", remedy)
	case source.Dir != "":
		return stored, at.Errorf("there are no secrets here; restore or decrypt them, %s", remedy)
	case len(d.earlier.Identity) > 0:
		return stored, at.Errorf("the secrets that %s was rendered with are not here; "+
			"restore them, name their directory with --secrets, %s", d.name, remedy)
	}
	return stored, nil
}

func differing(earlier, now map[string]string) []string {
	names := slices.Sorted(maps.Keys(earlier))
	return slices.DeleteFunc(names, func(name string) bool { return earlier[name] == now[name] })
}
