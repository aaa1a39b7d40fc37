package outdir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

const (
	journalFile   = ".render-journal"
	journalFormat = 1
)

// journal lists the files that a render may replace or delete. It is kept apart
// from SHA256SUMS, which is absent while the output changes.
type journal struct {
	Format int  `json:"format"`
	Review bool `json:"review,omitempty"`
	// Identity has a fingerprint of each root that the output was rendered with.
	Identity map[string]string `json:"identity,omitempty"`
	Files    []string          `json:"files"`
	// Inventory stands for inventory.json, on disk only. 0.1.0 would take that name among the files for damage.
	Inventory bool `json:"inventory,omitempty"`
	// Secret is absent in a review output, and in a directory that 0.1.0 wrote last.
	Secret secrecy `json:"secret,omitempty"`
}

// readJournal returns the zero journal for a directory that no render has written to.
func readJournal(locked *durable.Dir) (journal, error) {
	var j journal
	data, err := locked.ReadFile(journalFile)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return j, fmt.Errorf("reading %s: %w", locked.Name(), err)
	}
	at := diag.Position{File: path.Join(locked.Name(), journalFile)}
	if err := refuseCiphertext(at.File, data).Err(); err != nil {
		return j, err
	}
	err = json.Unmarshal(data, &j)
	if j.Inventory {
		j.Files = append(j.Files, asset.Inventory)
	}
	slices.Sort(j.Files)
	hasStrayPath := slices.ContainsFunc(j.Files, func(name string) bool { return !isOutput(name) })
	switch {
	case j.Format > journalFormat:
		return j, at.Errorf("a newer renderer wrote this directory; use that version")
	case err != nil || j.Format != journalFormat || hasStrayPath:
		return j, at.Errorf("this list of rendered files is damaged; restore it, "+
			"or remove everything in the directory but %s/ and render again", asset.Secrets)
	}
	return j, nil
}

// isOutput reports whether any render could have written this path.
func isOutput(name string) bool {
	top, _, nested := strings.Cut(name, "/")
	if nested {
		return fs.ValidPath(name) && slices.Contains(asset.Dirs, top)
	}
	return slices.Contains(topFiles, name)
}

func (j journal) lists(name string) bool { return contains(j.Files, name) }

func (j journal) equal(other journal) bool {
	sameKind := j.Format == other.Format && j.Review == other.Review
	sameSecrets := maps.Equal(j.Identity, other.Identity) && maps.EqualFunc(j.Secret, other.Secret, slices.Equal)
	return sameKind && sameSecrets && slices.Equal(j.Files, other.Files)
}

func (j journal) file() asset.File {
	j.Inventory = slices.Contains(j.Files, asset.Inventory)
	j.Files = slices.DeleteFunc(slices.Clone(j.Files), func(name string) bool { return name == asset.Inventory })
	data, _ := json.MarshalIndent(j, "", "  ") // strings and numbers always marshal
	return asset.File{Data: append(data, '\n')}
}
