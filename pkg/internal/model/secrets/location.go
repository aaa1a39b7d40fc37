package secrets

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// Location says where secrets are kept: in a directory, or in one file that is encrypted with age.
type Location struct {
	Path string
	// Waiting is called if another run holds the lock.
	Waiting func(path string)

	// The rest is for an encrypted store.
	Keys *agefile.Keyring
	// Recipients, if there are any, replace those that the store remembers.
	Recipients agefile.Recipients
	// AllowLockout permits writing a store that none of Keys opens.
	AllowLockout bool
	// Reencrypted is called once the store has been written for other recipients than before.
	Reencrypted func(RecipientChange)
}

// RecipientChange says who has gained and who has lost access to an encrypted store.
type RecipientChange struct {
	Path           string
	Added, Removed agefile.Recipients
	// Opens is true if one of the run's own keys has opened the new file.
	Opens bool
}

// IsEncrypted reports whether the store is an age file. A directory stays one, whatever its name.
func (l Location) IsEncrypted() bool {
	info, err := os.Stat(l.Path)
	isDir := err == nil && info.IsDir()
	return agefile.HasExtension(l.Path) && !isDir
}

// Exists reports whether there is anything at the path.
func (l Location) Exists() bool {
	_, err := os.Stat(l.Path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Open locks and reads secrets that exist.
func (l Location) Open(ctx context.Context) (*Store, error) {
	if !l.Exists() {
		return nil, l.noSecrets()
	}
	store, err := l.Lock(ctx, nil)
	if err != nil {
		return nil, err
	}
	if !store.HasRoots() {
		store.Close()
		return nil, l.noSecrets()
	}
	return store, nil
}

func (l Location) noSecrets() error {
	at := diag.Position{File: l.Path}
	if nearby, isSlip := Nearby(l.Path); isSlip {
		return at.Errorf("this is not a secrets directory, but %s is", nearby)
	}
	return at.Errorf("there are no secrets here")
}

// Lock is Open for a store that may be new, and creates the directory for it. held is a lock that the caller has
// already, or nil; the store shares it if it lies in that directory.
func (l Location) Lock(ctx context.Context, held *durable.Dir) (*Store, error) {
	if l.IsEncrypted() {
		return l.lockFile(ctx, held)
	}
	at := diag.Position{File: l.Path}
	if info, err := os.Stat(l.Path); err == nil && !info.IsDir() {
		return nil, at.Errorf("expected a directory, or an encrypted store whose name ends in .age")
	}
	if entries, _ := os.ReadDir(l.Path); len(entries) == 0 && agefile.HasExtension(filepath.Clean(l.Path)) {
		return nil, at.Errorf("this names a directory, in which secrets would not be encrypted; " +
			"an encrypted store is a file, with no / after its name. " +
			"Docker makes a directory of a file to mount that is not there")
	}
	if len(l.Recipients) > 0 {
		return nil, at.Errorf("--recipient is for an encrypted store, whose name ends in .age; " +
			"`render secrets pack` makes one of a directory")
	}
	locked, err := durable.CreateAndLock(ctx, l.Path, 0o700, l.waiting)
	if err != nil {
		return nil, err
	}
	stored, err := readDir(l.Path)
	if err != nil {
		locked.Close()
		return nil, err
	}
	return &Store{Stored: stored, locked: locked, medium: &directory{locked: locked, stored: stored}}, nil
}

// lockFile locks the directory that holds the file, since each write puts another file in its place.
func (l Location) lockFile(ctx context.Context, held *durable.Dir) (*Store, error) {
	target, err := l.followLink()
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(target)
	l.Keys = cmp.Or(l.Keys, &agefile.Keyring{})
	store := &Store{locked: held, sharesLock: isSameDir(dir, held)}
	if !store.sharesLock {
		store.locked, err = durable.CreateAndLock(ctx, dir, 0o755, l.waiting)
		if err != nil {
			return nil, err
		}
	}
	file := &encryptedFile{Location: l, locked: store.locked, name: filepath.Base(target), inOutput: store.sharesLock}
	store.medium = file
	store.Stored, err = file.read()
	if err != nil {
		store.Close()
		return nil, err
	}
	return store, nil
}

// followLink returns the file that has to be replaced, so that a link to it stays a link.
func (l Location) followLink() (string, error) {
	info, err := os.Lstat(l.Path)
	isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
	if !isLink {
		return l.Path, nil
	}
	target, err := filepath.EvalSymlinks(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", diag.Position{File: l.Path}.Errorf("this is a link to a file that is not there")
	}
	return target, err
}

func isSameDir(dir string, held *durable.Dir) bool {
	if held == nil {
		return false
	}
	a, errA := os.Stat(dir)
	b, errB := held.Stat(".")
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func (l Location) waiting() {
	if l.Waiting != nil {
		l.Waiting(l.Path)
	}
}
