package secrets

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// Store is secrets of either kind, as they were when it took their lock. It is good for one write.
type Store struct {
	Stored
	medium     medium
	locked     *durable.Dir
	sharesLock bool
}

// medium is a directory or an encrypted file. stage takes the disk space for an edit and changes nothing, and
// commit puts in place whatever stage has prepared.
type medium interface {
	all() (asset.Set, error)
	stage(edit) error
	commit() error
}

// edit is a change to a store's files.
type edit struct {
	write  asset.Set
	remove []string
	// mayWait is true if the secrets serve without it, so that it is dropped where they cannot be written.
	mayWait bool
}

func (e edit) applyTo(files asset.Set) asset.Set {
	next := asset.Set{}
	maps.Copy(next, files)
	maps.Copy(next, e.write)
	for _, name := range e.remove {
		delete(next, name)
	}
	return next
}

// editBetween returns what makes one set of files of another.
func editBetween(now, next asset.Set) edit {
	e := edit{write: asset.Set{}}
	for name, file := range next {
		if old, present := now[name]; !present || !bytes.Equal(old.Data, file.Data) {
			e.write[name] = file
		}
	}
	for _, name := range now.Paths() {
		if _, kept := next[name]; !kept {
			e.remove = append(e.remove, name)
		}
	}
	return e
}

func (e edit) isEmpty() bool { return len(e.write)+len(e.remove) == 0 }

// Files returns every file by its path in a secrets directory, also those that no render reads.
// The caller may change the set.
func (s *Store) Files() (asset.Set, error) { return s.medium.all() }

// Replace brings the store to exactly these files, and touches none if they are what it has. After a kill, roots/ is
// wholly the old or wholly the new; in a directory, the other files follow it one by one.
func (s *Store) Replace(files asset.Set) (err error) {
	now, err := s.Files()
	if err != nil {
		return err
	}
	if err := s.Discard(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Discard()) }()
	if err := s.medium.stage(editBetween(now, files)); err != nil {
		return err
	}
	return s.medium.commit()
}

// Recipients returns those that an encrypted store remembers.
func (s *Store) Recipients() agefile.Recipients {
	if file, isEncrypted := s.medium.(*encryptedFile); isEncrypted {
		return file.remembered
	}
	return nil
}

// Discard drops whatever is staged, by this run or by one that was killed.
func (s *Store) Discard() error {
	if err := s.locked.Discard(); !isReadOnly(err) { // they may have been copied with what a killed run left
		return err
	}
	return nil
}

// Close gives up the lock.
func (s *Store) Close() {
	if !s.sharesLock {
		s.locked.Close()
	}
}

// isReadOnly reports whether an error comes from a directory that this process may not change.
func isReadOnly(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}
