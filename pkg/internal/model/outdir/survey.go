package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/ciphertext"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// foundFile is anything but a directory, at a place where a render might write.
type foundFile struct {
	path string
	mode fs.FileMode
	// isCurrent is true if it already has the contents that the output has for it.
	isCurrent bool
	// isEdited is true if the last render wrote other contents.
	isEdited bool
	// encrypted is set if the user has encrypted what a render wrote.
	encrypted diag.Diagnostics
}

// survey compares what the directory has with the files, and returns it in order.
func (d *Dir) survey(files asset.Set) ([]foundFile, error) {
	var found []foundFile
	for _, top := range slices.Concat(topFiles, asset.Dirs) {
		part, err := d.surveyTop(top, files)
		if err != nil {
			return nil, err
		}
		found = append(found, part...)
	}
	slices.SortFunc(found, func(a, b foundFile) int { return strings.Compare(a.path, b.path) })
	return found, nil
}

func (d *Dir) surveyTop(top string, files asset.Set) ([]foundFile, error) {
	info, err := d.locked.Lstat(top)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", d.name, err)
	case info.IsDir() && !isOutput(top):
		return durable.Walk(d.locked, top, func(entry durable.Entry) (foundFile, error) {
			return d.inspect(entry.Path, entry.Mode, entry.Read, files)
		})
	}
	f, err := d.inspect(top, info.Mode(), func() ([]byte, error) { return d.locked.ReadFile(top) }, files)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", d.name, err)
	}
	return []foundFile{f}, nil
}

// inspect reads only a file that this render or the last one names.
func (d *Dir) inspect(name string, mode fs.FileMode, read func() ([]byte, error), files asset.Set) (foundFile, error) {
	f := foundFile{path: name, mode: mode}
	file, wanted := files[name]
	owned := d.earlier.lists(name)
	var data []byte
	if mode.IsRegular() && (wanted || owned) {
		onDisk, err := read()
		if err != nil {
			return f, err
		}
		data = d.asRendered(name, onDisk)
		f.isCurrent = wanted && bytes.Equal(data, file.Data)
	}
	if f.isCurrent || !owned {
		return f, nil
	}
	sum, listed := d.recordedSums()[name]
	if sum == checksum(data) {
		return f, nil
	}
	f.isEdited = listed
	// The list may be missing, or encrypted itself. Then only the new contents tell ciphertext that a render wrote.
	if listed || ciphertext.Refuse(file.Data) == nil {
		f.encrypted = refuseCiphertext(path.Join(d.name, name), data)
	}
	return f, nil
}
