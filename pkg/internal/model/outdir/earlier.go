package outdir

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Look is Open for a run that changes nothing. The directory need not exist.
func Look(ctx context.Context, dir string, review bool, waiting func(dir string)) (*Dir, error) {
	d := &Dir{name: dir, review: review, waiting: waiting, readOnly: true}
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d, nil
	case errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir():
		return nil, diag.Position{File: dir}.Errorf("expected a directory, but a file is in the way")
	}
	d.locked, err = durable.Lock(ctx, dir, func() { waiting(dir) })
	if err != nil {
		return nil, err
	}
	return d.opened()
}

// Earlier returns the files of the last render as they are now, without those that describe the directory
// itself. Each says what is secret in it. They can be read for as long as the directory is open and unchanged.
func (d *Dir) Earlier() (asset.Source, error) {
	source := earlierFiles{d}
	if d.earlier.Secret != nil || d.earlier.Review {
		return source, nil
	}
	files, err := source.Read(source.Paths())
	secrecyOfFirstRelease(files).mark(files)
	return files, err
}

type earlierFiles struct{ dir *Dir }

func (e earlierFiles) Paths() []string {
	return slices.DeleteFunc(slices.Clone(e.dir.earlier.Files), func(name string) bool {
		return name == gitignore || name == asset.Checksums
	})
}

func (e earlierFiles) Read(paths []string) (asset.Set, error) {
	if len(paths) == 0 { // the directory may not exist
		return asset.Set{}, nil
	}
	files, err := e.dir.locked.ReadFiles(paths)
	for name, file := range files {
		files[name] = asset.File{Data: e.dir.asRendered(name, file.Data)}
	}
	e.dir.earlier.Secret.mark(files)
	return files, err
}

// EarlierRecord returns what the last render said of its cluster. There is none if this render has other
// secrets, and so is of another cluster.
func (d *Dir) EarlierRecord() (record.Record, bool) {
	if len(d.earlier.Files) == 0 || d.secrets != nil && !maps.Equal(d.earlier.Identity, d.secrets.Identity()) {
		return record.Record{}, false
	}
	rec, err := d.earlierRecord()
	return rec, err == nil
}

func (d *Dir) readRecord() (record.Record, error) {
	text, _ := d.locked.ReadFile(asset.Record) // without it there is nothing to compare with
	return record.InManifest(text)
}
