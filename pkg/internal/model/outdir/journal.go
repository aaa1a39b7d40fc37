package outdir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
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
// from SHA256SUMS, which is withdrawn while the output changes.
type journal struct {
	Format int  `json:"format"`
	Review bool `json:"review,omitempty"`
	// Identity has a fingerprint of each root that the output was rendered with.
	Identity map[string]string `json:"identity,omitempty"`
	Files    []string          `json:"files"`
}

// readJournal returns the zero journal for a directory that no render has written to.
func readJournal(folder *durable.Dir) (journal, error) {
	var j journal
	data, err := folder.ReadFile(journalFile)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return j, fmt.Errorf("reading %s: %w", folder.Name(), err)
	}
	at := diag.Position{File: path.Join(folder.Name(), journalFile)}
	switch err := json.Unmarshal(data, &j); {
	case j.Format > journalFormat:
		return j, at.Errorf("a newer renderer wrote this directory; use that version")
	case err != nil || j.Format != journalFormat || slices.ContainsFunc(j.Files, func(name string) bool { return !isOutput(name) }):
		return j, at.Errorf("this list of rendered files is damaged; restore it, or remove everything in the directory but %s/ and render again", asset.Secrets)
	}
	return j, nil
}

// isOutput reports whether any render could have written this path.
func isOutput(name string) bool {
	top, _, nested := strings.Cut(name, "/")
	if nested {
		return fs.ValidPath(name) && slices.Contains(asset.Dirs, top)
	}
	return name == asset.Images || name == asset.Checksums || name == gitignore
}

func (j journal) file() asset.File {
	data, _ := json.MarshalIndent(j, "", "  ") // strings and numbers always marshal
	return asset.File{Data: append(data, '\n')}
}
