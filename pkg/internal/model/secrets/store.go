package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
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

// Stored is what a secrets directory holds.
type Stored struct {
	dir   string
	files asset.Set
	// Empty is true if the directory is missing, or holds no more than a killed first render leaves.
	Empty bool

	hasGitignore bool
}

// gitignore leaves the directory fit to commit once its keys are encrypted under other names.
const gitignore, gitignoreText = ".gitignore", "# Never commit these unencrypted.\n*.key\n"

// Read loads a secrets directory, which need not exist. It follows links, which is how
// Kubernetes and secret managers mount files.
func Read(dir string) (Stored, error) {
	s := Stored{dir: dir, files: asset.Set{}}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("reading the secrets: %w", err)
	}
	s.Empty = !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !slices.Contains([]string{durable.Staging, gitignore, "lost+found"}, e.Name())
	})
	s.hasGitignore = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == gitignore })
	names := []string{formatFile, rootPath(CAChain)}
	for _, name := range rootNames() {
		names = append(names, rootPath(name))
	}
	locked := os.DirFS(dir)
	for _, pattern := range []string{"/*.crt", "/*.key", "/nodes/*/*.crt", "/nodes/*/*.key"} {
		matches, _ := fs.Glob(locked, leavesDir+pattern) // the patterns are well formed
		names = append(names, matches...)
	}
	for _, name := range names {
		data, err := os.ReadFile(path.Join(dir, name))
		if err == nil {
			s.files[name] = asset.File{Data: data}
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EISDIR) {
			return s, fmt.Errorf("reading the secrets: %w", err)
		}
	}
	return s, nil
}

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

// HasRoots reports whether the directory holds an identity, whole or in part.
func (s Stored) HasRoots() bool {
	return slices.ContainsFunc(s.files.Paths(), func(name string) bool { return strings.HasPrefix(name, rootsDir+"/") })
}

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
		u.write = u.Roots()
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
		if _, wanted := u.files[name]; !wanted {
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
	if issuer.Own != nil && !r.cas[pki.KubernetesCA].Cert.Equal(issuer.Own.Chain[0]) {
		return nil, diag.Position{File: s.dir}.Errorf(
			"these secrets have another CA than pki.ca, and a cluster's CA is never replaced; " +
				"remove pki.ca, or start a new cluster with secrets of its own")
	}
	return r, nil
}

// Stage takes the disk space that Commit needs, and changes nothing else. Secrets that cannot be written, as on a
// read-only mount, serve as long as no certificate has to be issued.
func (u *Update) Stage(locked *durable.Dir) error {
	private := asset.Set{}
	for name, file := range u.write {
		private[name] = asset.File{Data: file.Data, Secret: true}
	}
	err := locked.Stage(private, 0o700)
	switch {
	case !IsReadOnly(err):
		return err
	case len(u.Issued) == 0:
		u.write = nil
		return nil
	case errors.Is(err, fs.ErrPermission):
		return err
	}
	return fmt.Errorf("the secrets in %s are on a read-only mount, and have to take a new %s (%s); "+
		"render once where they are writable", locked.Name(), u.Issued[0].Name, u.Issued[0].Reason)
}

// IsReadOnly reports whether an error comes from a directory that this process may not change.
func IsReadOnly(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}

// Commit stores what was staged. A new identity appears in one rename, after the ignore
// file and before any leaf. A kill between a leaf's two files only has that leaf issued again.
func (u *Update) Commit(locked *durable.Dir) error {
	var roots, others []string
	for _, name := range u.write.Paths() {
		if strings.HasPrefix(name, rootsDir+"/") {
			roots = append(roots, name)
		} else if name != gitignore {
			others = append(others, name)
		}
	}
	if _, staged := u.write[gitignore]; staged {
		if err := locked.Publish([]string{gitignore}, 0o700); err != nil {
			return err
		}
	}
	if len(roots) > 0 {
		if err := locked.PublishDir(rootsDir, roots); err != nil {
			return err
		}
	}
	if err := locked.Publish(others, 0o700); err != nil {
		return err
	}
	for name, file := range u.files {
		// A checkout or a decryption may have left a key readable. On a read-only
		// mount that cannot be fixed here, and is no reason to fail.
		info, err := locked.Lstat(name)
		othersCanRead := err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0
		if file.Secret && othersCanRead {
			_ = locked.Chmod(name, file.Mode())
		}
	}
	if err := locked.Delete(u.remove); !IsReadOnly(err) { // no output has a stale leaf, so it can wait
		return err
	}
	return nil
}
