// Package host is the machine that a command runs on, as a value: its root directory, its clock and
// its systemd. Code in node/ reaches the machine only through a Host, so it is tested without root.
//
// A name given to a Host is an absolute path as the machine's own programs see it. Links in it are
// followed as the machine would follow them, so no name leads out of the root directory.
package host

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// Host is one machine.
type Host struct {
	// Root is where its root file system is mounted.
	Root      string
	Clock     clock.Clock
	Systemctl func(ctx context.Context, args ...string) error
}

// Local returns the machine that this process runs on, or with a root other than /, one that is mounted there.
func Local(root string) Host {
	return Host{Root: root, Clock: clock.System{}, Systemctl: systemctl}
}

func systemctl(ctx context.Context, args ...string) error {
	output, err := exec.CommandContext(ctx, "systemctl", args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("systemctl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}

// Path returns where this process finds a file of the host. If the file itself is a link, that is not followed.
func (h Host) Path(name string) (string, error) {
	dir, err := securejoin.SecureJoin(h.Root, path.Dir(name))
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", name, err)
	}
	return filepath.Join(dir, path.Base(name)), nil
}

// Lstat describes a file, or the link that is in its place.
func (h Host) Lstat(name string) (fs.FileInfo, error) {
	target, err := h.Path(name)
	if err != nil {
		return nil, err
	}
	return os.Lstat(target)
}

// Exists reports whether there is anything under a name.
func (h Host) Exists(name string) bool {
	_, err := h.Lstat(name)
	return err == nil
}

// ReadFile returns the contents of a file.
func (h Host) ReadFile(name string) ([]byte, error) {
	target, err := securejoin.SecureJoin(h.Root, name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(target)
}

// WriteFile replaces a file in one rename, and creates the directories above it.
func (h Host) WriteFile(name string, data []byte, mode fs.FileMode) error {
	target, err := h.Path(name)
	if err != nil {
		return err
	}
	return durable.WriteFile(target, data, mode)
}

// Remove removes a file or a link, if it is there.
func (h Host) Remove(name string) error {
	target, err := h.Path(name)
	if err != nil {
		return err
	}
	return durable.RemoveFile(target)
}
