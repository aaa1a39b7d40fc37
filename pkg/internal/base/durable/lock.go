// Package durable changes files so that a kill, a power cut or a full disk leaves
// each either as it was or as it should be.
package durable

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Dir is an open directory that no other holder of its lock is changing.
// Nothing done through it can reach outside it, by a link or otherwise.
type Dir struct {
	*os.Root
	lock *flock.Flock
}

// Lock opens a directory and waits for its lock, calling waiting once if it has to.
// The lock is on the directory itself, so it leaves no file, works on a read-only
// mount, and ends with the process.
func Lock(ctx context.Context, dir string, waiting func()) (*Dir, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		_ = root.Close()
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return &Dir{root, lock}, nil
}

// TryLock is Lock without the waiting. It returns nil if another has the lock.
func TryLock(dir string) (*Dir, error) {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	locked, err := Lock(ctx, dir, giveUp)
	if ctx.Err() != nil && err != nil {
		err = nil
	}
	return locked, err
}

// Close gives up the lock. Whatever was written has been synced by then, so
// there is no error to act on.
func (d *Dir) Close() {
	_ = d.Root.Close()
	_ = d.lock.Close()
}
