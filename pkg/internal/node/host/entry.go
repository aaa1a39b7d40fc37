package host

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"

	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// Entry is a file or a symbolic link, with what it takes to put it back as it was.
type Entry struct {
	Mode fs.FileMode
	// Owner is nil for an entry that is to be this process's.
	Owner *durable.Owner
	// Data is a file's contents, or a link's target.
	Data []byte
}

// Link returns the entry of a symbolic link.
func Link(target string) Entry { return Entry{Mode: fs.ModeSymlink, Data: []byte(target)} }

// IsLink is false of a regular file.
func (e Entry) IsLink() bool { return e.Mode.Type() == fs.ModeSymlink }

// Equal reports whether two entries are alike in every way. One with no owner matches any.
func (e Entry) Equal(other Entry) bool {
	sameOwner := e.Owner == nil || other.Owner == nil || *e.Owner == *other.Owner
	return e.Mode == other.Mode && sameOwner && bytes.Equal(e.Data, other.Data)
}

// ReadEntry returns what is under a name. It does not follow a link, and fails for a directory or a device.
func (h Host) ReadEntry(name string) (Entry, error) {
	target, err := h.Path(name)
	if err != nil {
		return Entry{}, err
	}
	info, err := os.Lstat(target)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Mode: info.Mode(), Owner: ownerOf(info)}
	switch {
	case entry.IsLink():
		entry.Mode = fs.ModeSymlink // its permissions mean nothing, and cannot be set
		leadsTo, err := os.Readlink(target)
		entry.Data = []byte(leadsTo)
		return entry, err
	case entry.Mode.IsRegular():
		entry.Data, err = os.ReadFile(target)
		return entry, err
	}
	return Entry{}, fmt.Errorf("%s is neither a file nor a link", name)
}

// WriteEntry replaces what is under a name in one rename, and creates the directories above it.
func (h Host) WriteEntry(name string, entry Entry) error {
	target, err := h.pathToChange(name)
	if err != nil {
		return err
	}
	if entry.IsLink() {
		return durable.WriteLink(target, string(entry.Data), entry.Owner)
	}
	return durable.WriteOwnedFile(target, entry.Data, entry.Mode, entry.Owner)
}
