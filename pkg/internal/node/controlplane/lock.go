package controlplane

import (
	"context"
	"os"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// The lock is on the directory paths.State. bootkube.service takes the same one, with flock(1).

// Lock waits for the right to start and stop bootstrap pods. unlock may be called more than once.
func (p *Plane) Lock(ctx context.Context) (unlock func(), err error) {
	dir, err := p.machine.StateDir()
	if err != nil {
		return nil, err
	}
	lock, err := durable.Lock(ctx, dir, func() { p.log.Info("waiting for the lock", "directory", paths.State) })
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(lock.Close), nil
}

// TryLock is Lock without the wait. unlock is nil if another process has the lock.
func (p *Plane) TryLock() (unlock func(), err error) {
	dir, err := p.machine.StateDir()
	if err != nil {
		return nil, err
	}
	lock, err := durable.TryLock(dir)
	if lock == nil {
		return nil, err
	}
	return sync.OnceFunc(lock.Close), nil
}

// StateDir returns where this process finds paths.State. If that is missing, it is created for root alone.
func (m Machine) StateDir() (string, error) {
	dir, err := m.Path(paths.State)
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}
