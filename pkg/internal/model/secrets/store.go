package secrets

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Update is the secrets for one render, and what must be stored to keep them.
type Update struct {
	*Bundle
	NewIdentity bool
	Issued      []Issued
	// History is the stored one. It is zero if there is none.
	History  record.History
	Warnings diag.Diagnostics

	apiNames []string
	write    asset.Set
	remove   []string
}

// Stored is what a render reads of a store.
type Stored struct {
	dir string // or the encrypted file
	// files has all of roots/, the leaves and the history.
	files asset.Set
	// Empty is true if the store is missing, or holds no more than a killed first render leaves.
	Empty bool

	hasGitignore bool
}

// gitignore leaves the directory fit to commit once its keys are encrypted under other names.
const gitignore, gitignoreText = ".gitignore", "# Never commit these unencrypted.\n*.key\n"

// Nearby returns the secrets directory that dir is probably a slip for: the one in it, or one that holds it.
func Nearby(dir string) (string, bool) {
	for _, relative := range []string{asset.Secrets, "..", "../.."} {
		other := path.Join(dir, relative)
		if _, err := os.Stat(path.Join(other, formatFile)); err == nil {
			return other, true
		}
	}
	return "", false
}

// HasRoots reports whether the store holds an identity, whole or in part.
func (s Stored) HasRoots() bool { return slices.ContainsFunc(s.files.Paths(), isRoot) }

// Fill returns the secrets for these leaves, reusing all that it can. If no root at
// all is stored it makes a new identity; whether that is wanted is for the caller to say.
func (s Stored) Fill(leaves []pki.Leaf, issuer pki.Issuer) (*Update, error) {
	r, err := s.roots(issuer)
	if err != nil {
		return nil, err
	}
	bundle, err := r.bundle()
	if err != nil {
		return nil, err
	}
	issued, err := bundle.fillLeaves(s.files, leaves, issuer)
	if err != nil {
		return nil, err
	}
	u := &Update{Bundle: bundle, NewIdentity: !s.HasRoots(), Issued: issued, write: asset.Set{}}
	u.Warnings = r.expiryWarnings(s.dir, issuer)
	if u.NewIdentity {
		u.write = u.Roots(record.Roots...)
		if !s.hasGitignore {
			u.write[gitignore] = asset.File{Data: []byte(gitignoreText)}
		}
	} else {
		u.apiNames = s.apiNames()
		u.History, err = s.history()
		if err != nil {
			return nil, err
		}
	}
	for _, issued := range u.Issued {
		cert := path.Join(leavesDir, issued.Name)
		key := strings.TrimSuffix(cert, ".crt") + ".key"
		u.write[cert] = u.files[cert]
		u.write[key] = u.files[key]
	}
	for _, name := range s.files.Paths() {
		if _, wanted := u.files[name]; !wanted && isLeaf(name) {
			u.remove = append(u.remove, name)
		}
	}
	return u, nil
}

func (s Stored) roots(issuer pki.Issuer) (*roots, error) {
	if !s.HasRoots() {
		return newRoots(issuer)
	}
	r, err := readRoots(s.dir, s.files, issuer.Now)
	if err != nil {
		return nil, err
	}
	isOwn := func(v *version) bool { return v.ca.Cert.Equal(issuer.Own.Chain[0]) }
	if issuer.Own != nil && !slices.ContainsFunc(r.keyrings[record.CARoot].trusted, isOwn) {
		return nil, diag.Position{File: s.dir}.Errorf(
			"these secrets have another CA than pki.ca; give pki.ca the cluster's CA or remove it, " +
				"or to move the cluster to this one, run `render rotate ca` with --config")
	}
	return r, nil
}

// checkRoots finds roots that are missing or damaged. Expired ones pass, since they are still a cluster's.
func (s Stored) checkRoots() error {
	_, err := readRoots(s.dir, s.files, time.Time{})
	return err
}

// Stage takes the disk space that Commit needs, and changes nothing else. Secrets that cannot be written, as on a
// read-only mount, serve as long as no certificate has to be issued.
func (u *Update) Stage(store *Store) error {
	err := store.medium.stage(edit{write: u.write, remove: u.remove, mayWait: len(u.Issued) == 0})
	if errors.Is(err, syscall.EROFS) && len(u.Issued) > 0 {
		return fmt.Errorf("the secrets in %s are on a read-only mount, and have to take a new %s (%s); "+
			"render once where they are writable", store.dir, u.Issued[0].Name, u.Issued[0].Reason)
	}
	return err
}

// Commit stores what was staged.
func (u *Update) Commit(store *Store) error { return store.medium.commit() }
