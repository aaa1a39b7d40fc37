package secrets

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// recipientsFile lies inside the encryption, so that only someone who can read a store can add a reader to it.
const recipientsFile = ".age-recipients"

// encryptedFile keeps the secrets as a tar archive in an age file. The plaintext is only ever in memory, and each
// write replaces the whole file in one rename.
type encryptedFile struct {
	Location
	locked *durable.Dir
	name   string // in locked
	// inOutput is true if locked is the output directory.
	inOutput bool

	// These are empty if there is no file yet.
	ciphertext []byte
	files      asset.Set
	remembered agefile.Recipients

	// staged is nil unless a new file waits.
	staged *RecipientChange
}

func (f *encryptedFile) read() (Stored, error) {
	at := diag.Position{File: f.Path}
	var err error
	f.ciphertext, err = f.locked.ReadFile(f.name)
	if errors.Is(err, fs.ErrNotExist) {
		return newStored(f.Path, nil)
	}
	if err != nil {
		return Stored{}, fmt.Errorf("reading %s: %w", f.Path, err)
	}
	plaintext, err := f.Keys.Decrypt(f.Path, f.ciphertext)
	if err != nil {
		return Stored{}, err
	}
	f.files, err = extract(plaintext)
	if err != nil {
		return Stored{}, at.Errorf("this is not a store of secrets: %v", err)
	}
	f.remembered, err = f.recipientsIn(f.files)
	if err != nil {
		return Stored{}, err
	}
	stored, err := newStored(f.Path, f.files)
	if err == nil && !stored.HasRoots() {
		err = at.Errorf("this is not a store of secrets: its archive has no %s/ at the top", rootsDir)
	}
	return stored, err
}

func (f *encryptedFile) recipientsIn(files asset.Set) (agefile.Recipients, error) {
	list, present := files[recipientsFile]
	if !present {
		return nil, nil
	}
	return f.Keys.ParseRecipients(path.Join(f.Path, recipientsFile), list.Data)
}

func (f *encryptedFile) all() (asset.Set, error) { return edit{}.applyTo(f.files), nil }

func (f *encryptedFile) stage(e edit) error {
	next := e.applyTo(f.files)
	if list, present := f.files[recipientsFile]; present {
		next[recipientsFile] = list // only Recipients changes it
	}
	hasNewRecipients := len(f.Recipients) > 0 && !f.changeTo(f.Recipients).isEmpty()
	if editBetween(f.files, next).isEmpty() && !hasNewRecipients {
		return nil
	}
	recipients, err := f.nextRecipients(next)
	if err != nil {
		return err
	}
	change := f.changeTo(recipients)
	ciphertext, err := f.encrypt(next, recipients)
	if err != nil {
		return err
	}
	change.Opens, err = f.checkOpens(ciphertext)
	if err != nil {
		return err
	}
	err = f.hideStaging()
	if err == nil {
		err = f.locked.Stage(asset.Set{f.name: {Data: ciphertext, Secret: f.isPrivate()}}, 0o700)
	}
	if e.mayWait && !hasNewRecipients && isReadOnly(err) {
		return nil
	}
	f.staged = &change
	return err
}

// hideStaging keeps what a killed run leaves out of git. The ignore file is never published, and goes with the staging
// directory. In an output directory, that one's own ignore file does this.
func (f *encryptedFile) hideStaging() error {
	if f.inOutput {
		return nil
	}
	return f.locked.Stage(asset.Set{gitignore: {Data: []byte("*\n")}}, 0o700)
}

func (f *encryptedFile) changeTo(next agefile.Recipients) RecipientChange {
	return RecipientChange{Path: f.Path, Added: next.Without(f.remembered), Removed: f.remembered.Without(next)}
}

func (c RecipientChange) isEmpty() bool { return len(c.Added)+len(c.Removed) == 0 }

// nextRecipients returns those that were asked for, or else those that are remembered. A new store turns to the list
// in a directory that was unpacked, and then to the writer's own keys.
func (f *encryptedFile) nextRecipients(next asset.Set) (agefile.Recipients, error) {
	at := diag.Position{File: f.Path}
	switch {
	case len(f.Recipients) > 0:
		return f.Recipients, nil
	case len(f.remembered) > 0:
		return f.remembered, nil
	case f.files != nil:
		return nil, at.Errorf("this store has to change, and does not say who may read it; " +
			"name them all with --recipient")
	}
	recipients, err := f.recipientsIn(next)
	if err != nil || len(recipients) > 0 {
		return recipients, err
	}
	if own := f.Keys.Own(); len(own) > 0 {
		return own, nil
	}
	return nil, at.Errorf("a new store needs a --recipient for each public key that may read it")
}

func (f *encryptedFile) encrypt(files asset.Set, recipients agefile.Recipients) ([]byte, error) {
	files = maps.Clone(files)
	files[recipientsFile] = asset.File{Data: recipients.Text()}
	plaintext, err := archive(files)
	if err != nil {
		return nil, err
	}
	return agefile.Encrypt(f.Path, plaintext, recipients)
}

// checkOpens tries the writer's keys on the new file, since a plugin's public key cannot be told from its identity.
func (f *encryptedFile) checkOpens(ciphertext []byte) (bool, error) {
	if f.Keys.IsEmpty() {
		return false, nil
	}
	_, err := f.Keys.Decrypt(f.Path, ciphertext)
	switch {
	case !errors.Is(err, agefile.ErrNoMatch):
		return err == nil, err
	case f.AllowLockout:
		return false, nil
	}
	return false, diag.Position{File: f.Path}.Errorf("your own key is not among the recipients, " +
		"so you could not open this again; name everyone with --recipient, " +
		"or to hand the store over, add --allow lockout")
}

// isPrivate keeps the mode of a file that the user has closed to others.
func (f *encryptedFile) isPrivate() bool {
	info, err := f.locked.Stat(f.name)
	return err == nil && info.Mode().Perm()&0o077 == 0
}

func (f *encryptedFile) commit() error {
	if f.staged == nil {
		return nil
	}
	// git takes no lock, and a run may have waited long for a passphrase.
	if now, _ := f.locked.ReadFile(f.name); !bytes.Equal(now, f.ciphertext) {
		return fmt.Errorf("another program has changed %s during this run; run it again", f.Path)
	}
	if err := f.locked.Publish([]string{f.name}); err != nil {
		return err
	}
	if f.Reencrypted != nil && !f.staged.isEmpty() {
		f.Reencrypted(*f.staged)
	}
	return nil
}
