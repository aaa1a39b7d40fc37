package outdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// ErrNotRendered means that a directory holds no whole output.
var ErrNotRendered = errors.New("it is not rendered yet, or its last render was cut off")

// Read returns the files of a whole, real output, each checked against SHA256SUMS. If
// directories are given, it returns only the files in those.
func Read(ctx context.Context, dir string, waiting func(dir string), only ...string) (asset.Set, error) {
	at := diag.Position{File: dir}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, at.Errorf("this is a file; expected the directory that a render has written")
	}
	locked, err := durable.Lock(ctx, dir, func() { waiting(dir) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, at.Errorf("there is no such directory")
	} else if err != nil {
		return nil, err
	}
	defer locked.Close()
	earlier, err := readJournal(locked)
	if err != nil {
		return nil, err
	}
	list, err := locked.ReadFile(asset.Checksums)
	switch {
	case earlier.Review:
		return nil, at.Errorf("this is a review output, which has no keys; render without --review")
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s has no %s: %w", dir, asset.Checksums, ErrNotRendered)
	case err != nil:
		return nil, err
	}

	if encrypted := refuseCiphertext(filepath.Join(dir, asset.Checksums), list); encrypted != nil {
		return nil, encrypted
	}

	files := asset.Set{}
	sums := parseChecksums(list)
	var diagnostics diag.Diagnostics
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		top, _, _ := strings.Cut(name, "/")
		unwanted := len(only) > 0 && !slices.Contains(only, top)
		if unwanted || name == gitignore { // copying a directory often leaves .gitignore behind
			continue
		}
		data, err := locked.ReadFile(name)
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("reading %s: %w", dir, err)
		}
		files[name] = asset.File{Data: data}
		if err != nil || checksum(data) != sums[name] {
			file := diag.Position{File: filepath.Join(dir, name)}
			found := file.Errorf("this is missing, or not as it was rendered; render again")
			if encrypted := refuseCiphertext(file.File, data); encrypted != nil {
				found = encrypted
			}
			diagnostics = append(diagnostics, found...)
		}
	}
	return files, diagnostics.Err()
}
