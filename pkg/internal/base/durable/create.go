package durable

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// CreateAndLock is Lock for a directory that the user has named. If that is missing, it is made with exactly this mode.
func CreateAndLock(ctx context.Context, dir string, mode fs.FileMode, waiting func()) (*Dir, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, mode); err != nil {
			return nil, err
		}
		if err := os.Chmod(dir, mode); err != nil {
			return nil, err
		}
	}
	if info, err := os.Stat(dir); errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
		return nil, diag.Position{File: dir}.Errorf("expected a directory, but a file is in the way")
	}
	return Lock(ctx, dir, waiting)
}
