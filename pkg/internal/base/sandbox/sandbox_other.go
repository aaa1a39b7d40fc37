//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"os/exec"
)

var errNeedsLinux = errors.New("a sandbox needs Linux")

// Start fails, since only Linux has namespaces.
func Start(*exec.Cmd) error { return errNeedsLinux }

// Prepare fails likewise.
func Prepare([]netip.Addr) error { return errNeedsLinux }

// Jail is never made here.
type Jail struct{}

// NewJail fails likewise.
func NewJail(string, Root) (*Jail, error) { return nil, errNeedsLinux }

// Path is never called here.
func (*Jail) Path(name string) string { return name }

// Command is never called here.
func (*Jail) Command(context.Context, []string, []string) *exec.Cmd { return nil }

// Close is never called here.
func (*Jail) Close() error { return nil }
