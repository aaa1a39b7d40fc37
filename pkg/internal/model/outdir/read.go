package outdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// Read returns the files of a whole, real output, each checked against SHA256SUMS. If
// directories are given, it returns only the files in those.
func Read(ctx context.Context, dir string, waiting func(dir string), folders ...string) (asset.Set, error) {
	at := diag.Position{File: dir}
	folder, err := durable.Lock(ctx, dir, func() { waiting(dir) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, at.Errorf("there is no such directory")
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	earlier, err := readJournal(folder)
	if err != nil {
		return nil, err
	}
	list, err := folder.ReadFile(asset.Checksums)
	switch {
	case earlier.Review:
		return nil, at.Errorf("this is a review output, which has no keys; render without --review")
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s has no %s: it is not rendered yet, or its last render was cut off", dir, asset.Checksums)
	case err != nil:
		return nil, err
	}

	files, sums := asset.Set{}, parseChecksums(list)
	var diagnostics diag.Diagnostics
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		top, _, _ := strings.Cut(name, "/")
		if name == gitignore || len(folders) > 0 && !slices.Contains(folders, top) { // copying often leaves the first behind
			continue
		}
		data, err := folder.ReadFile(name)
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("reading %s: %w", dir, err)
		}
		if files[name] = (asset.File{Data: data}); err != nil || checksum(data) != sums[name] {
			diagnostics = append(diagnostics, diag.Position{File: filepath.Join(dir, name)}.Errorf("this is missing, or not as it was rendered; render again")...)
		}
	}
	return files, diagnostics.Err()
}
