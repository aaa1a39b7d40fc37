package controlplanetest

import (
	"context"
	"errors"
	"strconv"
	"sync"
)

// SharedValue is a controlplane.SharedValue in memory, which every node shares. It is safe for concurrent use.
type SharedValue struct {
	mutex  sync.Mutex
	value  string
	writes int
}

// Load returns the value and its version.
func (v *SharedValue) Load(context.Context) (value, version string, err error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.value, strconv.Itoa(v.writes), nil
}

// Swap sets the value if it still has this version.
func (v *SharedValue) Swap(_ context.Context, version, value string) error {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if version != strconv.Itoa(v.writes) {
		return errors.New("the value has changed")
	}
	v.value = value
	v.writes++
	return nil
}

// SharedWith is true of any node.
func (v *SharedValue) SharedWith(context.Context, string) (bool, error) { return true, nil }
