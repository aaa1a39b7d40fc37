package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WriteFile replaces one file in one rename, creating the directories above it. The
// temporary name starts with a dot, so a kubelet that watches the directory passes over it.
func WriteFile(name string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".render-")
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	err = fill(file, data, mode)
	if err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return syncDir(os.Open(dir))
}

// RemoveFile removes a file, if it is there, for good.
func RemoveFile(name string) error {
	if err := os.Remove(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return syncDir(os.Open(filepath.Dir(name)))
}

// fill writes a new file through to the disk, and closes it.
func fill(file *os.File, data []byte, mode fs.FileMode) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}

// syncDir takes the results of opening a directory, and syncs and closes it.
func syncDir(dir *os.File, err error) error {
	if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some file systems that a host shares with a virtual machine cannot sync a directory
	}
	return errors.Join(err, dir.Close())
}
