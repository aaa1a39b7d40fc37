// Package installed is what a node remembers of its installations: which files it has from its config, what the host
// had in their place, and what is left to do. `render install` writes it, and the guard finishes the work.
//
// Whoever changes any of it holds the lock. Reading needs none, since each file is replaced in one rename.
package installed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

const (
	// Dir has the journal, and is what is locked. The lock on paths.State would not do: a bootstrap holds it long.
	Dir = paths.Installed
	// JournalFile is missing on a node that only its first boot, or release 0.1.0, has set up.
	JournalFile = paths.InstallJournal
)

// Journal is what a node has to know besides its inventory. It only ever gains keys.
type Journal struct {
	// Unfinished is true from an installation's first write to its last.
	Unfinished bool `json:"unfinished,omitempty"`
	// Claimed are the paths, beyond the inventory's, that unfinished or partial installations may have written.
	Claimed []string `json:"claimed,omitempty"`
	// Links are those that installations have made to mask or to enable a unit, or taken away to disable one.
	Links []string `json:"links,omitempty"`
	// Retired are the files that the config no longer has, and that a pod may still name.
	Retired []string `json:"retired,omitempty"`
	// Owned are the files that an unfinished installation may have given an owner.
	Owned []string `json:"owned,omitempty"`
	// Restarts are the programs that still run with the old contents of a file.
	Restarts []string `json:"restarts,omitempty"`
}

// ReadJournal returns an empty journal if the node has none.
func ReadJournal(h host.Host) (Journal, error) {
	var journal Journal
	text, err := h.ReadFile(JournalFile)
	if errors.Is(err, fs.ErrNotExist) {
		return journal, nil
	}
	if err != nil {
		return journal, err
	}
	if err := yaml.Unmarshal(text, &journal); err != nil {
		return Journal{}, fmt.Errorf("%s is damaged; remove it, and install again: %w", JournalFile, err)
	}
	return journal, nil
}

// Write stores the journal, unless the node has it already. The caller holds the lock.
func (j Journal) Write(h host.Host) error {
	text, err := yaml.Marshal(j)
	if err != nil {
		return err
	}
	return writeIfChanged(h, JournalFile, text)
}

func writeIfChanged(h host.Host, name string, text []byte) error {
	current, _ := h.ReadFile(name) // one that cannot be read is replaced
	if bytes.Equal(current, text) {
		return nil
	}
	return h.WriteFile(name, text, 0o600)
}

// Lock waits for the right to change the node's files. Dir has to exist.
func Lock(ctx context.Context, h host.Host, waiting func()) (unlock func(), err error) {
	dir, err := h.Resolve(Dir)
	if err != nil {
		return nil, err
	}
	lock, err := durable.Lock(ctx, dir, waiting)
	if err != nil {
		return nil, err
	}
	return lock.Close, nil
}

// whenSettled calls work with the lock held. It does nothing while an installation is running, or if one was cut
// short: the files may not fit together then, and the guard must never wait.
func whenSettled(h host.Host, work func(Journal) error) error {
	if !h.Exists(JournalFile) {
		return nil
	}
	return unlessInstalling(h, work)
}

func unlessInstalling(h host.Host, work func(Journal) error) error {
	return UnlessLocked(h, func() error {
		journal, err := ReadJournal(h)
		if err != nil || journal.Unfinished {
			return err
		}
		return work(journal)
	})
}

// BetweenInstalls calls work unless an installation is running, or was cut short. A node that has only booted its
// config has had none.
func BetweenInstalls(h host.Host, work func() error) error {
	return unlessInstalling(h, func(Journal) error { return work() })
}

// UnlessLocked calls work, and keeps installations out meanwhile. It does nothing while one is running.
func UnlessLocked(h host.Host, work func() error) error {
	if !h.Exists(Dir) {
		return work()
	}
	dir, err := h.Resolve(Dir)
	if err != nil {
		return err
	}
	lock, err := durable.TryLock(dir)
	if lock == nil {
		return err
	}
	defer lock.Close()
	return work()
}

// ParseInventory returns the paths in the text of paths.Inventory.
func ParseInventory(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// Files returns, in order, the paths that the node has from its config, with the retired ones that are still there.
// A path is listed also if someone has deleted the file since.
func Files(h host.Host) ([]string, error) {
	inventory, err := h.ReadFile(paths.Inventory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	journal, err := ReadJournal(h)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(ParseInventory(inventory), journal.Claimed, journal.Retired)
	slices.Sort(files)
	return slices.Compact(files), nil
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}
