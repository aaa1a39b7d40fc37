package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// temporaryPrefix starts with a dot, so a kubelet that watches the directory passes over the file.
const temporaryPrefix = ".render-"

// IsTemporary reports whether a base name is one that a killed write may have left behind.
func IsTemporary(base string) bool {
	digits, found := strings.CutPrefix(base, temporaryPrefix)
	_, err := strconv.ParseUint(digits, 10, 32)
	return found && err == nil
}

// Owner is the user and the group of a file.
type Owner struct{ UID, GID int }

// WriteFile replaces one file in one rename, creating the directories above it.
func WriteFile(name string, data []byte, mode fs.FileMode) error {
	return WriteOwnedFile(name, data, mode, nil)
}

// WriteOwnedFile is WriteFile with an owner. With nil, the file is this process's.
func WriteOwnedFile(name string, data []byte, mode fs.FileMode, owner *Owner) error {
	return replace(name, func(temporary string) error {
		file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		// The owner comes before the mode, since a change of owner clears the setuid bit.
		return errors.Join(owner.take(temporary), fill(file, data, mode))
	})
}

// WriteLink puts a symbolic link in the place of whatever has its name, in one rename.
func WriteLink(name, target string, owner *Owner) error {
	return replace(name, func(temporary string) error {
		if err := os.Symlink(target, temporary); err != nil {
			return err
		}
		return owner.take(temporary)
	})
}

func (o *Owner) take(name string) error {
	if o == nil {
		return nil
	}
	return os.Lchown(name, o.UID, o.GID)
}

// replace has create make a file under a temporary name, and then gives it the real one.
func replace(name string, create func(temporary string) error) error {
	dir := filepath.Dir(name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	temporary := filepath.Join(dir, fmt.Sprint(temporaryPrefix, rand.Uint32()))
	err := create(temporary)
	if err == nil {
		err = os.Rename(temporary, name)
	}
	if err != nil {
		_ = os.Remove(temporary)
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
