package accounts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
)

// journalFile is there from before keys are taken out until a login has worked without them.
const journalFile = sshkeys.RecordFile + ".undo"

func (u user) writeJournal(edits []sshkeys.Edit) error {
	text, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	return u.host.WriteFile(journalFile, text, 0o600)
}

// rollBack takes back the journal's edits, however many of them were made.
func (u user) rollBack() error {
	text, err := u.host.ReadFile(journalFile)
	if err != nil {
		return err
	}
	var edits []sshkeys.Edit
	if err := json.Unmarshal(text, &edits); err != nil {
		return fmt.Errorf("%s is damaged; check the user's SSH keys, and remove it: %w", journalFile, err)
	}
	for _, edit := range edits {
		current, err := u.host.ReadFile(edit.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		restored := edit.Undo(current)
		if bytes.Equal(restored, current) {
			continue
		}
		if err := u.write(edit.Path, restored); err != nil {
			return err
		}
	}
	return u.host.Remove(journalFile)
}
